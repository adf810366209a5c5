"""What mi-SVM, MI-SVM and ALP-SVM share: an SVM on instances that is refitted as their labels change."""

from typing import ClassVar, Self

import numpy as np
from scipy import linalg, optimize, sparse
from sklearn.base import BaseEstimator
from sklearn.feature_selection import VarianceThreshold
from sklearn.utils.extmath import row_norms

from milpaper.bags.arrays import Bag, Bags, BagsLike, bag_sizes, split_instances, stack_instances
from milpaper.rivals.kernels import GAMMAS, LANDMARKS, RBFFeatures
from milpaper.rivals.scaling import SCALINGS, Instancewise
from milpaper.rivals.search import Grid, Margin, Rival, Setting, negative_weight

MAX_ROUNDS = 10  # of relabelling
TOLERANCE = 1e-4  # the solver stops when a step improves the objective by less than this fraction


def squared_hinge(margins: np.ndarray) -> np.ndarray:
    """The loss of an instance whose score, times its label of ±1, is `margins`."""
    return np.maximum(1 - margins, 0) ** 2


class WarmSVM:
    """A linear SVM with the squared hinge loss, in which an instance has a weight in each class.

    It solves ``LinearSVC``'s problem, but starts each fit from the last, which scikit-learn's SVMs cannot.
    `usual_weights` only speed it up: the nearer they are to each instance's total weight, the better.
    """

    def __init__(self, instances: Bag, usual_weights: np.ndarray, C: float) -> None:
        self.C = C
        ones = np.ones((instances.shape[0], 1), dtype=instances.dtype)
        self.penalised = np.append(np.ones(instances.shape[1]), 0)  # all but the intercept
        roots = np.sqrt(2 * C * usual_weights).astype(instances.dtype)[:, None]
        # The solver works in a basis in which the objective is about equally curved in all directions.
        if sparse.issparse(instances):
            self.rows = sparse.hstack([instances, ones], format="csr")
            curvature = row_norms((self.rows * roots).T, squared=True) + self.penalised
            self.basis = sparse.diags_array(curvature**-0.5, format="csr")
        else:
            self.rows = np.hstack([instances, ones])
            weighted = self.rows * roots
            curvature = weighted.T @ weighted + np.diag(self.penalised)
            curvature += 1e-6 * np.diag(curvature.diagonal())  # more than the rounding of that product
            inverse, _ = linalg.lapack.dtrtri(linalg.cholesky(curvature))
            self.basis = inverse.astype(instances.dtype)
        self.position = np.zeros(len(self.penalised))

    @property
    def coefficients(self) -> np.ndarray:
        """The weight of each feature, and last the intercept."""
        return self.basis @ self.position.astype(self.rows.dtype)

    def fit(self, as_positive: np.ndarray, as_negative: np.ndarray) -> np.ndarray:
        """Fit with these weights, and return the score of each instance."""
        kind = self.rows.dtype
        columns = self.rows.T
        back = self.basis.T

        def objective(position: np.ndarray) -> tuple[float, np.ndarray]:
            coefficients = self.basis @ position.astype(kind)
            scores = self.rows @ coefficients
            too_low = np.maximum(1 - scores, 0)
            too_high = np.maximum(1 + scores, 0)
            loss = as_positive @ too_low**2 + as_negative @ too_high**2
            slopes = 2 * self.C * (as_negative * too_high - as_positive * too_low)
            penalised = self.penalised * coefficients
            gradient = penalised + columns @ slopes.astype(kind)
            return penalised @ penalised / 2 + self.C * loss, (back @ gradient.astype(kind)).astype(float)

        options = {"ftol": TOLERANCE, "maxcor": 5}
        found = optimize.minimize(objective, self.position, jac=True, method="L-BFGS-B", options=options)
        self.position = found.x
        return self.rows @ self.coefficients


class BestInstance(Margin):
    """A linear score for instances. A bag gets the score of its best instance."""

    def __init__(self, C: float) -> None:
        self.C = C

    def _train(self, bags: Bags, y: np.ndarray) -> WarmSVM:
        raise NotImplementedError

    def fit(self, X: Bags, y: np.ndarray) -> Self:
        coefficients = self._train(X, y).coefficients.astype(float)
        self.coef_ = coefficients[:-1]
        self.intercept_ = coefficients[-1]
        return self

    def score_instances(self, X: Bags) -> list[np.ndarray]:
        """One array for each bag."""
        return split_instances(stack_instances(X) @ self.coef_ + self.intercept_, bag_sizes(X))

    def decision_function(self, X: Bags) -> np.ndarray:
        return np.array([scores.max() for scores in self.score_instances(X)])


def instance_weights(bags: Bags, y: np.ndarray) -> np.ndarray:
    """The weight of each instance's bag, so that the two classes of bags have equal weight."""
    return np.repeat(np.where(y == 1, 1, negative_weight(y)), bag_sizes(bags))


def witnesses(scores: np.ndarray, bags: Bags, y: np.ndarray) -> np.ndarray:
    """A mask over all instances, of the best in each positive bag. `scores` has a value for each instance."""
    sizes = bag_sizes(bags)
    starts = np.cumsum(sizes) - sizes
    is_best = np.zeros(len(scores), dtype=bool)
    for start, size in zip(starts[y == 1], sizes[y == 1]):
        is_best[start + scores[start : start + size].argmax()] = True
    return is_best


def best_threshold(scores: np.ndarray, y: np.ndarray) -> float:
    """The threshold that classifies the most scores correctly. Of several, the middle one."""
    thresholds = np.convolve(np.sort([*scores, scores.max() + 1]), [0.5, 0.5], "valid")
    errors = ((scores > thresholds[:, None]) != y).sum(axis=1)
    best = thresholds[errors == errors.min()]
    return best[len(best) // 2]


class InstanceSVM(Rival):
    """A :class:`BestInstance` classifier with an RBF kernel, or a linear one if the bags look like text.

    A few hundred landmarks cannot span sparse text, on which a linear kernel is the usual choice anyway.
    The narrowest kernel is left out, since it would leave gaps between the landmarks.
    """

    #: The keys of `grid`, and the values that the search tries.
    GRID: ClassVar[Grid] = {"scaling": SCALINGS, "gamma": GAMMAS[:-1], "C": (10, 1, 100)}
    SEARCH_LANDMARKS = 200

    def _whole_grid(self) -> Grid:
        grid = super()._whole_grid()
        return {**grid, "gamma": [np.nan]} if self.sparse_ else grid

    def _describer(self, setting: Setting, *, final: bool) -> BaseEstimator:
        if self.sparse_:
            return Instancewise(VarianceThreshold())  # most words never occur, and would only cost time
        n_landmarks = LANDMARKS if final else self.SEARCH_LANDMARKS
        return RBFFeatures(setting["gamma"], n_landmarks, self.random_state)

    def score_instances(self, X: BagsLike) -> list[np.ndarray]:
        """One array for each bag, above zero for an instance that is taken to be positive."""
        described = self._describe(X)
        return self.classifier_.score_instances(described)
