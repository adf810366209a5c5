"""The dissimilarity space and its directions (first paper, Sections 3 to 5)."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags, check_array, check_random_state
from sklearn.utils.validation import check_is_fitted

from milpaper.bags.arrays import Bags, BagsLike
from milpaper.bags.base import all_or_nothing
from milpaper.bags.checks import check_training, validate_bags
from milpaper.bags.labels import Label, check_classes, check_labels
from milpaper.bags.options import Seed, check_count, check_option
from milpaper.dissimilarity.measures import MEASURES, Measure, both_directions
from milpaper.dissimilarity.metrics import DIFFERENCES, Metric, check_metric


def class_dependent(to: np.ndarray, from_: np.ndarray, positive: ArrayLike) -> np.ndarray:
    """Eq. 1: measure from a positive prototype, and to a negative one.

    `to` holds d(bag → prototype) and `from_` holds d(prototype → bag), with a column for each prototype.
    """
    return np.where(positive, from_, to)


DIRECTIONS: dict[str, Callable[[np.ndarray, np.ndarray, ArrayLike], np.ndarray]] = {
    "to": lambda to, from_, positive: to,
    "from": lambda to, from_, positive: from_,
    "cd": class_dependent,
    "avg": lambda to, from_, positive: (to + from_) / 2,
    "both": lambda to, from_, positive: np.hstack([to, from_]),
}


@dataclass(eq=False, repr=False, kw_only=True)
class DissimilaritySpace(TransformerMixin, BaseEstimator):
    """Describe each bag by its dissimilarities to training bags, the prototypes. Nothing is standardised.

    Parameters
    ----------
    measure : {"meanmin", "minmin", "maxmin", "precomputed"} or callable
        As in :func:`bag_dissimilarity`. With "precomputed", `X` comes from
        :func:`precompute_dissimilarities`.
    metric : str or callable
        The distance between instances, as in :func:`bag_dissimilarity`. "precomputed" does not use it.
    direction : {"cd", "to", "from", "avg", "both"}
        "to" is d(bag → prototype), "from" the reverse and "avg" their mean. "cd" is Eq. 1. "both"
        gives all "to" columns, then all "from" columns.
    prototypes : {"all", "positive", "negative"}
        The class of training bags that serve as prototypes.
    pos_label : label, optional
        The positive class. "cd" and one-class prototypes need it, unless the labels are 0/1, -1/1
        or booleans. The other spaces do not depend on it.
    max_prototypes : int, optional
        Keep a sample of this many prototypes, stratified by class. The cost is then linear in the
        number of bags.
    random_state : int, RandomState or None
        The seed of that sample.

    Attributes
    ----------
    prototype_indices_ : array
        The position of each column's prototype among the training bags.
    """

    measure: Measure = "meanmin"
    metric: Metric = "sqeuclidean"
    direction: str = "cd"
    prototypes: str = "all"
    pos_label: Label = None
    max_prototypes: int | None = None
    random_state: Seed = 0

    @all_or_nothing
    def fit(self, X: BagsLike, y: ArrayLike | None = None) -> Self:
        """Choose the prototypes among the bags of `X`."""
        self._check_settings()
        check_training(X, y)
        precomputed = self.measure == "precomputed"
        bags: Bags | np.ndarray
        if precomputed:
            bags = _check_precomputed(X, len(X))
        else:
            keep = self.metric not in DIFFERENCES
            bags = validate_bags(self, X, reset=True, accept_sparse=True, keep_constants=keep)
        self.n_training_bags_ = len(bags)
        positive = np.zeros(len(bags), dtype=bool)
        strata = positive if y is None else check_classes(y, len(bags))
        if self.direction == "cd" or self.prototypes != "all":
            _, positive = check_labels(y, len(bags), self.pos_label)

        chosen = np.arange(len(bags))
        if self.prototypes != "all":
            chosen = chosen[positive if self.prototypes == "positive" else ~positive]
        if self.max_prototypes is not None:
            sample = stratified_sample(strata[chosen], self.max_prototypes, self.random_state)
            chosen = chosen[sample]
        self.prototype_indices_ = chosen
        self.prototype_is_positive_ = positive[chosen]
        self.prototypes_ = None if precomputed else [bags[i].copy() for i in chosen]
        return self

    def _check_settings(self) -> None:
        if not callable(self.measure):
            check_option("measure, unless a function,", self.measure, [*MEASURES, "precomputed"])
        check_metric(self.metric)
        check_option("direction", self.direction, DIRECTIONS)
        check_option("prototypes", self.prototypes, ["all", "positive", "negative"])
        if self.max_prototypes is not None:
            check_count("max_prototypes", self.max_prototypes)

    def transform(self, X: BagsLike) -> np.ndarray:
        """Return one row for each bag, and one column for each prototype (two for "both")."""
        check_is_fitted(self)
        if self.prototypes_ is None:
            pairs = _check_precomputed(X, self.n_training_bags_)[:, self.prototype_indices_]
            return self._combine(pairs[..., 0], pairs[..., 1])
        bags = validate_bags(self, X, reset=False, accept_sparse=True)
        to, from_ = both_directions(bags, self.prototypes_, self.measure, self.metric)
        return self._combine(to, from_)

    def fit_transform(self, X: BagsLike, y: ArrayLike | None = None) -> np.ndarray:
        """`fit`, then `transform`, at half the cost where every bag is a prototype."""
        self.fit(X, y)
        if self.prototypes_ is None or len(self.prototypes_) < self.n_training_bags_:
            return self.transform(X)
        to, from_ = both_directions(self.prototypes_, None, self.measure, self.metric)
        return self._combine(to, from_)

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> np.ndarray:
        """Name each column by its direction and its training bag, such as "to_7"."""
        check_is_fitted(self)
        directions = ["to", "from"] if self.direction == "both" else [self.direction]
        names = [f"{direction}_{index}" for direction in directions for index in self.prototype_indices_]
        return np.array(names, dtype=object)

    def _combine(self, to: np.ndarray, from_: np.ndarray) -> np.ndarray:
        return DIRECTIONS[self.direction](to, from_, self.prototype_is_positive_)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self.measure == "precomputed"
        return tags


def _check_precomputed(X: BagsLike, n_training_bags: int) -> np.ndarray:
    if getattr(X, "shape", ())[1:] != (n_training_bags, 2):
        raise ValueError(
            f"measure='precomputed' needs an array of shape (bags, {n_training_bags} training bags, 2) from "
            f"precompute_dissimilarities; got {getattr(X, 'shape', type(X).__name__)}. "
            "In CalibratedClassifierCV, set ensemble=False."
        )
    return check_array(X, allow_nd=True, dtype=np.float64)


def stratified_sample(strata: np.ndarray, size: int, random_state: Seed) -> np.ndarray:
    """Sorted positions, in proportion to the classes, and with every class if `size` allows."""
    shuffled = check_random_state(random_state).permutation(len(strata))
    _, stratum_of, counts = np.unique(strata[shuffled], return_inverse=True, return_counts=True)
    by_stratum = np.argsort(stratum_of, kind="stable")
    starts = np.cumsum(counts) - counts
    rank_in_stratum = np.argsort(by_stratum) - starts[stratum_of]
    quantile = rank_in_stratum / counts[stratum_of]
    first = np.argsort(quantile, kind="stable")[:size]
    return np.sort(shuffled[first])
