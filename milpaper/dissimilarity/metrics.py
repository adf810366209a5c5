"""Distances between instances, from scikit-learn. The first paper's is the squared Euclidean one."""

from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import TypeAlias

import numpy as np
from scipy.sparse import issparse
from sklearn.metrics.pairwise import PAIRWISE_BOOLEAN_FUNCTIONS, distance_metrics, pairwise_distances_chunked

from milpaper.bags.arrays import Bag

Metric: TypeAlias = str | Callable[[Bag, Bag], float]

CHUNK_MEGABYTES = 100
EUCLIDEAN = ("euclidean", "l2", "nan_euclidean")
# These depend on the differences of features alone, so a constant feature changes no distance.
DIFFERENCES = (*EUCLIDEAN, "sqeuclidean", "manhattan", "cityblock", "l1", "chebyshev", "minkowski", "hamming")
# Rounding can leave these a little above zero for equal instances.
INEXACT = (*EUCLIDEAN, "sqeuclidean", "cosine", "correlation")


def check_metric(metric: Metric) -> None:
    """Reject a metric that needs more than two instances. scikit-learn rejects unknown names."""
    if metric in ("seuclidean", "mahalanobis", "precomputed"):
        raise ValueError(
            f"metric={metric!r} needs more than two instances. Scale the features first, as BagScaler does, "
            "or pass a function of two instances."
        )


def instance_distances(a: Bag, b: Bag, metric: Metric) -> np.ndarray:
    """The matrix of distances from each instance of `a` to each instance of `b`."""
    return np.vstack(list(distance_chunks(a, b, metric)))


def distance_chunks(a: Bag, b: Bag, metric: Metric) -> Iterator[np.ndarray]:
    """:func:`instance_distances`, some rows at a time."""
    check_metric(metric)
    a_numbers, b_numbers = _number_instances(a, b)
    if metric in PAIRWISE_BOOLEAN_FUNCTIONS and not issparse(a):
        a, b = _as_bits(a), _as_bits(b)

    def finish(distances: np.ndarray, start: int) -> np.ndarray:
        if metric in INEXACT:
            equal = a_numbers[start : start + len(distances), None] == b_numbers
            distances[equal] = 0
        if not np.isfinite(distances.max()):
            raise ValueError(f"metric={metric!r} gives a NaN or an infinite distance for some instances.")
        return distances

    # Given one object twice, scikit-learn takes any metric to be symmetric, with a diagonal of zeros.
    other = b.copy() if b is a and metric not in INEXACT else b
    settings = _settings(metric, sparse=issparse(a)) | {"working_memory": CHUNK_MEGABYTES}
    return pairwise_distances_chunked(a, other, reduce_func=finish, **settings)


def _as_bits(bag: np.ndarray) -> np.ndarray:
    """Turn floats back into booleans. Other values stay, so that scikit-learn warns about them."""
    bits = bag.astype(bool)
    return bits if (bits == bag).all() else bag


def _number_instances(a: Bag, b: Bag) -> tuple[np.ndarray, np.ndarray]:
    """An instance of `a` and an instance of `b` get the same number if they are equal."""
    numbers: dict[bytes, int] = {}
    in_a = [numbers.setdefault(key, len(numbers)) for key in instance_keys(a)]
    in_b = in_a if b is a else [numbers.get(key, -1) for key in instance_keys(b)]
    return np.array(in_a, dtype=np.int32), np.array(in_b, dtype=np.int32)


def _settings(metric: Metric, *, sparse: bool) -> dict[str, object]:
    """The arguments that make scikit-learn compute `metric`."""
    if not sparse and metric in EUCLIDEAN:
        # This one takes differences. A matrix product loses its precision far from the origin.
        return {"metric": "minkowski", "p": 2}
    if sparse and metric == "sqeuclidean":
        return {"metric": "euclidean", "squared": True}
    if sparse and isinstance(metric, str) and metric not in distance_metrics():
        raise ValueError(
            "For sparse bags, metric must be 'sqeuclidean', 'euclidean', 'cosine', 'manhattan' or a "
            f"function; got {metric!r}."
        )
    return {"metric": metric}


def instance_keys(bag: Bag) -> list[bytes]:
    """A key for each instance of a checked bag. Equal instances have equal keys."""
    if isinstance(bag, np.ndarray):
        return [instance.tobytes() for instance in bag + 0.0]  # -0.0 becomes 0.0
    entries = np.column_stack([bag.indices, bag.data])
    stored = entries.tobytes()
    entry_size = 2 * entries.itemsize
    return [stored[start * entry_size : stop * entry_size] for start, stop in pairwise(bag.indptr.tolist())]
