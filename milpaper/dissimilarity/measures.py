"""Bag dissimilarities (first paper, Section 3).

Each measure pools `nearest`, the squared Euclidean distance from every instance of one bag (axis 0) to
its nearest instance in the other. `real` is False for padding, which repeats a real instance.
"""

from typing import Any

import numpy as np

from milpaper.bags import check_bags, check_option
from milpaper.dissimilarity.tiles import pooled_distances

MAX_PAIRS = 250_000_000  # 2 GB for each direction


def minmin(nearest: np.ndarray, real: np.ndarray) -> np.ndarray:
    """The smallest nearest-instance distance (Section 3)."""
    return nearest.min(axis=0)


def meanmin(nearest: np.ndarray, real: np.ndarray) -> np.ndarray:
    """The mean nearest-instance distance (Section 3)."""
    return (nearest * real).sum(axis=0) / real.sum(axis=0)


def maxmin(nearest: np.ndarray, real: np.ndarray) -> np.ndarray:
    """The largest nearest-instance distance (Section 3)."""
    return nearest.max(axis=0)


MEASURES = {"minmin": minmin, "meanmin": meanmin, "maxmin": maxmin}


def bag_dissimilarities(A: Any, B: Any = None, *, measure: str = "meanmin") -> np.ndarray:
    """Return the matrix whose entry [i, j] is d(A[i] → B[j]).

    Results have a relative error below 1e-9. Equal bags, in any order of their instances, are at
    exactly zero and get exactly equal rows. Pairs that lie close together but far from the rest of the
    data are recomputed without the matrix product, which is several times slower.

    Parameters
    ----------
    A, B : lists of bags
        `B=None` compares `A` with itself. At most 250 million pairs are accepted.
    measure : {"meanmin", "minmin", "maxmin"}
        How to pool the squared distances from the instances of A[i] to their nearest in B[j].

    Examples
    --------
    >>> bag_dissimilarities([[[0.0], [4.0]], [[1.0]]])
    array([[0., 5.],
           [1., 0.]])
    """
    return both_directions(A, B, measure)[0]


def precompute_dissimilarities(A: Any, B: Any = None, *, measure: str = "meanmin") -> np.ndarray:
    """Return the input for ``measure="precomputed"``: [i, j] holds d(A[i] → B[j]) and d(B[j] → A[i]).

    Cross-validation and grid search cut the result along both axes, so the columns of each fold are
    its training bags alone. To predict new bags, pass ``precompute_dissimilarities(new, training)``.
    """
    return np.stack(both_directions(A, B, measure), axis=-1)


def both_directions(A: Any, B: Any, measure: str) -> tuple[np.ndarray, np.ndarray]:
    """Validate, then return d(A[i] → B[j]) and d(B[j] → A[i]), both indexed [i, j]."""
    check_option("measure", measure, MEASURES)
    A = check_bags(A)
    B = None if B is None else check_bags(B, n_features=A[0].shape[1])
    if len(A) * len(B or A) > MAX_PAIRS:
        raise ValueError(
            f"{len(A):,} bags by {len(B or A):,} prototypes is past the limit of {MAX_PAIRS:,} pairs. "
            "Set max_prototypes on the estimator, or pass fewer bags at a time."
        )
    return pooled_distances(A, B, MEASURES[measure])
