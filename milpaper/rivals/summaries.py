"""The simplest baselines: one row of statistics for each bag, then an ordinary classifier."""

from collections.abc import Callable
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler

from milpaper.bags.arrays import Bags
from milpaper.bags.base import all_or_nothing
from milpaper.bags.checks import check_training, validate_bags
from milpaper.bags.options import check_option
from milpaper.multiview.ridge import LeftOutRidge

SUMMARIES: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "mean": lambda bag: bag.mean(axis=0, dtype=float),
    "minmax": lambda bag: np.concatenate([bag.min(axis=0), bag.max(axis=0)], dtype=float),
    "size": lambda bag: np.log([len(bag)]),
}


class BagSummary(TransformerMixin, BaseEstimator):
    """Describe each bag by statistics of its features.

    Parameters
    ----------
    summary : {"mean", "minmax", "size"}
        The mean of each feature, all the minima followed by all the maxima, or the bag's size alone.

    Examples
    --------
    >>> BagSummary("minmax").fit_transform([[[0, 5], [4, 1]], [[2, 3]]])
    array([[0., 1., 4., 5.],
           [2., 3., 2., 3.]])
    """

    def __init__(self, summary: str = "mean") -> None:
        self.summary = summary

    @all_or_nothing
    def fit(self, X: Bags, y: ArrayLike | None = None) -> Self:
        """Record the features. There is nothing else to learn."""
        check_option("summary", self.summary, SUMMARIES)
        check_training(X, y)
        validate_bags(self, X, reset=True, accept_sparse=True, keep_float32=True)
        return self

    def transform(self, X: Bags) -> np.ndarray:
        """Return one dense row for each bag."""
        summarise = SUMMARIES[self.summary]
        bags = validate_bags(self, X, reset=False, accept_sparse=True, keep_float32=True)
        return np.array([summarise(bag if isinstance(bag, np.ndarray) else bag.toarray()) for bag in bags])


def make_summary_classifier(summary: str = "mean") -> Pipeline:
    """A ridge classifier on each bag's "mean", its "minmax" (least and greatest values) or its "size"."""
    return Pipeline(
        [("summary", BagSummary(summary)), ("scale", StandardScaler()), ("ridge", LeftOutRidge())]
    )
