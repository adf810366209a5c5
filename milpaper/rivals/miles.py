"""MILES (Chen, Bi and Wang, 2006)."""

import warnings
from typing import Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.svm import LinearSVC

from milpaper.bags.arrays import Bags
from milpaper.bags.options import Seed
from milpaper.rivals.kernels import GAMMAS, nearest_in_bags, sample_instances
from milpaper.rivals.scaling import SCALINGS
from milpaper.rivals.search import Margin, Rival, Setting, negative_weight

MAX_CONCEPTS = 4000
MAX_PASSES = 100
TOLERANCE = 0.01


class NearestToConcepts(TransformerMixin, BaseEstimator):
    """The squared distance from each training instance, a candidate concept, to its nearest in a bag."""

    def __init__(self, random_state: Seed = 0) -> None:
        self.random_state = random_state

    def fit(self, X: Bags, y: np.ndarray) -> Self:
        self.concepts_ = sample_instances(X, y, MAX_CONCEPTS, self.random_state)
        return self

    def transform(self, X: Bags) -> np.ndarray:
        nearest = list(nearest_in_bags(X, self.concepts_))
        return np.array(nearest).clip(min=0)  # rounding can leave a far outlier well below zero


class ConceptSelector(Margin):
    """Turn those distances into similarities, and let an L1 penalty select a few."""

    def __init__(self, gamma: float, C: float) -> None:
        self.gamma = gamma
        self.C = C

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        similarities = np.exp(-self.gamma * X)
        # The solver penalises its intercept, and is slow on columns that are far from centred.
        self.centre_ = similarities.mean(axis=0)
        weights = {0: negative_weight(y)}
        self.svm_ = LinearSVC(
            penalty="l1", C=self.C, class_weight=weights, tol=TOLERANCE, max_iter=MAX_PASSES, random_state=0
        )
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            self.svm_.fit(similarities - self.centre_, y)
        return self

    def decision_function(self, X: np.ndarray) -> np.ndarray:
        return self.svm_.decision_function(np.exp(-self.gamma * X) - self.centre_)


class MILES(Rival):
    """An L1 linear SVM with a feature for each training instance: its similarity to the nearest in the bag.

    Beyond 4,000 training instances, a sample of that many is used. The loss is the squared hinge, where the
    authors have the hinge, and the solver stops after 100 passes. The two classes have equal weight.
    The search chooses the scaling, then γ, then C.
    The parameters and attributes are those of :class:`~milpaper.rivals.search.Rival`.
    """

    #: The keys of `grid`, and the values that the search tries.
    GRID = {"scaling": SCALINGS, "gamma": GAMMAS, "C": (1, 0.2, 5)}

    def _describer(self, setting: Setting, *, final: bool) -> BaseEstimator:
        return NearestToConcepts(self.random_state)

    def _classifier(self, setting: Setting, y: np.ndarray) -> BaseEstimator:
        return ConceptSelector(setting["gamma"], setting["C"])
