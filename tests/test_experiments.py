"""The experiments take shortcuts. Each must give what the plain estimator gives."""

import os
from itertools import product
from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
from joblib import parallel_config
from scipy.stats import ttest_rel
from sklearn.linear_model import RidgeClassifierCV
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

from milpaper import (
    BagScaler,
    ConceptWeightedClassifier,
    DissimilarityClassifier,
    MixtureClassifier,
    bag_dissimilarities,
    load_dataset,
    make_cluster_bags,
    make_recommended_classifier,
    precompute_dissimilarities,
)
from milpaper.datasets.catalogue import collection_of, load_collection
from milpaper.dissimilarity.recommended import PENALTIES
from milpaper.dissimilarity.space import DIRECTIONS
from milpaper.evaluation import SEED, Workers, make_folds, take
from milpaper.experiments import (
    alpha_truth,
    dissimilarity_auc,
    meeting,
    mixture_accuracy,
    ranking,
    recommended,
)
from milpaper.experiments.results import assert_stored, stored, table1_against_printed


def plain_aucs(model, X, y, folds):
    return 100 * cross_val_score(model, X, y, cv=folds, scoring="roc_auc", error_score="raise")


@pytest.mark.parametrize("name", ["musk1", "mutagenesis-easy", "mutagenesis-hard"])
def test_the_fast_table_equals_the_classifier(name, need):
    need(name)
    data, spaces = load_dataset(name), dissimilarity_auc.TABLE_SPACES + dissimilarity_auc.ONE_CLASS_SPACES
    fast = dissimilarity_auc.fold_aucs([name], spaces, repeats=1)
    for (direction, prototypes), rows in fast.groupby(["direction", "prototypes"]):
        model = DissimilarityClassifier(direction=direction, prototypes=prototypes)
        np.testing.assert_allclose(rows["auc"], plain_aucs(model, data.bags, data.y, make_folds(data.y, 1)))


def test_the_problems_of_a_collection_share_their_work_without_harm():
    corel = load_collection("corel")
    fold, matrix = make_folds(corel.y, 1)[0], bag_dissimilarities(corel.bags)
    problems = {"beach": corel.y == 2, "dogs": corel.y == 11}
    spaces, pairs = dissimilarity_auc.TABLE_SPACES, precompute_dissimilarities(corel.bags)
    for row in dissimilarity_auc.score_fold(np.array([matrix.T, matrix]), problems, spaces, None, 0, fold):
        model = DissimilarityClassifier(measure="precomputed", direction=row["direction"])
        assert [row["auc"]] == pytest.approx(plain_aucs(model, pairs, problems[row["dataset"]], [fold]))


def test_problems_may_overlap_in_every_space():
    bags = load_dataset("musk1").bags
    classes, pairs = np.arange(len(bags)) % 4, precompute_dissimilarities(bags)
    problems = {"one": classes == 0, "two": classes <= 1, "others": classes >= 1}
    spaces, fold = list(product(DIRECTIONS, ["all", "positive", "negative"])), make_folds(classes, 1)[0]
    rows = dissimilarity_auc.score_fold(pairs.T, problems, spaces, None, 0, fold)
    assert len(rows) == 3 * len(spaces)
    for row in rows:
        model = DissimilarityClassifier(
            measure="precomputed", direction=row["direction"], prototypes=row["prototypes"]
        )
        assert [row["auc"]] == pytest.approx(plain_aucs(model, pairs, problems[row["dataset"]], [fold]))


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


def test_the_kernel_look_up_equals_a_plain_rbf_svm():
    data = load_dataset("musk1")
    train, test = fold = make_folds(data.y, 1)[0]
    fast = mixture_accuracy.KernelFold(data, fold)
    model = make_pipeline(BagScaler(), MixtureClassifier(SVC(C=10, gamma=2 / fast.median), random_state=SEED))
    model.fit(take(data.bags, train), data.y[train])
    score = fast.score(10, 2)
    assert score["alpha"] == pytest.approx(model[-1].alpha_)
    assert score["correct"] == np.sum(model.predict(take(data.bags, test)) == data.y[test])


@pytest.mark.parametrize(("name", "fold"), [("musk1", 17), ("musk2", 3), ("tiger", 21), ("fox", 42)])
def test_stored_svm_folds_recompute(name, fold, need):
    need(name)
    live = pd.DataFrame(mixture_accuracy.score_fold(name, fold)).drop(columns="choice")
    assert_stored("mixture_accuracy_folds", live, ["dataset", "fold"], tolerance=0.005)


@pytest.mark.parametrize("names", [["elephant"], ["corel/beach", "corel/desserts"]])
def test_the_shared_ridge_equals_the_recommended_model(names):
    fold = make_folds(load_collection(collection_of(names[0])).y, 1)[2]
    for row in recommended.score_fold(names, "recommended", 2):
        data = load_dataset(row["dataset"])
        assert [row["auc"]] == pytest.approx(
            plain_aucs(make_recommended_classifier(), data.bags, data.y, [fold])
        )


@pytest.mark.parametrize("method", recommended.BASELINES)
def test_the_baselines_are_plain_pipelines(method):
    data = load_dataset("musk1")
    model = make_pipeline(recommended.feature_steps(method), RidgeClassifierCV(PENALTIES))
    [row] = recommended.score_fold(["musk1"], method, 4)
    assert [row["auc"]] == pytest.approx(plain_aucs(model, data.bags, data.y, make_folds(data.y, 1)[4:5]))


def test_shared_neighbours_equal_the_mixture_classifier():
    data = load_dataset("elephant")
    table = meeting.benchmarks(["elephant"]).set_index("method")["auc"]
    models = {
        "mixture": make_pipeline(BagScaler(), MixtureClassifier()),
        "cd": DissimilarityClassifier(),
        "from positive": DissimilarityClassifier(direction="from", prototypes="positive"),
        "from positive, weighted": ConceptWeightedClassifier(),
    }
    for method, model in models.items():
        assert table[method] == pytest.approx(
            plain_aucs(model, data.bags, data.y, make_folds(data.y, 1)).mean()
        )


def test_redealing_moves_the_background_alone():
    data = make_cluster_bags(0.3, class_effect=1, random_state=0)
    redealt = alpha_truth.redeal_background(data)
    before, after, concept = (
        np.vstack(data.bags),
        np.vstack(redealt.bags),
        np.concatenate(data.instance_y) == 1,
    )
    np.testing.assert_array_equal(before[concept], after[concept])
    np.testing.assert_array_equal(np.sort(before, axis=0), np.sort(after, axis=0))
    plain, mended = (alpha_truth.score_rules(each, [("k-NN", "instances")])[0] for each in (data, redealt))
    assert plain["background_auc"] > 95 and abs(mended["background_auc"] - 50) < 5


def test_holm_worked_by_hand():
    np.testing.assert_allclose(ranking.holm(np.array([0.04, 0.01, 0.03, 0.9])), [0.09, 0.04, 0.09, 0.9])


def test_ranks_groups_and_marks(rng):
    noise = rng.normal(size=(40, 3))
    scores = pd.DataFrame(noise + [5, 5, 0], columns=["a", "b", "poor"])
    assert ttest_rel(scores["a"], scores["b"]).pvalue > 0.1
    assert ranking.mean_ranks(scores)["poor"] == 3
    assert [set(group) for group in ranking.indistinct_groups(scores)] == [{"a", "b"}]
    assert ranking.not_worse_than_best(scores).tolist() == [True, True, False]


def test_assert_stored_notices_a_changed_or_unknown_row():
    rows = stored("dissimilarity_auc").head(2)
    for wrong in (rows.assign(auc=rows["auc"] + 0.01), rows.assign(dataset="unknown"), rows.head(0)):
        with pytest.raises(AssertionError):
            assert_stored("dissimilarity_auc", wrong, ["dataset", "direction"])


def test_the_stored_table_replicates_the_printed_one():
    cells = table1_against_printed()
    assert len(cells) == 212 and cells["agrees"].sum() >= 208 and cells["difference"].abs().mean() <= 0.7
