"""From a folder of slides to a saved model, and on to new slides."""

import shlex
from pathlib import Path

import h5py
import joblib
import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import recall_score, roc_auc_score

from milpaper import benchmark, load_model, read_bags
from milpaper.cli import main
from milpaper.evaluation import held_out_scores, summarise_scores
from milpaper.experiments import field_results
from milpaper.methods import METHODS, make_model

IDS = ["00042", "TCGA-A1.2", *(f"s{i:02}" for i in range(28))]
KINDS = np.array(["normal", "luad", "lusc"])[np.arange(30) % 3]
TABLE = pd.DataFrame({"case": np.arange(30) // 6 * 3 + np.arange(30) % 3, "slide_id": IDS, "label": KINDS})
pytestmark = pytest.mark.filterwarnings("ignore:Bags share")


@pytest.fixture(autouse=True)
def slides(tmp_path, monkeypatch, rng):
    """Every other slide is a .h5 file. The first two instances of a tumour are its lesion."""
    monkeypatch.chdir(tmp_path)
    Path("slides").mkdir()
    TABLE.assign(note="free text")[::-1].to_csv("slides.csv", index=False)
    bags = rng.normal(size=(30, 8, 3)).astype(np.float32)
    for i, (name, bag) in enumerate(zip(IDS, bags)):
        bag[:2, i % 3] += 8 * (i % 3 > 0)
        if i % 2:
            np.save(f"slides/{name}.npy", bag)
        else:
            with h5py.File(f"slides/{name}.h5", "w") as file:
                file.update({"features": bag, "coords": np.arange(16).reshape(8, 2) * 256})
    Path("slides/._00042.npy").write_text("what macOS leaves behind")
    return bags


def run(command):
    return CliRunner().invoke(main, shlex.split(command), catch_exceptions=False)


def test_the_table_decides_the_order_and_nothing_is_widened(slides):
    np.save("slides/s01.npy", slides[3].astype(np.float16))
    data = read_bags("slides", labels="slides.csv")
    assert data.bag_ids == IDS[::-1] and data.y.tolist() == list(KINDS[::-1])
    assert data.groups.tolist() == list(map(str, TABLE["case"][::-1]))
    assert_allclose(data.bags[::-1], slides, atol=0.01)
    assert {bag.dtype.name for bag in data.bags} == {"float16", "float32"}
    assert read_bags("slides").bag_ids == sorted(IDS) and read_bags("slides").y is None


def spoil_coords():
    with h5py.File("slides/s00.h5", "a") as file:
        del file["coords"]
        file["coords"] = np.zeros((3, 2))


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda: Path("slides/s01.npy").unlink(), "'s01' has no file.*skip_missing"),
        (lambda: np.save("slides/s00.npy", np.ones((2, 3))), "'s00' has more than one file"),
        (
            lambda: TABLE.iloc[[*range(30), 4]].to_csv("slides.csv", index=False),
            "'s02' has more than one row",
        ),
        (lambda: np.save("slides/s27.npy", np.ones((2, 4))), "'s27' does not have the 3 features"),
        (lambda: np.save("slides/s01.npy", np.ones(3)), "s01.npy: It must hold numbers"),
        (lambda: np.save("slides/s01.npy", np.ones((0, 3))), "'s01' is empty.*skip_missing"),
        (lambda: np.save("slides/s01.npy", np.full((2, 3), -np.inf, np.float16)), "'s01' has an infinite"),
        (lambda: np.save("slides/s01.npy", np.full((2, 3), np.nan, np.float16)), "'s01' has a NaN"),
        (lambda: np.save("slides/s01.npy", np.array([[{}]])), "s01.npy: .*pickle"),
        (
            lambda: Path("slides/s01.npy").write_bytes(Path("slides/s01.npy").read_bytes()[:-9]),
            "s01.npy: .*(read all|size 21)",
        ),
        (lambda: Path("slides/s00.h5").write_text("half"), "s00.h5: It is damaged"),
        (spoil_coords, "s00.h5: It has 8 instances, but coords"),
        (lambda: Path("slides/s01.npy").rename("slides/s01.pt"), r"s01.pt: .*numpy.save\(.*torch.load"),
    ],
)
def test_a_fault_names_its_slide(spoil, message):
    spoil()
    with pytest.raises(ValueError, match=message):
        read_bags("slides", labels="slides.csv")


def test_three_classes_against_scikit_learn(rng):
    y = rng.permutation(np.repeat(["a", "b", "c"], [30, 20, 10]))
    bags = rng.normal(size=(60, 3, 2)) + (y == "a")[:, None, None] / 2
    scores = held_out_scores({"mean": make_model("mean")}, bags, y, n_folds=2)
    row = summarise_scores(scores).iloc[0]
    wide = scores.pivot(index="bag", columns="class", values="score")
    recalls = 100 * recall_score(y, wide.idxmax(axis=1), average=None)
    assert_allclose(row[["recall_a", "recall_b", "recall_c"]].astype(float), recalls)
    folds = [rows["bag"].unique() for _, rows in scores.groupby("fold")]
    areas = [roc_auc_score(y[test] == name, wide.loc[test, name]) for test in folds for name in "abc"]
    assert row["auc"] == pytest.approx(100 * np.mean(areas))
    assert row["auc_low"] < row["auc"] < row["auc_high"]


def test_evaluate_shows_the_recall_of_each_class():
    flags = "--method cd --method mean --folds 2 --jobs 1 --out t.csv --scores s.csv --roc r.png"
    result = run(f"evaluate slides --labels slides.csv --bag slide_id --group case {flags}")
    assert "15 groups" in result.stdout and "lusc" in result.stdout.split("Recall")[1]
    assert pd.read_csv("t.csv")[["recall_luad", "recall_lusc", "recall_normal"]].min(axis=None) >= 80
    scores = pd.read_csv("s.csv")
    assert scores.groupby("group")["fold"].nunique().max() == 1 and "cd_luad" in scores


@pytest.mark.parametrize("method", ["mean", "multiview"])
def test_balancing_finds_a_rare_class(method, rng):
    y = np.arange(600) % 3 * (np.arange(600) % 15 < 3)
    bags = rng.normal(size=(600, 2, 3)) + np.eye(3)[y, None] * 1.2
    plain, balanced = (
        make_model(method, class_weight=each).fit(bags[:150], y[:150]) for each in (None, "balanced")
    )
    found = [
        recall_score(y[150:], model.predict(bags[150:]), average=None)[1:].mean()
        for model in (plain, balanced)
    ]
    assert found[1] > max(0.5, found[0] + 0.2)


# ALP-SVM's search is slow, and the other three refuse to score instances.
@pytest.mark.parametrize("method", sorted(set(METHODS) - {"alp-svm", "from", "avg", "minmax"}))
def test_a_saved_model_gives_what_training_gives_and_explains_itself(method):
    flags = f"--labels slides.csv --ignore case --method {method}"
    assert run(f"fit slides {flags} --out model.joblib").exit_code == 0
    run("predict model.joblib slides --out later.csv --instances rows.csv")
    bags = pd.read_csv("later.csv", dtype={"bag": str}).set_index("bag")
    assert (bags["label"][IDS] == KINDS).mean() >= 0.9
    new, model = read_bags("slides"), load_model("model.joblib")
    assert_array_equal(model.predict(new.bags), bags["label"])
    rows = pd.read_csv("rows.csv", dtype={"bag": str})
    assert_allclose(rows.filter(like="score_"), np.vstack(model.score_instances(new.bags)), atol=1e-6)
    lusc = rows[rows["bag"] == "s00"]
    assert lusc["x"].tolist() == list(range(0, 4096, 512))
    assert lusc["score_lusc"][:2].max() == lusc["score_lusc"].max()
    if method == "multiview":
        run(f"predict slides slides {flags} --out now.csv")
        assert Path("now.csv").read_text() == Path("later.csv").read_text()


@pytest.mark.parametrize("is_noise", [False, True])
def test_a_saved_model_remembers_that_it_was_at_chance(rng, is_noise):
    TABLE.assign(label=rng.permutation(KINDS) if is_noise else KINDS).to_csv("labels.csv", index=False)
    run("fit slides --labels labels.csv --ignore case --out model.joblib")
    result = run("predict model.joblib slides --out later.csv")
    assert result.exit_code == 0 and ("Chance can explain" in result.output) is is_noise


def test_a_method_that_cannot_score_instances_writes_nothing(slides):
    run("fit slides --labels slides.csv --ignore case --method avg --out model.joblib")
    result = run("predict model.joblib slides --out later.csv --instances rows.csv")
    assert result.exit_code == 1 and "cannot score instances" in result.output
    assert not Path("later.csv").exists() and not Path("rows.csv").exists()
    assert run("predict model.joblib slides --out later.csv").exit_code == 0


def test_left_out_columns_come_back_with_each_row(slides):
    table = pd.DataFrame(np.vstack(slides), columns=["a", "b", "c"])
    table = table.assign(slide=np.repeat(IDS, 8), label=np.repeat(KINDS, 8), score="007", cell_id=range(240))
    table.to_csv("cells.csv", index=False)
    run("fit cells.csv --bag slide --ignore score --pos-label luad --method mean --out model.joblib")
    table.sample(frac=1, random_state=0)[table.columns[::-1]].to_csv("new.csv", index=False)
    assert run("predict model.joblib new.csv --out bags.csv --instances rows.csv").exit_code == 0
    rows = pd.read_csv("rows.csv", dtype={"bag": str, "score_given": str}).set_index("cell_id").sort_index()
    assert rows["bag"].tolist() == table["slide"].tolist() and set(rows["score_given"]) == {"007"}
    assert set(rows["score"].nlargest(20).index) == set(table["b"].nlargest(20).index)


def test_what_a_model_file_holds_and_refuses(monkeypatch):
    run("fit slides --labels slides.csv --method mean --out model.joblib")
    content = joblib.load("model.joblib")
    assert content["classes"] == ["luad", "lusc", "normal"] and "scikit-learn" in content["versions"]
    joblib.dump(content | {"format": 99}, "newer.joblib")
    joblib.dump([1], "list.joblib")
    Path("text.joblib").write_text("bag,x")
    Path("wide").mkdir()
    np.save("wide/a.npy", np.ones((2, 4)))
    for arguments, message in [
        ("newer.joblib slides", "newer format 99"),
        ("list.joblib slides", "not a model"),
        ("text.joblib slides", "cannot be opened as a model"),
        ("model.joblib wide", "4 features"),
        ("model.joblib slides --method cd", "--method cannot apply"),
        (
            "slides slides --labels slides.csv --method cd --class-weight balanced",
            "cannot take --class-weight",
        ),
    ]:
        assert message in run(f"predict {arguments} --out out.csv").stderr
    assert not Path("out.csv").exists()

    def fail(content, path):
        path.write_text("half")
        raise OSError("The disk is full.")

    monkeypatch.setattr(joblib, "dump", fail)
    assert run("fit slides --labels slides.csv --out model.joblib").exit_code == 1
    assert load_model("model.joblib").method == "mean"


def test_a_reader_can_pair_their_folds_with_the_stored_ones():
    pairs = benchmark(make_model("mean"), ["musk1"]).merge(
        field_results(by_fold=True), on=["dataset", "fold"]
    )
    same = pairs[pairs["method"] == "mean"]
    assert len(same) == 10 and pairs["method"].nunique() > 10
    assert_allclose(same["auc_x"], same["auc_y"], atol=1e-4)
