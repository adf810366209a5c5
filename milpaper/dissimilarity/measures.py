"""Bag dissimilarities (first paper, Section 3).

A measure pools `nearest`, the distance from each instance of one bag to its nearest instance in the other.
The paper's three also take a column for each of many pairs of bags.
"""

from collections.abc import Callable
from functools import partial
from typing import TypeAlias

import numpy as np
from scipy.sparse import issparse

from milpaper.bags.arrays import BagLike, Bags, BagsLike, as_sparse, constant_features, without_features
from milpaper.bags.checks import as_arrays, as_list
from milpaper.bags.names import BagList, columns_of
from milpaper.bags.options import check_option, option
from milpaper.dissimilarity._chunks import chunked_dissimilarities
from milpaper.dissimilarity._tiles import PaddedPooling, tiled_dissimilarities
from milpaper.dissimilarity.metrics import DIFFERENCES, Metric, instance_distances

Pooling: TypeAlias = Callable[[np.ndarray], float | np.ndarray]
Measure: TypeAlias = str | Pooling

MAX_PAIRS = 250_000_000  # 2 GB for each direction


def minmin(nearest: np.ndarray) -> np.ndarray:
    """The smallest nearest-instance distance (Section 3)."""
    return nearest.min(axis=0)


def meanmin(nearest: np.ndarray) -> np.ndarray:
    """The mean nearest-instance distance (Section 3)."""
    return nearest.mean(axis=0)


def maxmin(nearest: np.ndarray) -> np.ndarray:
    """The largest nearest-instance distance (Section 3)."""
    return nearest.max(axis=0)


# To add a measure, name a function from a 1-D array to a number here, such as "medianmin": np.median.
MEASURES: dict[str, Pooling] = {"minmin": minmin, "meanmin": meanmin, "maxmin": maxmin}
# The paper's three on the fast path, where `real` is False for padding that repeats a real instance.
PADDED: dict[Pooling, PaddedPooling] = {
    minmin: lambda nearest, real: minmin(nearest),
    meanmin: lambda nearest, real: (nearest * real).sum(axis=0) / real.sum(axis=0),
    maxmin: lambda nearest, real: maxmin(nearest),
}


def bag_dissimilarity(
    a: BagLike, b: BagLike, *, measure: Measure = "meanmin", metric: Metric = "sqeuclidean"
) -> float:
    """d(a → b): pool the distances from each instance of `a` to its nearest in `b` (Section 3).

    This is the definition. For many bags, :func:`bag_dissimilarities` gives the same far faster.

    Parameters
    ----------
    a : array or sparse matrix of shape (n_instances, n_features)
        The bag to measure from.
    b : array or sparse matrix of shape (n_other_instances, n_features)
        The bag to measure to.
    measure : {"meanmin", "minmin", "maxmin"} or callable
        The pooling function. A callable, such as ``np.median``, takes the 1-D array of nearest distances, in
        any order, and returns a number. It is called once for each pair of bags, which for small bags can
        take over a hundred times as long as a measure by name.
    metric : str or callable
        The distance between two instances: a name that scikit-learn's ``pairwise_distances`` knows, or a
        function of two instances. Sparse bags stay sparse, and take "sqeuclidean", "euclidean", "cosine",
        "manhattan" or a function of two sparse rows.

    Examples
    --------
    >>> bag_dissimilarity([[0.0], [4.0]], [[1.0]])
    5.0
    >>> bag_dissimilarity([[0.0], [4.0]], [[1.0]], measure="maxmin", metric="euclidean")
    3.0
    """
    a, b = as_arrays([a, b], ids=["a", "b"])
    pool = check_measure(measure)
    distances = instance_distances(a, b, metric)
    nearest = distances.min(axis=1)
    return float(pool(nearest))


def bag_dissimilarities(
    A: BagsLike, B: BagsLike | None = None, *, measure: Measure = "meanmin", metric: Metric = "sqeuclidean"
) -> np.ndarray:
    """Return the matrix whose entry [i, j] is the :func:`bag_dissimilarity` d(A[i] → B[j]).

    Equal bags, in any order of their instances, get exactly equal rows. They are at exactly zero, unless
    a measure or a metric says otherwise.

    The paper's three measures, with the default metric and dense bags, take a fast path with a relative
    error below 1e-9. Everything else is as fast as scikit-learn's distances, and as precise: between sparse
    instances, a squared Euclidean distance has an error of about 1e-15 times their squared norms.

    Parameters
    ----------
    A : list of bags
        The bags of the rows.
    B : list of bags, optional
        The bags of the columns, by default `A`. At most 250 million pairs are accepted.
    measure, metric : str or callable
        As in :func:`bag_dissimilarity`.

    Examples
    --------
    >>> bag_dissimilarities([[[0.0], [4.0]], [[1.0]]])
    array([[0., 5.],
           [1., 0.]])
    """
    pool = check_measure(measure)
    rows, columns = _check_pair(A, B)
    if _fits_tiles(rows, pool, metric):
        return tiled_dissimilarities(rows, columns, PADDED[pool])[0]
    return chunked_dissimilarities(rows, columns, partial(_pool_columns, pool), metric)


def precompute_dissimilarities(
    A: BagsLike, B: BagsLike | None = None, *, measure: Measure = "meanmin", metric: Metric = "sqeuclidean"
) -> np.ndarray:
    """Return the input for ``measure="precomputed"``: [i, j] holds d(A[i] → B[j]) and d(B[j] → A[i]).

    The arguments are those of :func:`bag_dissimilarities`.
    Cross-validation and grid search slice the result along both axes, so the columns of each fold are
    its training bags alone. To predict new bags, pass ``precompute_dissimilarities(new, training)``.
    ``CalibratedClassifierCV`` slices both axes only with ``ensemble=False``. As in the estimators, a feature
    that is constant in two or more training bags is not used, if the metric depends on differences alone.
    """
    if isinstance(A, BagList) and A.shared_groups() and (B is None or B is A):
        raise ValueError(
            "These bags have groups, which an array cannot keep, so a random split would inflate the score. "
            "Pass list(bags), and split with cv=StratifiedGroupKFold() and groups=data.groups."
        )
    rows, columns = _check_pair(A, B)
    if len(training := columns or rows) > 1 and metric in DIFFERENCES:
        unused = constant_features(training)
        rows, columns = without_features(rows, unused), columns and without_features(columns, unused)
    return np.stack(both_directions(rows, columns, measure, metric), axis=-1)


def both_directions(
    A: BagsLike, B: BagsLike | None, measure: Measure, metric: Metric = "sqeuclidean"
) -> tuple[np.ndarray, np.ndarray]:
    """Return d(A[i] → B[j]) and d(B[j] → A[i]), both indexed [i, j]."""
    pool = check_measure(measure)
    rows, columns = _check_pair(A, B)
    if _fits_tiles(rows, pool, metric):
        return tiled_dissimilarities(rows, columns, PADDED[pool])
    pool_columns = partial(_pool_columns, pool)
    forward = chunked_dissimilarities(rows, columns, pool_columns, metric)
    backward = forward if columns is None else chunked_dissimilarities(columns, rows, pool_columns, metric)
    return forward, backward.T


def check_measure(measure: Measure) -> Pooling:
    """The pooling function of a measure."""
    if callable(measure):
        return measure
    check_option("measure, unless a function,", measure, MEASURES)
    return MEASURES[measure]


def _check_pair(A: BagsLike, B: BagsLike | None) -> tuple[Bags, Bags | None]:
    rows = as_arrays(A)
    columns = rows if B is None else as_arrays(B, columns=columns_of(as_list(A)[0]))
    if rows[0].shape[1] != columns[0].shape[1]:
        raise ValueError(f"bag 0 has {columns[0].shape[1]} features, but {rows[0].shape[1]} were expected.")
    if len(rows) * len(columns) > MAX_PAIRS:
        raise ValueError(
            f"{len(rows):,} bags by {len(columns):,} prototypes is past the limit of {MAX_PAIRS:,} pairs. "
            f"Set {option('max_prototypes')}, or pass fewer bags at a time."
        )
    if issparse(rows[0]) != issparse(columns[0]):
        rows = as_sparse(rows)
        columns = as_sparse(columns)
    return rows, None if B is None else columns


def _fits_tiles(bags: Bags, pool: Pooling, metric: Metric) -> bool:
    return pool in PADDED and metric == "sqeuclidean" and not issparse(bags[0])


def _pool_columns(pool: Pooling, nearest: np.ndarray) -> np.ndarray:
    if pool in PADDED:
        return np.asarray(pool(nearest))
    return np.array([float(pool(column)) for column in nearest.T])
