import numpy as np
import pytest
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.model_selection import cross_val_score

import milpaper as mp
from milpaper.datasets.rare import SIMULATED
from milpaper.evaluation import benchmark_folds
from milpaper.experiments.results import stored


class BySize(ClassifierMixin, BaseEstimator):
    """A user's own estimator, which has only probabilities."""

    def fit(self, X, y):
        self.classes_ = np.unique(y)
        return self

    def predict_proba(self, X):
        positive = np.array([1 / bag.shape[0] for bag in X])
        return np.column_stack([1 - positive, positive])


def test_benchmark_uses_the_folds_of_table_1():
    found = mp.benchmark(mp.DissimilarityClassifier(), ["musk1"])
    assert list(found) == ["dataset", "fold", "auc", "accuracy"]
    table = stored("dissimilarity_auc_folds").query("dataset == 'musk1' and direction == 'cd' and fold < 10")
    np.testing.assert_allclose(found["auc"], table["auc"], atol=1e-4)
    data = mp.load_dataset("musk1")
    expected = cross_val_score(mp.DissimilarityClassifier(), data.bags, data.y, cv=benchmark_folds("musk1"))
    np.testing.assert_allclose(found["accuracy"], 100 * expected)


def test_benchmark_runs_what_is_at_hand(no_downloads):
    found = mp.benchmark(BySize())
    corel = ["corel/elephants", "corel/dogs", "corel/waterfalls"]
    bundled = ["musk1", "musk2", "elephant", "protein", *corel, "ucsb-breast", "web", *SIMULATED]
    assert found.groupby("dataset").size().to_dict() == dict.fromkeys(bundled, 10)


@pytest.mark.parametrize(
    ("datasets", "message"),
    [
        ("musk1", "list of names"),
        ([], "empty"),
        (["musk1", "musk"], "Did you mean"),
        (["musk1", "fox"], "milpaper fetch fox"),
        (["web"], "on the dataset web"),
    ],
)
def test_benchmark_says_what_is_wrong(datasets, message, no_downloads):
    with pytest.raises((ValueError, FileNotFoundError), match=message):
        mp.benchmark(mp.MixtureClassifier(), datasets)
