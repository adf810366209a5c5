"""Classifying bags in the dissimilarity space (first paper, Section 5)."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.metrics.pairwise import euclidean_distances
from sklearn.preprocessing import StandardScaler
from sklearn.utils import Tags, gen_batches
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from milpaper.bags import BagClassifier, validate_bags
from milpaper.dissimilarity.space import DissimilaritySpace

NOISE = 1e-12  # of a squared distance from a matrix product, relative to a typical one


def neighbour_score(squared_distances: np.ndarray, positive: np.ndarray) -> np.ndarray:
    """The 1-NN score n / (n + p), from the distances to the nearest negative and positive training bag.

    `squared_distances` has a column for each training bag.
    Real data has identical bags, whose ties rounding noise must not break. So a distance within the
    noise is zero, 0 / 0 is one half, and the score is rounded to nine decimals.
    """
    nearest = np.array([squared_distances[:, side].min(axis=1) for side in (~positive, positive)])
    n, p = np.sqrt(np.where(nearest > NOISE * squared_distances.mean(axis=1), nearest, 0))
    return np.divide(n, n + p, out=np.full(len(n), 0.5), where=n + p > 0).round(9)


class NearestNeighbour(ClassifierMixin, BaseEstimator):
    """The paper's 1-NN on centred rows with labels 0 and 1, scored by :func:`neighbour_score`."""

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        self.rows_, self.positive_, self.classes_ = X, y == 1, np.array([0, 1])
        return self

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        scores = np.empty(len(X))
        # Batches keep the memory linear in the number of bags.
        for batch in gen_batches(len(X), 256):
            distances = euclidean_distances(X[batch], self.rows_, squared=True)
            scores[batch] = neighbour_score(distances, self.positive_)
        return np.column_stack([1 - scores, scores])


class DissimilarityClassifier(BagClassifier):
    """A :class:`DissimilaritySpace`, then standardised columns, then a classifier.

    Parameters
    ----------
    estimator : scikit-learn classifier, optional
        None means the paper's 1-NN. The estimator sees the label 1 for a positive bag and 0 otherwise.
    measure, direction, prototypes, max_prototypes, random_state
        As in :class:`DissimilaritySpace`.
    pos_label : label, optional
        The positive class. Needed unless the labels are 0/1, -1/1 or booleans.

    Attributes
    ----------
    space_, scaler_, estimator_
        The three fitted steps.
    classes_, pos_label_
        The two labels, sorted, and the positive one.
    """

    _space_class: type = DissimilaritySpace

    def __init__(
        self,
        estimator: Any = None,
        *,
        measure: str = "meanmin",
        direction: str = "cd",
        prototypes: str = "all",
        pos_label: Any = None,
        max_prototypes: int | None = None,
        random_state: Any = 0,
    ) -> None:
        self.estimator = estimator
        self.measure = measure
        self.direction = direction
        self.prototypes = prototypes
        self.pos_label = pos_label
        self.max_prototypes = max_prototypes
        self.random_state = random_state

    def fit(self, X: Any, y: ArrayLike) -> Self:
        """Fit the three steps. The prototypes come from `X` alone."""
        if self.measure != "precomputed":
            validate_bags(self, X, reset=True)
        labels = self._fit_labels(y, len(X)).astype(int)
        settings = self.get_params(deep=False) | {"pos_label": None}
        estimator = settings.pop("estimator")
        self.space_, self.scaler_ = self._space_class(**settings), StandardScaler()
        self.estimator_ = NearestNeighbour() if estimator is None else clone(estimator)
        self.estimator_.fit(self.scaler_.fit_transform(self.space_.fit_transform(X, labels)), labels)
        return self

    def _rows(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        return self.scaler_.transform(self.space_.transform(X))

    def _positive_margin(self, X: Any) -> np.ndarray:
        rows = self._rows(X)
        if hasattr(self.estimator_, "decision_function"):
            return self.estimator_.decision_function(rows)
        if hasattr(self.estimator_, "predict_proba"):
            return self.estimator_.predict_proba(rows)[:, 1] - 0.5
        return self.estimator_.predict(rows) - 0.5

    @available_if(lambda self: self.estimator is None or hasattr(self.estimator, "predict_proba"))
    def predict_proba(self, X: Any) -> np.ndarray:
        """A column for each of ``classes_``. The 1-NN's scores rank bags, but are not calibrated."""
        rows = self._rows(X)
        return self.estimator_.predict_proba(rows)[:, :: 1 if self._positive_is_second else -1]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self.measure == "precomputed"
        return tags
