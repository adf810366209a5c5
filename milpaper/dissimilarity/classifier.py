"""Classifying bags in the dissimilarity space (first paper, Section 5)."""

from dataclasses import KW_ONLY, dataclass
from math import ceil
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn import config_context
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.metrics import roc_auc_score
from sklearn.metrics.pairwise import euclidean_distances
from sklearn.preprocessing import StandardScaler
from sklearn.utils import Tags, gen_batches
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from milpaper.bags.arrays import BagsLike
from milpaper.bags.base import BagClassifier, all_or_nothing
from milpaper.bags.checks import check_training, validate_bags
from milpaper.bags.groups import fit_model, groups_of
from milpaper.bags.labels import Label
from milpaper.bags.options import Seed
from milpaper.dissimilarity.measures import Measure
from milpaper.dissimilarity.metrics import Metric
from milpaper.dissimilarity.space import DissimilaritySpace

NOISE = 1e-12  # the rounding error of a squared distance, relative to a typical one
MAX_QUERIES = 200  # for each class, in the leave-one-out check
MIN_GAIN = 15  # the AUC points that replacing the zeros must add to a 1-NN that is below chance


def neighbour_score(squared_distances: np.ndarray, positive: np.ndarray) -> np.ndarray:
    """The 1-NN score n / (n + p), from the distances to the nearest negative and positive training bag.

    `squared_distances` has a column for each training bag.
    Real data has identical bags, and rounding errors must not break their ties. So a distance within the
    rounding error is zero, 0 / 0 is one half, and the score is rounded to nine decimals.
    """
    noise = NOISE * squared_distances.mean(axis=1)

    def distance_to_nearest(members: np.ndarray) -> np.ndarray:
        squared = squared_distances[:, members].min(axis=1)
        return np.sqrt(np.where(squared > noise, squared, 0))

    n = distance_to_nearest(~positive)
    p = distance_to_nearest(positive)
    scores = np.divide(n, n + p, out=np.full(len(n), 0.5), where=n + p > 0)
    return scores.round(9)


class NearestNeighbour(ClassifierMixin, BaseEstimator):
    """The paper's 1-NN on centred rows with labels 0 and 1, scored by :func:`neighbour_score`."""

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        self.rows_ = X
        self.positive_ = y == 1
        self.classes_ = np.array([0, 1])
        return self

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        scores = np.empty(len(X))
        # Batches keep the memory linear in the number of bags.
        for batch in gen_batches(len(X), 256):
            distances = euclidean_distances(X[batch], self.rows_, squared=True)
            scores[batch] = neighbour_score(distances, self.positive_)
        return np.column_stack([1 - scores, scores])


def leave_one_out_auc(matrix: np.ndarray, positive: np.ndarray, prototypes: np.ndarray) -> float:
    """The AUC × 100 of the 1-NN on its own rows, each left out with its own columns, as a new bag would be.

    `prototypes` has the row that each column comes from. At most `MAX_QUERIES` rows of each class are scored.
    """
    rows = StandardScaler().fit_transform(matrix)
    classes = np.flatnonzero(positive), np.flatnonzero(~positive)
    queries = np.concatenate([members[:: ceil(len(members) / MAX_QUERIES)] for members in classes])
    distances = euclidean_distances(rows[queries], rows, squared=True)
    for squared, query in zip(distances, queries):
        own = rows[:, prototypes == query]
        squared -= ((own - own[query]) ** 2).sum(axis=1)
        squared[query] = squared.max()
    return 100 * roc_auc_score(positive[queries], neighbour_score(distances, positive))


def fill_zeros(matrix: np.ndarray, positive: np.ndarray, prototypes: np.ndarray) -> np.ndarray:
    """Replace each prototype's zero dissimilarity to itself by its column's mean, if the 1-NN needs that.

    Large bags match each other about equally well. The zeros are then outliers, which can reverse a ranking.
    """
    is_own = np.arange(len(matrix))[:, None] == prototypes
    filled = np.where(is_own, matrix.mean(axis=0, where=~is_own), matrix)
    before = leave_one_out_auc(matrix, positive, prototypes)
    if before < 50 and leave_one_out_auc(filled, positive, prototypes) > before + MIN_GAIN:
        return filled
    return matrix


@dataclass(eq=False, repr=False)
class DissimilarityClassifier(BagClassifier):
    """A :class:`DissimilaritySpace`, then standardised columns, then a classifier.

    Parameters
    ----------
    estimator : scikit-learn classifier, optional
        None means the paper's 1-NN. The estimator sees the label 1 for a positive bag and 0 otherwise.
    measure : {"meanmin", "minmin", "maxmin", "precomputed"} or callable
        As in :class:`DissimilaritySpace`. To calibrate a "precomputed" model, use
        ``CalibratedClassifierCV(model, ensemble=False)``.
    direction : {"cd", "to", "from", "avg", "both"}
        Whether to measure from or to each prototype. "cd" chooses by the prototype's class (Eq. 1).
    pos_label : label, optional
        The positive class. Needed unless the labels are 0/1, -1/1 or booleans.
    metric, prototypes, max_prototypes, random_state
        As in :class:`DissimilaritySpace`.

    Attributes
    ----------
    space_ : DissimilaritySpace
        The fitted space.
    scaler_ : StandardScaler
        The fitted scaler of its columns.
    estimator_ : classifier
        The fitted classifier.
    zeros_filled_ : bool
        Whether each prototype's zero dissimilarity to itself was replaced by the mean of its column. The 1-NN
        does so only if its leave-one-out AUC is below chance, and the change adds over 15 points.
    classes_ : array of shape (2,)
        The two labels, sorted.
    pos_label_ : label
        The positive one.
    """

    estimator: BaseEstimator | None = None
    _: KW_ONLY
    measure: Measure = "meanmin"
    metric: Metric = "sqeuclidean"
    direction: str = "cd"
    prototypes: str = "all"
    pos_label: Label = None
    max_prototypes: int | None = None
    random_state: Seed = 0

    @all_or_nothing
    def fit(self, X: BagsLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Fit the three steps. Prototypes come only from `X`. The estimator gets `groups` if it asks."""
        check_training(X, y, groups)
        if self.measure != "precomputed":
            validate_bags(self, X, reset=True, accept_sparse=True)
        labels = self._fit_labels(y, len(X)).astype(int)
        settings = self.get_params(deep=False) | {"pos_label": None}
        estimator = settings.pop("estimator")
        self.space_, self.scaler_ = DissimilaritySpace(**settings), StandardScaler()
        with config_context(transform_output="default"):
            matrix = filled = self.space_.fit_transform(X, labels)
            if estimator is None:
                prototypes = np.resize(self.space_.prototype_indices_, matrix.shape[1])  # twice for "both"
                filled = fill_zeros(matrix, labels == 1, prototypes)
            self.zeros_filled_ = filled is not matrix
            rows = self.scaler_.fit_transform(filled)
        self.estimator_ = NearestNeighbour() if estimator is None else clone(estimator)
        fit_model(self.estimator_, rows, labels, groups_of(X, groups))
        return self

    def _rows(self, X: BagsLike) -> np.ndarray:
        check_is_fitted(self)
        with config_context(transform_output="default"):
            return self.scaler_.transform(self.space_.transform(X))

    def _positive_margin(self, X: BagsLike) -> np.ndarray:
        rows = self._rows(X)
        if hasattr(self.estimator_, "decision_function"):
            return self.estimator_.decision_function(rows)
        if hasattr(self.estimator_, "predict_proba"):
            return self.estimator_.predict_proba(rows)[:, 1] - 0.5
        return self.estimator_.predict(rows) - 0.5

    @available_if(lambda self: self.estimator is None or hasattr(self.estimator, "predict_proba"))
    def predict_proba(self, X: BagsLike) -> np.ndarray:
        """A column for each of ``classes_``. The 1-NN's scores rank bags, but are not calibrated."""
        rows = self._rows(X)
        probabilities = self.estimator_.predict_proba(rows)
        return probabilities if self._positive_is_second else np.fliplr(probabilities)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self.measure == "precomputed"
        return tags
