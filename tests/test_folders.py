"""Folders as CLAM, TRIDENT, STAMP and cytometrists write them, and a model on a second cohort."""

import re
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.metrics import recall_score, roc_auc_score
from test_defaults import run

from milpaper import load_model, read_bags

IDS = [f"s{i:02}" for i in range(40)]
Y = np.arange(40) % 2
TABLE = pd.DataFrame({"slide_id": IDS, "label": np.array(["normal", "tumour"])[Y]})
COORDS = np.arange(16).reshape(8, 2) * 256
MARKERS = ["CD3", "CD4", "CD8"]


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("slides").mkdir()
    TABLE.to_csv("labels.csv", index=False)


@pytest.fixture
def bags(rng):
    values = rng.normal(size=(40, 8, 3))
    values[Y == 1, :2, 0] += 2
    return values.astype(np.float16)


def clam(path, bag):
    with h5py.File(f"{path}.h5", "w") as file:
        file.update({"features": bag, "coords": COORDS[: len(bag)]})


def trident(path, bag, encoder="uni_v1"):
    clam(path, bag)
    with h5py.File(f"{path}.h5", "a") as file:
        file["features"].attrs.update(name=Path(path).name, encoder=encoder)


def stamp(path, bag, encoder="uni_v1"):
    with h5py.File(f"{path}.h5", "w") as file:
        file.update({"feats": bag, "coords": np.float32(COORDS[: len(bag)])})
        file.attrs.update(extractor=encoder, unit="um", feat_type="tile")


def batched(path, bag):
    with h5py.File(f"{path}.h5", "w") as file:
        file.update({"features": bag[None], "coords": COORDS[None]})


def cells(path, bag, **settings):
    pd.DataFrame(np.float64(bag), columns=MARKERS).to_csv(f"{path}.csv", **{"index": False} | settings)


def write(bags, writer=np.save, folder="slides", **settings):
    Path(folder).mkdir(exist_ok=True)
    for name, bag in zip(IDS, bags):
        writer(f"{folder}/{name}", bag, **settings)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("writer", [clam, trident, stamp, batched, cells, np.save, np.savez_compressed])
@pytest.mark.parametrize("spelling", ["{}", "{}.svs", "{}.h5", "D:\\scans\\{}.ndpi"])
def test_each_layout_gives_the_same_bags(bags, writer, spelling):
    write(bags, writer)
    data = read_bags("slides", labels=TABLE.assign(slide_id=list(map(spelling.format, IDS))))
    assert_allclose(data.bags, bags)
    if writer in (clam, trident, stamp, batched):
        assert_allclose(data.instance_info[["x", "y"]], np.tile(COORDS, (40, 1)))


def test_an_unknown_array_is_not_guessed(bags):
    np.savez("slides/a.npz", embedding=bags[0], mask=bags[0])
    with pytest.raises(ValueError, match=r"a.npz: It holds \['embedding', 'mask'\]"):
        read_bags("slides")
    np.savez("slides/a.npz", np.array([[{}]]))
    with pytest.raises(ValueError, match="pickle"):
        read_bags("slides")
    with pytest.raises(ValueError, match="no file or folder 'absent'"):
        read_bags("absent", labels="labels.csv")


@pytest.mark.filterwarnings("ignore:.*(row index|title)")
def test_a_folders_tables_read_alike_however_they_were_saved(bags):
    write(bags, cells)
    frames = [pd.DataFrame(np.float64(bag), columns=MARKERS) for bag in bags]
    frames[1][["CD8", "CD3", "CD4"]].rename(columns=str.lower).to_csv("slides/s01.csv", index=False)
    cells("slides/s02", bags[2], sep=";", decimal=",", encoding="utf-8-sig", lineterminator="\r\n")
    cells("slides/s03", bags[3], index=True)
    Path("slides/s04.csv").write_text("Export\n\n" + frames[4].to_csv(index=False) + "\n,,\n")
    Path("slides/s05.csv").unlink()
    frames[5].to_excel("slides/s05.xlsx", index=False)
    TABLE.to_csv("slides/labels.csv", index=False)
    data = read_bags("slides", labels="slides/labels.csv")
    assert data.feature_names == MARKERS
    assert_allclose(data.bags, bags)
    frames[0].rename(columns={"CD8": "CD19"}).to_csv("slides/s00.csv", index=False)
    with pytest.raises(ValueError, match=r"'s00' has \['cd19'\] where other files have \['cd8'\]"):
        read_bags("slides", labels=TABLE)
    assert read_bags("slides", labels=TABLE, features=["CD3", "CD4"]).feature_names == ["CD3", "CD4"]


@pytest.mark.parametrize(
    ("writer", "name"),
    [
        (
            lambda path, bag: pd.DataFrame(bag, columns=[*MARKERS, "Time"]).to_csv(
                f"{path}.csv", index=False
            ),
            "Time",
        ),
        (np.save, "x3"),
    ],
)
def test_a_time_that_runs_longer_in_one_class_is_questioned(bags, writer, name):
    write([np.column_stack([bag, np.arange(8.0) * (1 + y)]) for bag, y in zip(bags, Y)], writer)
    assert (
        f"--ignore {name}" in run("fit slides --labels labels.csv --pos-label tumour --out m.joblib").stderr
    )
    assert "is not a column" in run("fit slides --labels labels.csv --ignore Tim --out m.joblib").stderr
    run(f"fit slides --labels labels.csv --pos-label tumour --ignore {name} --method mean --out m.joblib")
    assert run("predict m.joblib slides --out bags.csv --instances cells.csv").exit_code == 0
    assert list(pd.read_csv("cells.csv")[name][:3]) == [0, 1, 2]


def test_the_files_of_one_patient_make_one_bag(bags):
    write(bags, stamp)
    patients = pd.DataFrame({"PATIENT": np.arange(40) % 20, "FILENAME": [f"{name}.h5" for name in IDS]})
    patients.assign(label=Y).to_csv("patients.csv", index=False)
    with pytest.raises(ValueError, match="names no file.*`file`"):
        read_bags("slides", labels="patients.csv", bag="patient")
    data = read_bags("slides", labels="patients.csv", bag="patient", file="filename")
    assert_allclose(data.bags, np.concatenate([bags[:20], bags[20:]], axis=1))
    run("fit slides --labels patients.csv --bag patient --file filename --method mean --out m.joblib")
    run("predict m.joblib slides --labels patients.csv --out bags.csv --instances rows.csv")
    rows = pd.read_csv("rows.csv").query("bag == 3")
    assert list(rows["file"]) == ["s03.h5"] * 8 + ["s23.h5"] * 8 and list(rows["x"]) == list(COORDS[:, 0]) * 2


def test_no_file_is_passed_over_in_silence(bags):
    write(bags)
    Path("slides/later").mkdir()
    for name in IDS[:3]:
        Path(f"slides/{name}.npy").rename(f"slides/later/{name}.npy")
        Path(f"slides/{name}.jpg").touch()
    with pytest.warns(UserWarning, match="not read: 3 .jpg"):
        assert sorted(read_bags("slides").bag_ids) == IDS
        with pytest.warns(UserWarning, match="30 of the 40 files .* have no row"):
            assert_allclose(read_bags("slides", labels=TABLE[:10]).bags, bags[:10])
        np.save("slides/s00", bags[9])
        assert {"s00", "later/s00"} < set(read_bags("slides").bag_ids)


def test_absent_and_empty_slides(bags):
    write(bags, clam)
    run("fit slides --labels labels.csv --pos-label tumour --method mean --out m.joblib")
    clam("slides/s03", bags[3][:0])
    assert run("predict m.joblib slides --out bags.csv").exit_code == 0
    scores = pd.read_csv("bags.csv", index_col="bag")["score"]
    assert len(scores) == 40 and list(scores.index[scores.isna()]) == ["s03"]
    Path("slides/s06.h5").unlink()
    assert "--skip-missing" in run("evaluate slides --labels labels.csv").stderr
    with pytest.warns(UserWarning, match="2 files are absent or empty"):
        data = read_bags("slides", labels=TABLE.assign(p=np.arange(40) // 2), group="p", skip_missing=True)
    kept = np.delete(np.arange(40), [3, 6])
    assert_allclose(data.bags, bags[kept])
    assert data.skipped == ["s03", "s06"] and list(data.y) == list(TABLE["label"][kept])
    assert list(data.groups) == list(map(str, kept // 2))


def test_the_site_and_the_age_in_a_table_of_labels_are_no_group(bags, rng):
    write(bags)
    about = TABLE.assign(case_id=IDS, site=np.arange(40) // 10, age=rng.integers(50, 60, 40), bmi=25.5)
    data = read_bags("slides", labels=about)
    assert data.groups is None and data.bag_info.loc["s39", "site"] == "3"


@pytest.mark.parametrize("writer", [trident, stamp])
def test_two_encoders_never_meet(bags, writer):
    write(bags, writer)
    write(bags, writer, "other", encoder="conch_v1")
    run("fit slides --labels labels.csv --pos-label tumour --method mean --out m.joblib")
    assert re.search("uni_v1.*conch_v1.*encoder", run("predict m.joblib other --out o.csv").stderr)
    with pytest.raises(ValueError, match="encoder"):
        load_model("m.joblib").predict(read_bags("other").bags)
    writer("slides/s07", bags[7], encoder="conch_v1")
    with pytest.raises(ValueError, match="'s07' has .*conch_v1.*uni_v1.*one encoder"):
        read_bags("slides")


@pytest.mark.parametrize(
    "change", [lambda bag: bag + 10, lambda bag: bag * [1, 1, 1, 1, 1, 100]], ids=["all", "one"]
)
def test_features_far_outside_the_training_data_get_no_score(bags, change):
    bags = np.float64(np.concatenate([bags, bags[::-1]], axis=2))
    write(bags)
    write(map(change, bags), folder="other")
    run("fit slides --labels labels.csv --pos-label tumour --out m.joblib")
    assert "far outside" in run("predict m.joblib other --out o.csv").stderr and not Path("o.csv").exists()
    bags[:, 0] *= 100  # an artefact in each
    write(bags + 0.5, folder="other")
    assert run("predict m.joblib other --out o.csv").exit_code == 0


def test_a_table_for_a_part_gives_a_fixed_split(bags):
    write(bags, trident)
    TABLE[:20].to_csv("train.csv", index=False)
    TABLE[20:].assign(label=TABLE["label"].mask(TABLE.index == 39)).to_csv("test.csv", index=False)
    run("fit slides --labels train.csv --pos-label tumour --method mean --out m.joblib")
    shown = run("predict m.joblib slides --labels test.csv --out bags.csv").stdout
    found, truth = pd.read_csv("bags.csv"), TABLE["label"][20:39]
    assert list(found["bag"]) == IDS[20:] and "labels of 19 bags" in shown
    area, recalls = (line.split() for line in shown.splitlines() if line.startswith("mean"))
    assert float(area[1]) == pytest.approx(100 * roc_auc_score(truth, found["score"][:19]), abs=0.05)
    expected = 100 * recall_score(truth, found["label"][:19], average=None)
    assert list(map(float, recalls[1:])) == pytest.approx(expected, abs=0.05)
    TABLE[20:].replace("tumour", "tumor").to_csv("test.csv", index=False)
    result = run("predict m.joblib slides --labels test.csv --out again.csv")
    assert (
        "no class 'tumor'" in result.stderr and Path("again.csv").read_text() == Path("bags.csv").read_text()
    )


@pytest.mark.parametrize("column", ["folder", "donor"])
def test_a_patient_is_found_in_a_subfolder_or_inside_the_files(rng, column):
    for number, look in enumerate(rng.normal(size=(10, 3)).repeat(4, axis=0)):
        folder = Path("slides", "abcdefghij"[number // 4] * (column == "folder"))
        folder.mkdir(exist_ok=True)
        table = pd.DataFrame(rng.normal(look, 0.1, (8, 3)), columns=MARKERS)
        table.assign(**{"donor": number // 4} if column == "donor" else {}).to_csv(
            folder / f"{IDS[number]}.csv", index=False
        )
    labels = TABLE.assign(label=np.arange(40) // 20)
    with pytest.raises(ValueError, match=f"`group='{column}'`"):
        read_bags("slides", labels=labels)
    data = read_bags("slides", labels=labels, group=column)
    assert list(pd.factorize(data.groups)[0]) == list(np.arange(40) // 4) and data.feature_names == MARKERS


def test_only_the_classes_that_were_pooled_count_as_negative(bags):
    write(bags)
    pooled = TABLE.assign(label=np.where(Y, "tumour", np.where(np.arange(40) < 20, "normal", "benign")))
    pooled.to_csv("labels.csv", index=False)
    run("fit slides --labels labels.csv --pos-label tumour --method mean --out m.joblib")
    assert "labels of 40 bags" in run("predict m.joblib slides --labels labels.csv --out o.csv").stdout
    pooled.replace("benign", "unknown").to_csv("labels.csv", index=False)
    assert "no class 'unknown'" in run("predict m.joblib slides --labels labels.csv --out o.csv").stderr
