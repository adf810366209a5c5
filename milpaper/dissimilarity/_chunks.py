"""The general path: any measure, any metric, dense or sparse bags, in bounded memory."""

from collections.abc import Callable
from itertools import chain, islice

import numpy as np

from milpaper.bags.arrays import Bags, bag_sizes, stack_instances
from milpaper.dissimilarity.metrics import Metric, distance_chunks, instance_keys

# From the nearest distances of one bag, with a column for each opposite bag, to a value for each column.
ColumnPooling = Callable[[np.ndarray], np.ndarray]


def chunked_dissimilarities(A: Bags, B: Bags | None, pool: ColumnPooling, metric: Metric) -> np.ndarray:
    """Return d(A[i] → B[j]). `B=None` means A."""
    rows, row_of = _distinct(A)
    columns, column_of = (rows, row_of) if B is None else _distinct(B)
    column_sizes = bag_sizes(columns)
    column_starts = np.cumsum(column_sizes) - column_sizes

    row_instances = stack_instances(rows)
    column_instances = row_instances if B is None else stack_instances(columns)
    chunks = distance_chunks(row_instances, column_instances, metric)
    nearest_in_chunks = (np.minimum.reduceat(chunk, column_starts, axis=1) for chunk in chunks)
    # A bag may span several chunks, so take its instances from one stream.
    nearest_of_instances = chain.from_iterable(nearest_in_chunks)
    matrix = np.empty((len(rows), len(columns)))
    for i, size in enumerate(bag_sizes(rows)):
        nearest = np.array(list(islice(nearest_of_instances, size)))
        matrix[i] = pool(nearest)
    return matrix[np.ix_(row_of, column_of)]


def _distinct(bags: Bags) -> tuple[Bags, np.ndarray]:
    """One of each set of equal bags, so that they get equal results, and each bag's index among those."""
    place: dict[tuple[bytes, ...], int] = {}
    keys = (tuple(sorted(instance_keys(bag))) for bag in bags)
    places = np.array([place.setdefault(key, len(place)) for key in keys])
    _, firsts = np.unique(places, return_index=True)
    return [bags[i] for i in firsts], places
