"""How the commands read the files of users, and match NEW to TRAIN."""

import errno
import shlex
from pathlib import Path

import pandas as pd
import pytest
from click.testing import CliRunner

from milpaper.cli import main, outputs

HEADER = "bag,label,x,z\n"
ROWS = "a,0,0.1,5.2\nb,0,0.4,5.1\nc,0,0.2,5.5\nd,1,5.1,0.3\ne,1,5.5,0.2\n"
NEW = "lo,0.3,5.3\nhi,5.2,0.1\n"


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(command):
    return CliRunner().invoke(main, shlex.split(command), catch_exceptions=False)


def predict(train, new, flags=""):
    Path("train.csv").write_text(train)
    Path("new.csv").write_text(new)
    return run(f"predict train.csv new.csv --method cd --out out.csv {flags}")


def predicted():
    return dict(pd.read_csv("out.csv", dtype=str)[["bag", "label"]].to_numpy().tolist())


def test_a_column_that_is_constant_in_training_is_not_used():
    train = "bag,label,x,plate\na,0,0.1,1\nb,0,0.4,1\nc,0,0.2,1\nd,1,5.1,1\ne,1,5.5,1\n"
    assert predict(train, "bag,x,plate\nlo,0.3,1\nhi,5.2,1\n").stderr == ""
    same_plate = Path("out.csv").read_text()
    assert "'plate'" in predict(train, "bag,x,plate\nlo,0.3,5\nhi,5.2,5\n").stderr
    assert predicted() == {"lo": "0", "hi": "1"}
    assert Path("out.csv").read_text() == same_plate


def test_positions_in_train_follow_their_names_into_new():
    predict(HEADER + ROWS, "bag,x,z\n" + NEW, "--features 2 --new-bag 0")
    assert predicted() == {"lo": "0", "hi": "1"}


@pytest.mark.parametrize(
    "new", [",bag,x,z\n0,lo,0.3,5.3\n1,hi,5.2,0.1\n", "z,x,bag\n5.3,0.3,lo\n0.1,5.2,hi\n"]
)
def test_the_positions_of_the_bags_and_labels_do_too(new):
    predict(HEADER + ROWS, new, "--bag 0 --label 1")
    assert predicted() == {"lo": "0", "hi": "1"}


@pytest.mark.parametrize("new_bag", ["", "--new-bag 0"])
def test_positions_without_names_need_the_same_layout(new_bag):
    flags = f"--bag 0 --label 1 --features 2 {new_bag}"
    assert "--new-features" in predict(ROWS, NEW, flags).stderr
    predict(ROWS, NEW, f"{flags} --new-bag 0 --new-features 1")
    assert predicted() == {"lo": "0", "hi": "1"}
    predict(ROWS, ROWS, flags)
    assert "".join(predicted().values()) == "00011"


def test_rows_above_train_are_not_taken_from_new():
    train = "saved,today\n" + ROWS
    flags = "--bag 0 --label 1 --skip-rows 1 --new-bag 0"
    message = predict(train, "lo,0.2,5.2\n" + NEW, flags).stderr
    assert "would drop 1" in message and "--new-skip-rows" in message
    for new, more in [(NEW, "--new-skip-rows 0"), ("saved,today\n" + NEW, "")]:
        assert predict(train, new, f"{flags} {more}").exit_code == 0
        assert predicted() == {"lo": "0", "hi": "1"}


def test_new_may_be_another_sheet():
    predict(HEADER + ROWS, "bag,x,z\n" + NEW)
    Path("out.csv").unlink()
    with pd.ExcelWriter("both.xlsx") as writer:
        pd.read_csv("train.csv").to_excel(writer, sheet_name="known", index=False)
        pd.read_csv("new.csv").to_excel(writer, sheet_name="fresh", index=False)
    pd.read_csv("new.csv").to_excel("new.xlsx", index=False)
    flags = "--sheet known --method cd --out out.csv"
    assert "--new-sheet" in run(f"predict both.xlsx new.xlsx {flags}").stderr
    run(f"predict both.xlsx both.xlsx {flags} --new-sheet fresh")
    assert predicted() == {"lo": "0", "hi": "1"}


@pytest.mark.parametrize(
    ("negative", "positive", "shown"),
    [("FALSE", "TRUE", "True"), ("-1", "+1", "1"), ("2.0", "1.0", "1"), ("no", "01", "01")],
)
def test_the_positive_label_is_typed_as_the_file_spells_it(negative, positive, shown):
    train = HEADER + ROWS.replace(",0,", f",{negative},").replace(",1,", f",{positive},")
    assert f"2 positive ({shown})" in predict(train, "bag,x,z\n" + NEW, f"--pos-label {positive}").stdout


def test_pooled_classes_are_listed():
    train = HEADER + ROWS.replace("a,0", "a,7")
    assert "pooled as negative: 0, 7" in predict(train, "bag,x,z\n" + NEW, "--pos-label 1").stderr


@pytest.mark.parametrize(
    ("train", "flags", "advice"),
    [
        ("bag;label;x\na;0;1,234\n", "", "set --decimal ','"),
        ("0,1,2,3\n" + ROWS, "--bag 0", "Set --header, --no-header or --skip-rows"),
        (HEADER + "a,0,1,2,3\na,0,1,2\n", "", "--ignore 4"),
        (HEADER + "a,0,1,2\na,1,1,2\n", "", "set --instance-labels."),
        (HEADER + "a,ill,1,2\na,ok,1,2\n", "--instance-labels", "Set --pos-label"),
    ],
)
def test_messages_name_flags(train, flags, advice):
    assert advice in predict(train, NEW, flags).stderr


def test_an_unwritable_output_is_refused_before_the_work(monkeypatch):
    def refuse(dir):  # permissions do not bind an administrator, who may be running the tests
        raise PermissionError(errno.EACCES, "Permission denied")

    monkeypatch.setattr(outputs, "TemporaryFile", refuse)
    result = predict(HEADER + ROWS, "bag,x,z\n" + NEW)
    assert result.stderr == "Error: out.csv cannot be written: Permission denied.\n"
    assert result.stdout == ""
