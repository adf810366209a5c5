"""Citation-kNN (Wang and Zucker, 2000)."""

from typing import Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags

from milpaper.bags.arrays import Bags, bag_sizes, stack_instances
from milpaper.rivals.kernels import nearest_in_bags
from milpaper.rivals.scaling import SCALINGS
from milpaper.rivals.search import Margin, Rival, Setting

EXTRA_CITERS = 2
TIE = 1e-5  # the rounding error between equal distances, relative to the median squared distance


class MinMin(TransformerMixin, BaseEstimator):
    """minmin to each training bag. ``DissimilaritySpace`` is exact, but slow where bags share instances."""

    def fit(self, X: Bags, y: np.ndarray | None = None) -> Self:
        sizes = bag_sizes(X)
        self.starts_ = np.cumsum(sizes) - sizes
        self.instances_ = stack_instances(X)
        return self

    def transform(self, X: Bags) -> np.ndarray:
        nearest = nearest_in_bags(X, self.instances_)
        return np.array([np.minimum.reduceat(row, self.starts_) for row in nearest])


def kth_smallest(distances: np.ndarray, k: int) -> np.ndarray:
    """The k-th smallest of each row, or the largest if the row is shorter."""
    position = min(k, distances.shape[1]) - 1
    return np.partition(distances, position, axis=1)[:, position]


class CitationVote(Margin):
    """The vote, on distances to the training bags. A bag that is both reference and citer votes twice."""

    def __init__(self, references: int) -> None:
        self.references = references

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        """Find how near a new bag must come to each training bag to be cited by it."""
        self.labels_ = y
        # One more, since each training bag is its own nearest.
        self.reach_ = kth_smallest(X, self.references + EXTRA_CITERS + 1)
        return self

    def decision_function(self, X: np.ndarray) -> np.ndarray:
        """The fraction of positive votes, minus one half. Bags that tie for the last place all vote."""
        is_reference = np.less_equal(X, kth_smallest(X, self.references)[:, None] + TIE)
        is_citer = np.less_equal(X, self.reach_ + TIE)
        votes = is_reference.astype(int) + is_citer
        return votes @ self.labels_ / votes.sum(axis=1) - 0.5

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = True
        return tags


class CitationKNN(Rival):
    """A vote of a bag's R nearest bags, and of the bags that would have it among their R + 2 nearest.

    Bags are compared by minmin. Nothing is approximated. The search chooses the scaling, then R.
    The parameters and attributes are those of :class:`~milpaper.rivals.search.Rival`.
    """

    #: The keys of `grid`, and the values that the search tries.
    GRID = {"scaling": SCALINGS, "references": (4, 2, 8, 16, 32, 64)}
    CHOSEN_ON_ALL = ("references",)

    def _describer(self, setting: Setting, *, final: bool) -> BaseEstimator:
        return MinMin()

    def _classifier(self, setting: Setting, y: np.ndarray) -> BaseEstimator:
        return CitationVote(setting["references"])
