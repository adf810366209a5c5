"""Instance classifiers, and their posteriors for instances that they did not train on."""

from typing import Self

import numpy as np
import pandas as pd
from scipy.spatial import KDTree
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.neighbors import NearestNeighbors
from sklearn.utils import gen_batches

from milpaper.bags.arrays import Bags, bag_sizes
from milpaper.bags.groups import Fold
from milpaper.bags.options import Seed
from milpaper.bags.threads import serial_blas

Folds = list[Fold]

NEIGHBOURS_IN_BATCH = 2_000_000  # k grows with the bags, so all queries at once could fill the memory
TREE_FEATURES = 15  # with more, a brute-force search is faster than a tree
LEAF_SIZE = 64


def default_k(sizes: np.ndarray) -> int:
    """The paper's k: half the mean bag size (Section 4)."""
    return max(round(sizes.mean() / 2), 1)


def looks_like_text(bags: Bags) -> bool:
    """Whether non-constant features are at their minimum 95% of the time, like word counts, scaled or not."""
    lowest = np.min([bag.min(axis=0) for bag in bags], axis=0)
    raised = np.sum([(bag > lowest).sum(axis=0) for bag in bags], axis=0)
    return bool(raised.sum() < 0.05 * bag_sizes(bags).sum() * np.count_nonzero(raised))


def find_neighbours(search: KDTree | NearestNeighbors, X: np.ndarray, k: int) -> np.ndarray:
    """The positions of the k nearest instances to each row of `X`."""
    # scikit-learn limits BLAS too, but searches that overlap in threads would never lift its limit.
    with serial_blas() as threads:
        if isinstance(search, KDTree):
            return search.query(X, k, workers=threads)[1].reshape(len(X), k)
        return search.kneighbors(X, k, return_distance=False)


class NeighbourVote(ClassifierMixin, BaseEstimator):
    """Eq. 8: P(+|x) is the fraction of x's k nearest instances that are from positive bags.

    k is at most one less than the number of training instances, so that each of those has k others.
    """

    def __init__(self, k: int) -> None:
        self.k = k

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        self.k_ = min(self.k, len(X) - 1)
        self.classes_ = np.array([0, 1])
        self.centre_ = X[0]  # far from the origin, a brute-force search would lose its precision
        X = X - self.centre_
        use_tree = X.shape[1] <= TREE_FEATURES
        # In a tree's order, neighbours lie close in memory, and a large search is several times faster.
        self.order_ = KDTree(X, LEAF_SIZE).indices if use_tree else np.arange(len(X))
        self.instances_ = X[self.order_]
        self.labels_ = y[self.order_]
        self.search_ = KDTree(self.instances_, LEAF_SIZE) if use_tree else NearestNeighbors().fit(X)
        return self

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        X = X - self.centre_
        votes = []
        for batch in self._batches(X):
            found = find_neighbours(self.search_, X[batch], self.k_)
            votes.append(self.labels_[found].mean(axis=1))
        positive = np.concatenate(votes)
        return np.column_stack([1 - positive, positive])

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self.predict_proba(X).argmax(axis=1)

    def leave_one_out(self) -> np.ndarray:
        """P(+|x) of each training instance, without its own vote."""
        votes = []
        for batch in self._batches(self.instances_):
            found = find_neighbours(self.search_, self.instances_[batch], self.k_ + 1)
            itself = found == np.arange(batch.start, batch.stop)[:, None]
            itself[:, -1] |= ~itself.any(axis=1)  # copies of an instance can crowd it out of its own list
            votes.append((self.labels_[found] * ~itself).sum(axis=1) / self.k_)
        return np.concatenate(votes)[np.argsort(self.order_)]

    def _batches(self, X: np.ndarray) -> list[slice]:
        return list(gen_batches(len(X), max(NEIGHBOURS_IN_BATCH // self.k_, 1)))


def held_out_folds(
    labels: np.ndarray, units: np.ndarray, name: str, n_folds: int, random_state: Seed
) -> Folds:
    """Stratified folds of the instances that keep each unit (a bag, or one instance) whole."""
    unit_of, _ = pd.factorize(units)
    _, first = np.unique(unit_of, return_index=True)
    fewest = np.bincount(labels[first]).min()
    if fewest < 2:
        raise ValueError(
            f"Holding out {name} needs at least 2 {name} of each class, but one class has only 1."
        )
    splitter = StratifiedKFold(min(n_folds, fewest), shuffle=True, random_state=random_state)
    held_out = [np.isin(unit_of, test) for _, test in splitter.split(first, labels[first])]
    return [(np.flatnonzero(~test), np.flatnonzero(test)) for test in held_out]


def fit_with_held_out(
    estimator: BaseEstimator, X: np.ndarray, labels: np.ndarray, folds: Folds
) -> tuple[BaseEstimator, np.ndarray]:
    """Return a fitted model that has `predict_proba`, and the held-out P(+|x) of each instance.

    A classifier without probabilities gets Platt scaling on each fold, and the folds' models are averaged.
    """
    if hasattr(estimator, "predict_proba"):
        posteriors = cross_val_predict(estimator, X, labels, cv=folds, method="predict_proba")[:, 1]
        return clone(estimator).fit(X, labels), posteriors
    model = CalibratedClassifierCV(estimator, cv=folds, ensemble=True).fit(X, labels)
    posteriors = np.empty(len(X))
    for member, (_, test) in zip(model.calibrated_classifiers_, folds):
        posteriors[test] = member.predict_proba(X[test])[:, 1]
    return model, posteriors
