"""The experiments, and the one fast path among them, which must give what the classifier gives."""

import os
from itertools import product
from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
from joblib import parallel_config
from matplotlib.figure import Figure
from scipy.stats import ttest_rel, wilcoxon
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from milpaper import (
    BagScaler,
    DissimilarityClassifier,
    DissimilaritySpace,
    load_dataset,
    precompute_dissimilarities,
)
from milpaper.bags.arrays import take
from milpaper.datasets.catalogue import load_collection
from milpaper.dissimilarity.classifier import NearestNeighbour
from milpaper.dissimilarity.space import DIRECTIONS
from milpaper.evaluation import Workers, auc, benchmark_folds, make_folds, ranking
from milpaper.experiments import _class_sums as class_sums
from milpaper.experiments import (
    alpha_truth,
    dissimilarity_auc,
    instance_ranking,
    mixture_accuracy,
    rarity,
)
from milpaper.experiments.baselines import Longest
from milpaper.experiments.results import assert_stored, stored, table1_against_printed
from milpaper.plots import critical_difference


def plain_aucs(
    name, direction, prototypes="all", scale_features=False, scale_columns=True, hard_labels=False
):
    """The classifier's AUC on each of ten folds."""
    data = load_dataset(name)
    bags = BagScaler().fit_transform(data.bags) if scale_features else data.bags
    model = DissimilarityClassifier(direction=direction, prototypes=prototypes)
    if not scale_columns:
        space = DissimilaritySpace(direction=direction, prototypes=prototypes)
        model = make_pipeline(space, StandardScaler(with_std=False), NearestNeighbour())
    aucs = []
    for train, test in benchmark_folds(name):
        scores = model.fit(take(bags, train), data.y[train]).predict_proba(take(bags, test))[:, 1]
        aucs.append(auc(data.y[test], scores > 0.5 if hard_labels else scores))
    return aucs


@pytest.mark.parametrize("name", ["musk1", "mutagenesis-easy", "mutagenesis-hard"])
def test_the_class_sums_equal_the_plain_form(name, need):
    need(name)
    spaces = dissimilarity_auc.TABLE_SPACES + dissimilarity_auc.ONE_CLASS_SPACES
    fast = class_sums.fold_aucs([name], spaces, repeats=1).set_index(["direction", "prototypes"]).sort_index()
    for space in spaces[2:3] if name == "mutagenesis-easy" else spaces:  # its plain form is slow
        np.testing.assert_allclose(fast.loc[space, "auc"], plain_aucs(name, *space))


@pytest.mark.parametrize("options", dissimilarity_auc.VARIANTS.values(), ids=dissimilarity_auc.VARIANTS)
def test_each_variant_equals_its_plain_form(options):
    fast = class_sums.fold_aucs(["musk1"], [("cd", "all")], repeats=1, **options)
    plain = plain_aucs("musk1", "cd", **options)
    np.testing.assert_allclose(fast["auc"], plain)
    assert plain != plain_aucs("musk1", "cd")


def assert_class_sums_equal_the_classifier(bags, problems, spaces, fold):
    pairs = precompute_dissimilarities(bags)
    rows = class_sums.score_fold(pairs.T, problems, spaces, 0, fold)
    assert len(rows) == len(problems) * len(spaces)
    for row in rows:
        model = DissimilarityClassifier(
            measure="precomputed", direction=row["direction"], prototypes=row["prototypes"]
        )
        [area] = cross_val_score(model, pairs, problems[row["dataset"]], cv=[fold], scoring="roc_auc")
        assert row["auc"] == pytest.approx(100 * area)


def test_the_problems_of_a_collection_share_their_sums_without_harm():
    corel = load_collection("corel")
    problems = {"beach": corel.y == 2, "dogs": corel.y == 11}
    fold = make_folds(corel.y, 1)[0]
    assert_class_sums_equal_the_classifier(corel.bags, problems, dissimilarity_auc.TABLE_SPACES, fold)


@patch("milpaper.dissimilarity.classifier.MIN_GAIN", np.inf)  # the sums fill no zeros; the labels are noise
def test_problems_may_overlap_in_every_space():
    bags = load_dataset("musk1").bags
    classes = np.arange(len(bags)) % 4
    problems = {"one": classes == 0, "two": classes <= 1, "others": classes >= 1}
    spaces = list(product(DIRECTIONS, ["all", "positive", "negative"]))
    assert_class_sums_equal_the_classifier(bags, problems, spaces, make_folds(classes, 1)[0])


def test_the_number_of_jobs_changes_nothing():
    serial, parallel = (dissimilarity_auc.table(["musk1"], Workers(jobs)) for jobs in (1, 2))
    pd.testing.assert_frame_equal(serial, parallel, check_exact=True)


# Dask leaves its malloc and thread settings in the environment, where they would slow every later chapter.
@patch.dict(os.environ)
def test_the_same_code_runs_on_two_dask_workers():
    distributed = pytest.importorskip("distributed", reason="needs the extra: pip install 'milpaper[dask]'")
    cluster = distributed.LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    )
    with cluster, distributed.Client(cluster) as client, parallel_config("dask"):
        table = dissimilarity_auc.table(["musk1"], Workers(jobs=-1))
        executed = client.run(lambda dask_worker: dask_worker.state.executed_count)
    assert len(executed) == 2 and sum(executed.values()) >= 50
    pd.testing.assert_frame_equal(table, dissimilarity_auc.table(["musk1"]), check_exact=True)


@pytest.mark.parametrize(("name", "fold"), [("musk2", 3), ("tiger", 21), ("fox", 42)])
def test_stored_svm_folds_recompute(name, fold, need):
    need(name)
    row = stored("mixture_accuracy_folds").set_index(["dataset", "fold"]).loc[name, fold]
    # Choosing C and γ takes most of the time, and tests/test_stored.py checks that.
    scores = mixture_accuracy.SvmFold(name, fold).score(row["C"], row["gamma"])
    live = pd.DataFrame([{"dataset": name, "fold": fold, **scores}])
    assert_stored("mixture_accuracy_folds", live, ["dataset", "fold"], tolerance=0.005)


def test_the_choice_of_eq_12_solves_eq_10_for_alpha():
    fold = mixture_accuracy.SvmFold("musk1", 0)
    protocol, eq_12 = (fold.score(10, 4, **mixture_accuracy.CHOICES[name]) for name in ["protocol", "Eq. 12"])
    theta = fold.model(10, 4).fit(fold.train, fold.y_train).theta_
    assert (1 - eq_12["beta"]) / (1 - eq_12["alpha"] * eq_12["beta"]) == pytest.approx(theta)
    assert eq_12["alpha"] != pytest.approx(protocol["alpha"], abs=0.01)


@pytest.mark.parametrize("alpha", [0.005, 0.3, 0.9])
def test_a_deal_has_its_share_and_uses_no_instance_twice(alpha):
    instances, concept = alpha_truth.labelled_instances("digits")
    data = alpha_truth.deal(instances, concept, alpha, 0.5, seed=0)
    rows, truth = np.vstack(data.bags), np.array(data.instance_y)
    assert len(np.unique(rows, axis=0)) == len(rows)
    assert truth[data.y == 1].mean() == pytest.approx(alpha, abs=0.003) and not truth[data.y == 0].any()
    threes = {row.tobytes() for row in instances[concept]}
    assert [row.tobytes() in threes for row in rows] == truth.ravel().tolist()


def test_the_best_score_is_the_ratio_of_the_two_densities_of_a_bag():
    bags, _ = rarity.draw_bags("inside", 0.2, 3, 6, seed=0)
    concept, background = rarity.CONCEPTS["inside"].pdf(bags), rarity.BACKGROUND.pdf(bags)
    expected = (0.2 * concept + 0.8 * background).prod(axis=1) / background.prod(axis=1)
    np.testing.assert_allclose(np.exp(rarity.best_score(bags, "inside", 0.2)), expected)


def test_the_longest_instance_by_hand():
    bags = [np.array([[3.0, 4], [1, 0]]), np.array([[0.0, 1]])]
    assert Longest().fit(bags, np.array([1, 0])).decision_function(bags).tolist() == [2, -2]


def test_holm_worked_by_hand():
    np.testing.assert_allclose(ranking.holm(np.array([0.04, 0.01, 0.03, 0.9])), [0.09, 0.04, 0.09, 0.9])


def test_the_signed_rank_test_against_scipy_and_by_hand(rng):
    for differences in (rng.normal(0.3, size=30), rng.normal(size=5), np.array([1, -1, 2, 2, 0, 3, -3, 4])):
        assert ranking.signed_rank_test(differences) == pytest.approx(wilcoxon(differences).pvalue)
    assert ranking.signed_rank_test(np.ones(20)) == 2 / 2**20
    assert ranking.signed_rank_test(np.zeros(3)) == 1


def test_ranks_groups_and_marks(rng):
    noise = rng.normal(size=(40, 3))
    scores = pd.DataFrame(noise + [5, 5, 0], columns=["a", "b", "poor"])
    assert ttest_rel(scores["a"], scores["b"]).pvalue > 0.1
    assert ranking.mean_ranks(scores)["poor"] == 3
    assert [set(group) for group in ranking.indistinct_groups(scores)] == [{"a", "b"}]
    assert ranking.not_worse_than_best(scores).tolist() == [True, True, False]


def test_the_diagram_draws_the_ranks_and_joins_only_what_is_alike():
    wins = np.tile([0.1, -0.1], 10)
    ax = critical_difference(pd.DataFrame({"a": 5 + wins, "b": 5 - wins, "poor": 0}), Figure().subplots())
    assert [text.get_text().split() for text in ax.texts] == [
        ["a", "(1.5)"],
        ["b", "(1.5)"],
        ["poor", "(3.0)"],
    ]
    assert [line.get_xdata()[0] for line in ax.lines[:3]] == [1.5, 1.5, 3]
    assert [list(bar.get_xdata()) for bar in ax.lines[3:]] == [[1.5, 1.5]]


def test_assert_stored_notices_a_changed_or_unknown_row():
    rows = stored("dissimilarity_auc").head(2)
    for wrong in (rows.assign(auc=rows["auc"] + 0.01), rows.assign(dataset="unknown"), rows.head(0)):
        with pytest.raises(AssertionError):
            assert_stored("dissimilarity_auc", wrong, ["dataset", "direction"])


def test_the_stored_table_replicates_the_printed_one():
    cells = table1_against_printed()
    assert len(cells) == 212 and cells["agrees"].sum() >= 208 and cells["difference"].abs().mean() <= 0.7


def test_instance_rankings_worked_by_hand():
    """The negative bag counts nowhere, and the bag that is all positive only in the pooled AUC."""
    labels = [np.array(each) for each in ([1, 0], [0, 1, 0], [1], [0, 0])]
    scores = [np.array(each) for each in ([2, 1], [5, 6, 7], [8], [9, 9])]
    expected = {"bags": 2, "auc": 75, "pooled_auc": 100 * 6 / 9}
    assert instance_ranking.ranking_aucs(labels, scores) == pytest.approx(expected)
