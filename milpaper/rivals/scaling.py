"""The ways to scale instances, among which each baseline's search chooses."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import issparse
from sklearn.base import BaseEstimator, TransformerMixin, clone
from sklearn.metrics.pairwise import euclidean_distances
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, Normalizer, StandardScaler

from milpaper.bags.arrays import Bag, Bags, bag_sizes, split_instances, stack_instances
from milpaper.bags.options import check_option

SCALINGS = ("standardised", "unit length", "as given")
MEDIAN_SAMPLE = 500  # instances
NOISE = 1e-9  # the rounding error of a squared distance, relative to the largest


class Instancewise(TransformerMixin, BaseEstimator):
    """Apply a scikit-learn transformer to all instances. Checked bags go in, and bags come out."""

    def __init__(self, transformer: BaseEstimator) -> None:
        self.transformer = transformer

    def fit(self, X: Bags, y: ArrayLike | None = None) -> Self:
        self.fit_transform(X)
        return self

    def fit_transform(self, X: Bags, y: ArrayLike | None = None) -> Bags:
        self.transformer_ = clone(self.transformer)
        return split_instances(self.transformer_.fit_transform(stack_instances(X)), bag_sizes(X))

    def transform(self, X: Bags) -> Bags:
        return split_instances(self.transformer_.transform(stack_instances(X)), bag_sizes(X))


class MedianUnit(TransformerMixin, BaseEstimator):
    """Divide by the median distance between unequal instances, so that one grid suits all data."""

    def fit(self, X: Bag, y: ArrayLike | None = None) -> Self:
        """Measure the median on instances that are spread evenly through `X`."""
        step = 1 + X.shape[0] // MEDIAN_SAMPLE
        squared = euclidean_distances(X[::step], squared=True)
        apart = squared[squared > NOISE * squared.max()]
        self.unit_ = float(np.sqrt(np.median(apart))) if len(apart) else 1.0
        return self

    def transform(self, X: Bag) -> Bag:
        return X / self.unit_


def make_scaler(scaling: str, bags: Bags) -> Instancewise:
    """One of `SCALINGS`, then :class:`MedianUnit`. Dense bags are also centred, which changes no distance."""
    check_option("scaling", scaling, SCALINGS)
    lengths = Normalizer() if scaling == "unit length" else FunctionTransformer()
    features = StandardScaler(with_mean=not issparse(bags[0]), with_std=scaling == "standardised")
    return Instancewise(make_pipeline(lengths, features, MedianUnit()))
