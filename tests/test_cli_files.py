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
    predict(train, "bag,x,plate\nlo,0.3,5\nhi,5.2,5\n")
    assert predicted() == {"lo": "0", "hi": "1"}
    assert Path("out.csv").read_text() == same_plate


def test_positions_in_train_follow_their_names_into_new():
    predict(HEADER + ROWS, "bag,x,z\n" + NEW, "--features 2")
    assert predicted() == {"lo": "0", "hi": "1"}


@pytest.mark.parametrize(
    "new", [",bag,x,z\n0,lo,0.3,5.3\n1,hi,5.2,0.1\n", "z,x,bag\n5.3,0.3,lo\n0.1,5.2,hi\n"]
)
def test_the_positions_of_the_bags_and_labels_do_too(new):
    predict(HEADER + ROWS, new, "--bag 0 --label 1")
    assert predicted() == {"lo": "0", "hi": "1"}


def test_positions_without_names_need_the_same_layout():
    flags = "--bag 0 --label 1 --features 2"
    assert "its own --bag and --features" in predict(ROWS, NEW, flags).stderr
    run(f"fit train.csv {flags} --method cd --out model.joblib")
    assert run("predict model.joblib new.csv --out out.csv").exit_code == 1
    run("predict model.joblib new.csv --bag 0 --features 1 --out out.csv")
    assert predicted() == {"lo": "0", "hi": "1"}
    predict(ROWS, ROWS, flags)
    assert "".join(predicted().values()) == "00011"


def test_rows_above_train_are_not_taken_from_new():
    train, flags = "saved,today\n" + ROWS, "--bag 0 --label 1 --skip-rows 1"
    assert "would drop a row" in predict(train, ROWS, flags).stderr
    predict(train, train, flags)
    assert "".join(predicted().values()) == "00011"


def test_new_needs_only_the_features_of_the_model():
    predict(
        HEADER + ROWS, "bag,note,sex,frame,x,z\nlo,why,0,0,0.3,5.3\nhi,not,1,1,5.2,0.1\n", "--instances i.csv"
    )
    assert predicted() == {"lo": "0", "hi": "1"} and list(pd.read_csv("i.csv")["note"]) == ["why", "not"]
    assert "no column 'z'" in predict(HEADER + ROWS, "bag,x\nlo,0.3\n").stderr


def test_a_workbook_that_would_be_too_long_is_refused_before_the_work(monkeypatch):
    monkeypatch.setattr(outputs, "SHEET_ROWS", 1)
    result = predict(HEADER + ROWS, "bag,x,z\n" + NEW, "--instances i.xlsx")
    assert "2 rows" in result.stderr and result.stdout == ""


@pytest.mark.parametrize("locked", ["out.csv", "i.csv"])
def test_no_output_is_replaced_while_a_spreadsheet_holds_another(monkeypatch, locked):
    def replace(path, target, replace=Path.replace):
        if target.name == locked:
            raise PermissionError(errno.EACCES, "Permission denied", locked)
        return replace(path, target)

    for name in ("out.csv", "i.csv"):
        Path(name).write_text("old")
    monkeypatch.setattr(Path, "replace", replace)
    assert locked in predict(HEADER + ROWS, "bag,x,z\n" + NEW, "--instances i.csv").stderr
    assert Path("out.csv").read_text() == Path("i.csv").read_text() == "old"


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
        ("bag;label;x\na;0;1,234\n", "", "set --decimal ,"),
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


def test_one_of_a_thing_is_counted_in_the_singular():
    output = predict("bag,label,size\na,0,1.2\nb,0,0.9\nc,1,9.1\nd,1,8.8\n", "bag,size\ne,9.2\n").output
    assert "; 1 feature\n" in output and "Labelled 1 bag, with 1 instance\n" in output
