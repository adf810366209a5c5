"""Helpers for lists of bags. A bag is a matrix with a row for each instance."""

from collections.abc import Collection, Iterable, Sequence
from itertools import pairwise
from math import ceil
from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array, issparse, vstack
from sklearn.utils import gen_batches

Bag: TypeAlias = np.ndarray | csr_array
Bags = list[Bag]
BagLike: TypeAlias = ArrayLike | csr_array
BagsLike: TypeAlias = Collection[BagLike]
T = TypeVar("T")


def bag_sizes(bags: Sequence[np.ndarray]) -> np.ndarray:
    """The number of instances in each bag."""
    return np.array([np.shape(bag)[0] for bag in bags])


def stack_instances(bags: Bags) -> Bag:
    """All instances in one matrix, which is sparse if the bags are."""
    return vstack(bags, format="csr") if issparse(bags[0]) else np.vstack(bags)


def split_instances(values: Any, sizes: Iterable[int]) -> Bags:
    """Split a value or a row for each instance, dense or sparse, into bags of these sizes."""
    return [values[start:stop] for start, stop in pairwise(np.cumsum([0, *sizes]))]


def take(bags: Sequence[T], indices: Iterable[int]) -> list[T]:
    """The bags at some positions."""
    return [bags[i] for i in indices]


def thinned(bag: Bag, limit: int) -> np.ndarray:
    """At most `limit` evenly spaced instances, as a plain array."""
    rows = bag[:: ceil(bag.shape[0] / limit)]
    return np.asarray(csr_array(rows).toarray() if issparse(rows) else rows)


def as_sparse(bags: Bags) -> Bags:
    """Checked bags, all as CSR arrays."""
    return [bag if issparse(bag) else csr_array(bag) for bag in bags]


def in_batches(bags: Bags, rows: int = 512) -> Bags:
    """All instances in order, in matrices of about `rows` or more. Only small bags are copied."""
    count = max(1, int(rows // bag_sizes(bags).mean()))
    return bags if count == 1 else [stack_instances(bags[span]) for span in gen_batches(len(bags), count)]


def mostly_zeros(bags: Bags) -> bool:
    """Whether 95% of the values are zero, as in word counts, in whichever form they are stored."""
    filled = sum(np.count_nonzero(bag if isinstance(bag, np.ndarray) else bag.data) for bag in bags)
    return filled < 0.05 * bag_sizes(bags).sum() * bags[0].shape[1]


def constant_features(bags: Bags) -> np.ndarray:
    """A mask of the features that have one value in all instances.

    In data that is nearly all zeros, an all-zero feature is just a rare word that has not occurred yet. It is
    not in the mask, because dropping such words would make new bags look less varied than training bags. A
    sparse feature that is nearly constant and far from zero raises an error.
    """
    if issparse(bags[0]):
        instances = csr_array(stack_instances(bags))
        first = instances.min(axis=0).toarray().ravel()
        spread = instances.max(axis=0).toarray().ravel() - first
        constant = spread == 0
        for feature in np.flatnonzero(~constant & (spread < 1e-6 * np.abs(first)))[:1]:
            raise ValueError(
                f"Feature {feature} lies so far from zero that sparse bags, which cannot be centred, would "
                "lose all their distances to rounding. Subtract its mean, or call .toarray() on each bag."
            )
    else:
        first = bags[0][0]
        constant = np.ones(len(first), dtype=bool)
        for bag in bags:
            constant[constant] = (bag[:, constant] == first[constant]).all(axis=0)
    return constant & (first != 0) if constant.any() and mostly_zeros(bags) else constant


def without_features(bags: Bags, unused: np.ndarray) -> Bags:
    """The bags with the masked features set to zero. Only a bag that changes is copied."""

    def cleared(bag: Bag) -> Bag:
        if isinstance(bag, np.ndarray):
            return np.where(unused, 0, bag) if bag[:, unused].any() else bag
        if (stored := unused[bag.indices]).any():
            bag = bag.copy()
            bag.data[stored] = 0
            bag.eliminate_zeros()
        return bag

    return list(map(cleared, bags)) if unused.any() else bags
