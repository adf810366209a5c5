"""Ridge regression, with the score that each row would get if it, or its group, were left out."""

from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from milpaper.bags.base import GroupAware
from milpaper.bags.groups import check_groups
from milpaper.bags.labels import check_classes
from milpaper.bags.options import check_option

PENALTIES = tuple(np.logspace(-1, 6, 15))


def leave_groups_out(
    basis: np.ndarray, shrinkage: np.ndarray, targets: np.ndarray, groups: np.ndarray
) -> np.ndarray:
    """Each row's score from ridge regressions that never saw its group: (rows, targets, penalties).

    Nothing is refitted. H = basis · diag(a row of `shrinkage`) · basisᵀ turns targets into fitted values.
    A left-out group's errors are its ordinary errors, times the inverse of its own block of I - H. That block
    is solved within the span of the group's rows, so the time is linear in their number.
    """
    errors = np.stack([targets - basis @ (each[:, None] * (basis.T @ targets)) for each in shrinkage])
    order = np.argsort(groups, kind="stable")
    sizes = np.bincount(groups)[groups[order]]
    for size in np.unique(sizes):
        rows = order[sizes == size].reshape(-1, size)  # groups of one size are solved together
        span, reduced = np.linalg.qr(basis[rows]) if size > basis.shape[1] else (np.eye(size), basis[rows])
        for each, error in zip(shrinkage, errors):
            block = (root := reduced * np.sqrt(each)) @ root.mT
            error[rows] += span @ np.linalg.solve(
                np.eye(block.shape[1]) - block, block @ (span.mT @ error[rows])
            )
    return np.moveaxis(targets - errors, 0, -1)


def fit_ridges(
    X: np.ndarray, members: np.ndarray, groups: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A ridge regression on ±1 for each column of `members`, with the penalty of least left-out error.

    Returns the weights (a row for each column), the intercepts, and each row's score when its group is left
    out. `groups` are numbers from zero.
    """
    targets = np.where(members, 1.0, -1.0)
    centred = X - (mean := X.mean(axis=0, dtype=float))
    is_wide = len(X) < X.shape[1]
    squares, vectors = np.linalg.eigh(centred @ centred.T if is_wide else centred.T @ centred)
    is_real = squares > 1e-12 * squares.max(initial=0)
    squares, vectors = squares[is_real], vectors[:, is_real]
    inverses = 1 / (squares + np.array(PENALTIES)[:, None])
    # The first direction is the intercept's, which is not shrunk.
    basis = np.c_[np.full(len(X), len(X) ** -0.5), vectors if is_wide else centred @ (vectors / squares**0.5)]
    scores = leave_groups_out(basis, np.c_[np.ones(len(PENALTIES)), squares * inverses], targets, groups)
    chosen = ((scores - targets[..., None]) ** 2).mean(axis=0).argmin(axis=1)
    coef = (targets.T @ basis[:, 1:] * inverses[chosen]) @ basis[:, 1:].T @ centred
    # Leaving a group out moves the intercept away from its labels, which on noise would rank it backwards.
    sums = pd.DataFrame(targets - targets.mean(axis=0)).groupby(groups).transform("sum").to_numpy()
    left_out = scores[:, np.arange(len(chosen)), chosen] + sums / (len(X) - np.bincount(groups)[groups, None])
    return coef, targets.mean(axis=0) - coef @ mean, left_out


class LeftOutRidge(ClassifierMixin, GroupAware):
    """A ridge classifier on a plain matrix. Its penalty is the best when a row, or a group, is left out.

    With ``class_weight="balanced"``, each class's score is taken relative to that class's prior.
    """

    def __init__(self, class_weight: str | None = None) -> None:
        self.class_weight = class_weight

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Fit a ridge for each class against the rest, or one for two classes."""
        rows = validate_data(self, X)
        labels = check_classes(y, len(rows))
        check_classification_targets(labels.tolist())
        self.classes_ = np.unique(labels)
        members = labels[:, None] == (self.classes_[1:] if len(self.classes_) == 2 else self.classes_)
        numbers = np.arange(len(rows)) if groups is None else check_groups(groups, len(rows))
        self.coef_, self.intercept_, _ = fit_ridges(rows, members, numbers)
        if self.class_weight is not None:
            check_option("class_weight", self.class_weight, ["balanced"])
            shares = members.mean(axis=0)
            self.coef_ = self.coef_ / shares[:, None]
            self.intercept_ = (self.intercept_ - (2 * shares - 1)) / shares
        return self

    def decision_function(self, X: ArrayLike) -> np.ndarray:
        """Above zero for ``classes_[1]``, or a column for each of three or more classes."""
        check_is_fitted(self)
        # Unlike a matrix product, this rounds equal rows alike, so equal bags tie.
        scores = np.einsum("ij,kj->ik", validate_data(self, X, reset=False), self.coef_) + self.intercept_
        return scores[:, 0] if len(self.classes_) == 2 else scores

    def predict(self, X: ArrayLike) -> np.ndarray:
        """The label with the highest score."""
        scores = self.decision_function(X)
        return self.classes_[(scores > 0).astype(int) if scores.ndim == 1 else scores.argmax(axis=1)]
