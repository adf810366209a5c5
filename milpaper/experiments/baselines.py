"""Three baselines of the comparison that the library does not offer."""

from typing import Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.feature_selection import VarianceThreshold
from sklearn.pipeline import Pipeline, make_pipeline, make_union
from sklearn.utils.extmath import row_norms

from milpaper.bags.arrays import Bag, Bags
from milpaper.evaluation import SEED
from milpaper.mixture import MixtureClassifier
from milpaper.rivals.instance_svm import InstanceSVM, WarmSVM
from milpaper.rivals.search import Margin, Setting
from milpaper.rivals.summaries import BagSummary


class Longest(Margin):
    """A bag's score is the length of its longest instance. Only the threshold is fitted."""

    def fit(self, X: Bags, y: np.ndarray) -> Self:
        self.threshold_ = 0.0
        self.threshold_ = np.quantile(self.decision_function(X), 1 - y.mean())
        return self

    def decision_function(self, X: Bags) -> np.ndarray:
        return np.array([row_norms(bag).max() for bag in X]) - self.threshold_


def make_trees() -> Pipeline:
    """Untuned extra trees on each feature's minimum, mean and maximum."""
    summaries = make_union(BagSummary("minmax"), BagSummary("mean"))
    return make_pipeline(summaries, VarianceThreshold(), ExtraTreesClassifier(random_state=SEED))


class RowSVM(Margin):
    """A linear SVM on single rows, by mi-SVM's solver, which is several times as fast as ``LinearSVC``."""

    def __init__(self, C: float) -> None:
        self.C = C

    def fit(self, X: Bag, y: np.ndarray) -> Self:
        svm = WarmSVM(X, np.ones(len(y)), self.C)
        svm.fit(y, 1 - y)
        self.coefficients_ = svm.coefficients
        return self

    def decision_function(self, X: Bag) -> np.ndarray:
        return (X @ self.coefficients_[:-1] + self.coefficients_[-1]).astype(float)


class MixtureSVM(InstanceSVM):
    """The second paper's method with its SVM, given the kernel and the search that mi-SVM gets."""

    GRID = {**InstanceSVM.GRID, "C": (10, 1)}

    def _classifier(self, setting: Setting, y: np.ndarray) -> BaseEstimator:
        return MixtureClassifier(RowSVM(setting["C"]), cv=3, random_state=SEED)
