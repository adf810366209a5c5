"""Bags of one patient stay together: in the file, in the folds, and in every search inside them."""

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from sklearn import get_config
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.pipeline import make_pipeline

from milpaper import BagScaler, MixtureClassifier, MultiViewClassifier, read_bags
from milpaper.bags.groups import group_folds, max_folds
from milpaper.cli import main
from milpaper.evaluation import held_out_scores, resampled_aucs, summarise_scores
from milpaper.methods import METHODS, fit_model, make_model
from milpaper.rivals import search


@pytest.fixture
def patients(rng):
    """40 patients with 4 slides each. The slides of a patient look alike, and the labels mean nothing."""
    groups = np.repeat(np.arange(40), 4)
    looks = rng.normal(size=(40, 10))
    return [rng.normal(looks[group], 0.3, (3, 10)) for group in groups], groups % 2, groups


def test_folds_keep_groups_whole_and_hold_both_classes(rng):
    for _ in range(200):
        groups = rng.integers(rng.integers(4, 12), size=40)
        y = (rng.random(40) < rng.choice([0, 0.2, 1], size=12)[groups]).astype(int)
        if max_folds(y, groups) < 2:
            with pytest.raises(ValueError, match="at least 2 groups"):
                group_folds(y, groups, 5, 0)
            continue
        folds = group_folds(y, groups, 5, 0)
        assert sorted(np.concatenate([test for _, test in folds])) == list(range(40))
        for train, test in folds:
            assert not set(groups[train]) & set(groups[test]) and set(y[test]) == {0, 1}


@pytest.mark.parametrize("method", ["mean", "multiview"])
def test_groups_of_one_bag_change_no_ridge(toy, method):
    bags, y = toy
    grouped = fit_model(make_model(method), bags, y, np.arange(len(y)))
    expected = make_model(method).fit(bags, y).decision_function(bags)
    np.testing.assert_allclose(grouped.decision_function(bags), expected, atol=1e-5)


def test_groups_reach_the_penalty_the_calibration_and_alpha(patients, rng):
    bags, y, groups = patients
    new = [rng.normal(look, 0.3, (3, 10)) for look in rng.normal(size=(50, 10))]

    def both(make):
        return [fit_model(make(), bags, y, given) for given in (None, groups)]

    leaky, honest = (np.abs(model.predict_proba(new) - 0.5).mean() for model in both(MultiViewClassifier))
    assert honest < 0.1 < 0.2 < leaky
    leaky, honest = (
        np.abs(model.decision_function(new)).mean() for model in both(lambda: make_model("mean"))
    )
    assert honest < leaky / 2
    leaky, honest = (model.theta_ for model in both(lambda: MixtureClassifier(random_state=0)))
    assert honest < 0.7 < 0.95 < leaky


def test_groups_reach_a_search_and_the_pipeline_inside_it(patients):
    bags, y, groups = patients
    pipeline = make_pipeline(BagScaler(), MixtureClassifier(random_state=0))
    search = GridSearchCV(pipeline, {"mixtureclassifier__n_neighbors": [3]}, cv=GroupKFold(4))
    settings = repr(search)
    fit_model(search, bags, y, groups)
    assert search.best_score_ < 0.75 and search.best_estimator_[-1].theta_ < 0.7
    assert repr(search) == settings and not get_config()["enable_metadata_routing"]


@pytest.mark.parametrize(
    "method", [name for name in METHODS if isinstance(METHODS[name].make(), search.Rival)]
)
def test_no_search_splits_a_group(patients, method, monkeypatch):
    bags, y, groups = patients
    splits = []

    def watch(model, X, y, cv, **_):
        splits.extend(cv)
        return np.zeros(1)

    monkeypatch.setattr(search, "cross_val_score", watch)
    fit_model(make_model(method), bags[:48], y[:48], groups[:48])
    assert splits and not any(set(groups[train]) & set(groups[test]) for train, test in splits)


@pytest.mark.parametrize(
    ("groups", "message"), [([0, 1], "one for each"), ([0] * 24, "Every bag"), ([None, *range(23)], "bag 0")]
)
def test_bad_groups_are_named(toy, groups, message):
    with pytest.raises(ValueError, match=message):
        MultiViewClassifier().fit(*toy, groups=groups)


def noise_scores(rng, copies):
    """Scores that know nothing, for 40 groups of equal bags."""
    group = np.repeat(np.arange(40), copies)
    columns = {"fold": group // 4, "group": group, "positive": group % 2, "score": rng.normal(size=40)[group]}
    return pd.DataFrame(columns).assign(method="noise", alpha=np.nan)


def test_the_interval_holds_the_truth_and_copies_do_not_narrow_it(rng):
    draws = [resampled_aucs(noise_scores(rng, 1), 300)["noise"] for _ in range(100)]
    assert np.mean([each.quantile(0.025) <= 50 <= each.quantile(0.975) for each in draws]) >= 0.9
    once, copied = (summarise_scores(noise_scores(np.random.default_rng(1), copies)) for copies in (1, 4))
    pd.testing.assert_frame_equal(once, copied)
    assert 20 < (once["auc_high"] - once["auc_low"]).item() < 80


def test_labels_must_say_which_class_is_positive(toy):
    with pytest.raises(ValueError, match="y == 'ill'"):
        held_out_scores({"mean": make_model("mean")}, toy[0], np.where(toy[1], "ill", "well"))


SLIDES = pd.DataFrame(
    {"bag": list("abac"), "patient": ["07", "7", "07", "7"], "label": [1, 0, 1, 0], "x": 0.5}
)


def test_groups_are_read_as_text(tmp_path):
    SLIDES.to_csv(tmp_path / "slides.csv", index=False)
    for source in (SLIDES, tmp_path / "slides.csv"):
        data = read_bags(source, group="patient")
        assert (data.groups.tolist(), data.feature_names) == (["07", "7", "7"], ["x"])
    assert read_bags(SLIDES.drop(columns="patient"), group="patient", skip_labels=True).groups is None


@pytest.mark.parametrize(
    ("cells", "message"),
    [("p q r q", "'a' is in several groups"), ("p NA p q", "Row 1 has no group"), ("p P p q", "letter case")],
)
def test_doubtful_groups_are_refused(cells, message):
    with pytest.raises(ValueError, match=message):
        read_bags(SLIDES.assign(patient=cells.split()), group="patient")


@pytest.mark.parametrize(
    ("column", "spelling"), [("patient", "P{}"), ("patient", "{}"), ("patient_id", "{}")]
)
def test_following_the_advice_ends_the_leak(patients, column, spelling, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    bags, y, groups = patients
    table = pd.DataFrame(np.vstack(bags)).add_prefix("x")
    names = [spelling.format(group) for group in groups]
    about = {"bag": np.arange(160), column: names, "label": y}
    table.assign(**{name: np.repeat(values, 3) for name, values in about.items()}).to_csv(
        "a.csv", index=False
    )

    def evaluate(*flags):
        arguments = ["evaluate", "a.csv", "--method", "cd", "--jobs", "1", "--out", "out.csv", *flags]
        return CliRunner().invoke(main, arguments)

    assert f"set --group {column}" in evaluate("--ignore", column).stderr
    assert "set --group" in evaluate("--ignore", column, "--independent").stdout
    assert pd.read_csv("out.csv")["auc"].item() > 99
    assert "40 groups" in evaluate("--group", column, "--scores", "scores.csv", "--roc", "roc.png").stdout
    row = pd.read_csv("out.csv").iloc[0]
    assert row["auc_low"] < 50 < row["auc_high"] < 90
    scores = pd.read_csv("scores.csv", dtype={"group": str})
    assert scores["group"].tolist() == names and scores.groupby("group")["fold"].nunique().max() == 1
    areas = [roc_auc_score(fold["label"], fold["cd"]) for _, fold in scores.groupby("fold")]
    assert 100 * np.mean(areas) == pytest.approx(row["auc"], abs=1e-3)
    assert (tmp_path / "roc.png").read_bytes().startswith(b"\x89PNG")
