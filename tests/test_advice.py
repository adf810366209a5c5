"""Each message that tells the user to mend a file is followed, and must lead to the right bags.

Advice that only sets an option is followed in test_readers.py, test_groups.py and test_cli_files.py.
"""

import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from scipy.io import savemat
from scipy.sparse import csc_array
from test_readers import BAGS, CLEAN, assert_clean, cell_array, with_column

from milpaper import MixtureClassifier, PUClassifier, read_bags
from milpaper.cli import main

pytestmark = pytest.mark.filterwarnings("error::UserWarning", "ignore::milpaper.multiview.ChanceWarning")

QUOTED = with_column("note", ['"wide', "x", 'y"', "z"])
# A faulty file, its settings, the advice, what the user then replaces in the file, and sets.
MENDS = {
    "no label": (CLEAN.replace("7,0", "7,?"), {}, "Fill it in", ("?", "0"), {}),
    "no label, dropped": (CLEAN + "x,,1,1\n", {}, "or drop the bag", ("x,,1,1\n", ""), {}),
    "empty cell": (CLEAN.replace("1.5", ""), {}, "Fill it in", (",,", ",1.5,"), {}),
    "empty cell, dropped": (CLEAN + "7,0,,1\n", {}, "or drop the row", ("7,0,,1\n", ""), {}),
    "text": (CLEAN.replace("1.5", "1.5 mm"), {}, "Correct it", (" mm", ""), {}),
    "stray value": (CLEAN.replace("-3", "-3,9"), {}, "Remove them", (",9", ""), {}),
    "two names": (CLEAN.replace(",b", ",a"), {}, "Rename one", ("a,a", "a,b"), {}),
    "quote removed": (QUOTED, {"ignore": "note"}, "Remove or close it", ('"', ""), {}),
    "separator": (CLEAN.replace(",", "\t"), {"sep": "tabs"}, "or 'tab'", ("", ""), {"sep": "tab"}),
    "wrong separator": (CLEAN, {"sep": ";"}, "Check `sep`", ("", ""), {"sep": ","}),
    "too many skipped": (CLEAN, {"skip_rows": 9}, "`skip_rows`", ("", ""), {"skip_rows": 0}),
    "a title of two cells": ("x,x\n" + CLEAN, {}, "`skip_rows`", ("", ""), {"skip_rows": 1}),
    "no group": (with_column("p", ["q", "", "r", "q"]), {"group": "p"}, "Fill it in", ("3,\n", "3,r\n"), {}),
    "two spellings": (with_column("p", "qrRq"), {"group": "p"}, "Spell each in one way", ("R", "r"), {}),
}


@pytest.mark.parametrize(("content", "settings", "advice", "edit", "changed"), MENDS.values(), ids=MENDS)
def test_a_mended_file_gives_the_right_bags(read, content, settings, advice, edit, changed):
    with pytest.raises(ValueError, match=advice):
        read(content, **settings)
    assert_clean(read(content.replace(*edit), **settings | changed))


def test_slides_that_each_patient_numbers_from_one():
    table = pd.DataFrame({"bag": ["1", "1"], "patient": ["p", "q"], "x": [0.5, 1.5]})
    with pytest.raises(ValueError, match="an id that no other has"):
        read_bags(table, group="patient")
    data = read_bags(table.assign(bag=table["patient"] + table["bag"]), group="patient")
    assert (data.bag_ids, data.groups.tolist()) == (["p1", "q1"], ["p", "q"])


EXPORTED = {"features": np.vstack(BAGS), "bag_ids": np.array([1, 1, 2, 3]), "labels": np.array([1, 1, 0, 0])}


@pytest.mark.parametrize(
    "content", [{"x": np.eye(2)}, {"x": cell_array([BAGS, BAGS])}, b"MATLAB 7.3 MAT-file"]
)
def test_the_export_that_matlab_errors_advise(read, content):
    with pytest.raises(ValueError, match=r"save\('bags.mat', 'features', 'bag_ids', 'labels', '-v7'\)"):
        read(content, "bags.mat")
    assert_clean(read(EXPORTED), ["1", "2", "3"])


@pytest.mark.parametrize(
    "saving", [{}, {"do_compression": True}, {"oned_as": "column"}, {"format": "4"}], ids=str
)
@pytest.mark.parametrize(
    "changed",
    [
        {"features": np.float32(EXPORTED["features"])},
        {"features": csc_array(EXPORTED["features"])},
        {"bag_ids": np.uint8(EXPORTED["bag_ids"]), "labels": EXPORTED["labels"] == 1},
        {"bag_ids": np.float64(EXPORTED["bag_ids"]), "labels": np.float64(EXPORTED["labels"])},
        {"bag_ids": np.array(["1 ", "1 ", "2 ", "3 "])},
        {"note": "saved with the whole workspace", "rate": 0.5},
        {name: values[[0, 2, 1, 3]] for name, values in EXPORTED.items()},
    ],
    ids=["single", "sparse", "logical", "double", "characters", "other variables", "shuffled"],
)
def test_matlab_files_as_people_save_them(tmp_path, changed, saving):
    savemat(tmp_path / "BAGS.MAT", EXPORTED | changed, appendmat=False, **saving)
    assert_clean(read_bags(tmp_path / "BAGS.MAT"), ["1", "2", "3"])


def test_a_last_column_that_only_looks_like_a_label_can_be_kept(read):
    content = {"data": cell_array([[[[0.5, 1]], 1], [[[1.5, 0]], 0]])}
    with pytest.warns(UserWarning, match="set `features`"):
        assert read(content).feature_names == ["x0"]
    assert read(content, features=[0, 1]).bags[0].tolist() == [[0.5, 1]]


@pytest.mark.parametrize(
    ("flags", "advice", "followed"),
    [
        ("--out out.txt", "must end in .csv", "--out out.csv"),
        ("--out new.csv", "Choose another name", "--out out.csv"),
        ("--out out.xlsx", "Use .csv", "--out out.csv"),
    ],
)
def test_the_advice_on_outputs(flags, advice, followed, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("train.csv").write_text("bag,label,x\na,0,0.1\nb,0,0.4\nc,1,5.1\nd,1,5.5\n")
    Path("new.csv").write_text("bag,x\nlo\x07,0.3\nhi,5.2\n")
    command = "predict train.csv new.csv --method multiview "
    assert advice in CliRunner().invoke(main, shlex.split(command + flags)).stderr
    assert "'multiview'" in CliRunner().invoke(main, shlex.split(command + followed)).stdout
    table = pd.read_csv("out.csv")
    assert table["label"].tolist() == [0, 1] and (table["probability"] > 0.5).tolist() == [False, True]


@pytest.mark.filterwarnings("default::UserWarning")
def test_the_advice_to_name_the_labels(tmp_path):
    path = tmp_path / "bags.csv"
    path.write_text("bag,ill,x\na,0,0.1\nb,0,0.4\nc,1,5.1\nd,1,5.5\n")
    command = ["evaluate", str(path), "--method", "mean", "--jobs", "1"]
    assert "with --label" in CliRunner().invoke(main, command).stderr
    assert "100.0 (0.0)" in CliRunner().invoke(main, [*command, "--label", "ill"]).stdout


def test_the_advice_for_bags_of_one(rng):
    y = np.arange(400) % 2
    X = rng.normal(5 * y[:, None], 1, (400, 2))
    labelled = (y == 1) & (rng.random(400) < 0.4)
    with pytest.warns(UserWarning, match="use PUClassifier"):
        MixtureClassifier(n_neighbors=20).fit(X[:, None], ~labelled).predict(X[:, None])
    assert PUClassifier().fit(X, labelled).score(X, y) > 0.9
