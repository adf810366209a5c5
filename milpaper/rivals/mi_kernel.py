"""The MI kernel (Gärtner, Flach, Kowalczyk and Smola, 2002)."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.preprocessing import normalize
from sklearn.svm import SVC

from milpaper.bags.arrays import Bags, bag_sizes, stack_instances
from milpaper.bags.options import Seed
from milpaper.rivals.kernels import GAMMAS, RBFFeatures, squared_distances
from milpaper.rivals.scaling import SCALINGS
from milpaper.rivals.search import Rival, Setting, negative_weight

MAX_EXACT = 7500  # training instances


def mean_kernel(A: Bags, B: Bags, gamma: float) -> np.ndarray:
    """Entry [i, j] is the mean of exp(-γ d²) over all pairs of an instance of A[i] and one of B[j]."""
    sizes = bag_sizes(B)
    starts = np.cumsum(sizes) - sizes
    rows = []
    for distances in squared_distances(A, stack_instances(B)):
        distances.clip(min=0, out=distances)  # rounding can leave a far outlier well below zero
        distances *= -gamma
        to_instances = np.exp(distances, out=distances).mean(axis=0)
        rows.append(np.add.reduceat(to_instances, starts, dtype=float) / sizes)
    return np.array(rows)


def bag_lengths(with_itself: ArrayLike, bags: Bags) -> np.ndarray:
    """The root of each bag's kernel with itself. The lower bound guards against rounding errors."""
    return np.sqrt(np.maximum(with_itself, 1 / bag_sizes(bags)))


def unit_means(bags: Bags) -> np.ndarray:
    """The mean of each bag, scaled to unit length."""
    return normalize([bag.mean(axis=0, dtype=float) for bag in bags])


class SetKernel(TransformerMixin, BaseEstimator):
    """The :func:`mean_kernel` to each training bag, normalised to be one between a bag and itself."""

    def __init__(self, gamma: float, random_state: Seed = 0) -> None:
        self.gamma = gamma
        self.random_state = random_state

    def fit_transform(self, X: Bags, y: np.ndarray) -> np.ndarray:
        """Keep the training bags, or their mean features if they are too many, and return their kernel."""
        self.features_: RBFFeatures | None = None
        if bag_sizes(X).sum() > MAX_EXACT:
            self.features_ = RBFFeatures(self.gamma, random_state=self.random_state).fit(X, y)
            self.means_ = unit_means(self.features_.transform(X))
            return self.means_ @ self.means_.T
        self.bags_ = X
        kernel = mean_kernel(X, X, self.gamma)
        self.lengths_ = bag_lengths(kernel.diagonal(), X)
        return kernel / np.outer(self.lengths_, self.lengths_)

    def fit(self, X: Bags, y: np.ndarray) -> Self:
        self.fit_transform(X, y)
        return self

    def transform(self, X: Bags) -> np.ndarray:
        if self.features_ is not None:
            return unit_means(self.features_.transform(X)) @ self.means_.T
        lengths = bag_lengths([mean_kernel([bag], [bag], self.gamma).item() for bag in X], X)
        return mean_kernel(X, self.bags_, self.gamma) / np.outer(lengths, self.lengths_)


class MIKernelSVM(Rival):
    """An SVM on the mean RBF kernel between the instances of two bags, normalised.

    Beyond 7,500 training instances, the kernel is scikit-learn's ``Nystroem`` approximation on 500 of
    them. The two classes have equal weight. The search chooses the scaling, then γ, then C.
    The parameters and attributes are those of :class:`~milpaper.rivals.search.Rival`.
    """

    #: The keys of `grid`, and the values that the search tries.
    GRID = {"scaling": SCALINGS, "gamma": GAMMAS, "C": (10, 1, 100, 1000)}

    def _describer(self, setting: Setting, *, final: bool) -> BaseEstimator:
        return SetKernel(setting["gamma"], self.random_state)

    def _classifier(self, setting: Setting, y: np.ndarray) -> BaseEstimator:
        return SVC(C=setting["C"], kernel="precomputed", class_weight={0: negative_weight(y)})
