"""SVR-SVM (Li and Sminchisescu, 2010), reconstructed without its full text."""

from typing import Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.preprocessing import FunctionTransformer
from sklearn.svm import SVC, SVR

from milpaper.bags.arrays import Bags, BagsLike, bag_sizes, split_instances, stack_instances
from milpaper.rivals.instance_svm import MAX_ROUNDS, best_threshold
from milpaper.rivals.kernels import LANDMARKS
from milpaper.rivals.search import Margin, Rival, Setting, rank_in_class

KERNEL_ENTRIES = 20_000_000


def least_sum(size: int) -> float:
    """What the likelihood ratios of a positive bag must add up to."""
    return size if size < 3 else size / 4 + np.sqrt(3 * size / 14) + 1


def project(ratios: np.ndarray, total: float) -> np.ndarray:
    """The nearest vector with no negative entry, and a sum of at least `total`."""
    # Raising the k largest by the same amount reaches the total. The right k needs the least.
    lifts = (total - np.cumsum(np.sort(ratios)[::-1])) / np.arange(1, len(ratios) + 1)
    return np.maximum(ratios + max(lifts.min(), 0), 0)


class RatioRegression(Margin):
    """Estimate each instance's likelihood ratio, and classify each bag by its sorted ratios."""

    def __init__(self, gamma: float, C: float) -> None:
        self.gamma = gamma
        self.C = C

    def fit(self, X: Bags, y: np.ndarray) -> Self:
        """Alternate between the regression and its targets, which are zero in negative bags."""
        instances, sizes = stack_instances(X), bag_sizes(X)
        targets = np.repeat(y, sizes).astype(float)
        limit = max(KERNEL_ENTRIES // len(targets), LANDMARKS)
        used = np.sort(np.argsort(rank_in_class(targets, 0), kind="stable")[:limit])
        self.instances_ = instances[used]
        kernel = rbf_kernel(instances, self.instances_, gamma=self.gamma)
        among_used = kernel[used]
        for _ in range(MAX_ROUNDS):
            svr = SVR(kernel="precomputed", C=self.C).fit(among_used, targets[used])
            self.weights_ = np.bincount(svr.support_, svr.dual_coef_[0], len(used))
            self.intercept_ = svr.intercept_[0]
            ratios = split_instances(kernel @ self.weights_ + self.intercept_, sizes)
            targets = np.concatenate([label * project(r, least_sum(len(r))) for r, label in zip(ratios, y)])
        self.width_ = sizes.max()
        self.svm_ = SVC(kernel="linear").fit(self._sorted(ratios), y)
        self.cut_ = best_threshold(np.array([each.max() for each in ratios]), y)
        self.witness_rate_ = np.mean(np.concatenate(ratios)[np.repeat(y == 1, sizes)] > self.cut_)
        return self

    def ratios(self, X: Bags) -> list[np.ndarray]:
        """One array for each bag."""
        kernels = (rbf_kernel(bag, self.instances_, gamma=self.gamma) for bag in X)
        return [kernel @ self.weights_ + self.intercept_ for kernel in kernels]

    def _sorted(self, ratios: list[np.ndarray]) -> np.ndarray:
        padded = (np.pad(each.clip(min=0), (0, self.width_)) for each in ratios)
        return np.array([np.sort(each)[::-1][: self.width_] for each in padded])

    def decision_function(self, X: Bags) -> np.ndarray:
        return self.svm_.decision_function(self._sorted(self.ratios(X)))


class SVRSVM(Rival):
    """SVR-SVM: regress on each instance's likelihood ratio, then classify the bag's sorted ratios.

    This is a reconstruction. We guessed the loss (ε-insensitive, ε = 0.1), the RBF kernel, the ten rounds
    of alternation, the second SVM's C of 1, and the threshold for a witness: the one that best classifies the
    training bags by their highest ratio. Beyond about 4,500 instances, the regression sees a sample of them.
    The parameters and attributes are those of :class:`~milpaper.rivals.search.Rival`.
    """

    #: The keys of `grid`, and the values that the search tries.
    GRID = {"scaling": ("standardised",), "gamma": (2, 0.5, 1, 4), "C": (10, 1)}

    def _describer(self, setting: Setting, *, final: bool) -> BaseEstimator:
        return FunctionTransformer()

    def _classifier(self, setting: Setting, y: np.ndarray) -> BaseEstimator:
        return RatioRegression(setting["gamma"], setting["C"])

    @property
    def witness_rate_(self) -> float:
        """The fraction of the instances of positive training bags that are taken to be positive."""
        return float(self.classifier_.witness_rate_)

    def score_instances(self, X: BagsLike) -> list[np.ndarray]:
        """One array for each bag, above zero for an instance that is taken to be positive."""
        described = self._describe(X)
        return [ratios - self.classifier_.cut_ for ratios in self.classifier_.ratios(described)]
