"""The fast path: squared Euclidean distances between dense bags, one cache-sized tile at a time.

Bags of nearly one size are padded into a block, so that one matrix product serves many pairs of bags,
in both directions, and every minimum runs over long stretches of memory.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256
from math import ceil

import numpy as np
from scipy.spatial.distance import cdist

from milpaper.bags.arrays import Bags, bag_sizes
from milpaper.bags.threads import in_threads

# Takes nearest distances (instances first) and a mask of the instances that are not padding.
PaddedPooling = Callable[[np.ndarray, np.ndarray], np.ndarray]
Distances = Callable[[np.ndarray, np.ndarray], np.ndarray]
BothWays = tuple[np.ndarray, np.ndarray]

# In instances: a tile holds 2 MB of distances.
TILE_ROWS = 2048
TILE_COLUMNS = 128
MAX_BAGS_IN_BLOCK = TILE_COLUMNS
LARGE_BAG = 512  # such a bag is a block of its own, and so is never multiplied by itself
MIN_FILL = 0.8  # a bag joins a block if it has at least this fraction of the block's size
# The matrix product has an error of about 1e-15 times the squared norms. A result below this fraction of
# them may have a relative error above 1e-9, so it is recomputed from differences.
SUSPECT = 1e-5


@dataclass
class Block:
    """Bags padded to one size by repeating an instance, which changes no minimum."""

    bags: Bags
    positions: slice
    centre: np.ndarray

    def padded(self) -> np.ndarray:
        """The instances, with shape (size, bags, features)."""
        sizes = bag_sizes(self.bags)
        starts = np.cumsum(sizes) - sizes
        within_bag = np.minimum(np.arange(sizes.max())[:, None], sizes - 1)
        return np.concatenate(self.bags)[starts + within_bag]

    @cached_property
    def real(self) -> np.ndarray:
        sizes = bag_sizes(self.bags)
        return (np.arange(sizes.max())[:, None] < sizes)[:, :, None]

    @cached_property
    def left(self) -> np.ndarray:
        """Rows [x, |x|², 1]. Times the rows [-2y, 1, |y|²] of `right`, they give |x - y|²."""
        instances = self.padded()
        rows = np.ones((*instances.shape[:2], instances.shape[2] + 2))
        centred = np.subtract(instances, self.centre, out=rows[..., :-2])
        rows[..., -2] = np.einsum("ijk,ijk->ij", centred, centred)
        return rows

    @cached_property
    def right(self) -> np.ndarray:
        rows = -2 * self.left
        rows[..., -2] = 1
        rows[..., -1] = self.left[..., -2]
        return rows

    @cached_property
    def largest_norms(self) -> np.ndarray:
        return self.left[..., -2].max(axis=0)

    def subset(self, chosen: np.ndarray) -> "Block":
        return Block([self.bags[i] for i in chosen], self.positions, self.centre)


def tiled_dissimilarities(A: Bags, B: Bags | None, pool: PaddedPooling) -> BothWays:
    """Return d(A[i] → B[j]) and d(B[j] → A[i]), both indexed [i, j]. `B=None` means A, at half the cost."""
    rows, row_of = _distinct(A)
    columns, column_of = (rows, row_of) if B is None else _distinct(B)
    # A value from the data keeps whole numbers whole, and so their distances exact.
    centre = np.sort([bag[0] for bag in columns], axis=0)[len(columns) // 2]
    row_blocks = list(_blocks(rows, centre))
    column_blocks = row_blocks if B is None else list(_blocks(columns, centre))
    forward = np.empty((len(rows), len(columns)))
    backward = forward.T if B is None else np.empty_like(forward)

    def fill(index: int) -> None:
        a = row_blocks[index]
        scratch = np.empty(TILE_ROWS * TILE_COLUMNS)
        for b in column_blocks[index:] if B is None else column_blocks:
            where = a.positions, b.positions
            forward[where], backward[where] = _block_pair(a, b, pool, scratch)

    in_threads(fill, range(len(row_blocks)))
    forward = forward.take(row_of, axis=0).take(column_of, axis=1)
    if B is None:
        return forward, forward.T
    return forward, backward.take(row_of, axis=0).take(column_of, axis=1)


def _distinct(bags: Bags) -> tuple[Bags, np.ndarray]:
    """The distinct bags, largest first, and each bag's place among them.

    Rounding depends on a bag's place in a tile. Computing equal bags once keeps their results equal.
    """
    distinct = {}
    keys = []
    for bag in bags:
        values = np.add(bag, 0.0, order="C")  # a copy, in which -0.0 is 0.0
        instances_as_bytes = values.view(f"V{values[0].nbytes}")
        instances_as_bytes.sort(axis=0)
        key = (-len(values), sha256(values.data).digest())
        keys.append(key)
        distinct[key] = values
    place = {key: i for i, key in enumerate(sorted(distinct))}
    return [distinct[key] for key in place], np.array([place[key] for key in keys])


def _blocks(bags: Bags, centre: np.ndarray) -> Iterator[Block]:
    start = 0
    while start < len(bags):
        size = len(bags[start])
        count = 1 if size >= LARGE_BAG else min(TILE_ROWS // size, MAX_BAGS_IN_BLOCK)
        candidates = bags[start : start + count]
        members = [bag for bag in candidates if len(bag) >= MIN_FILL * size]
        yield Block(members, slice(start, start + len(members)), centre)
        start += len(members)


def _block_pair(a: Block, b: Block, pool: PaddedPooling, scratch: np.ndarray) -> BothWays:
    def product(x: np.ndarray, y: np.ndarray) -> np.ndarray:
        tile = scratch[: len(x) * len(y)].reshape(len(x), len(y))
        return np.matmul(x, y.T, out=tile)

    def differences(x: np.ndarray, y: np.ndarray) -> np.ndarray:
        return cdist(x, y, "sqeuclidean")

    if a is b and len(a.bags) == 1:
        return np.zeros((1, 1)), np.zeros((1, 1))
    from_a, from_b = _nearest(a.left, b.right, product)
    forward = pool(from_a, a.real)
    backward = pool(from_b, b.real).T
    norms = a.largest_norms[:, None] + b.largest_norms
    suspect = np.minimum(forward, backward) < SUSPECT * norms
    if a is b:
        for matrix in (forward, backward, suspect):
            np.fill_diagonal(matrix, 0)
    if suspect.any():
        rows = np.flatnonzero(suspect.any(axis=1))
        columns = np.flatnonzero(suspect.any(axis=0))
        a = a.subset(rows)
        b = b.subset(columns)
        from_a, from_b = _nearest(a.padded(), b.padded(), differences)
        where = np.ix_(rows, columns)
        forward[where] = pool(from_a, a.real)
        backward[where] = pool(from_b, b.real).T
    return forward, backward


def _nearest(a: np.ndarray, b: np.ndarray, distances: Distances) -> BothWays:
    """From each instance to its nearest in each opposite bag: (size, own bags, opposite bags), twice."""
    size_a, bags_a, width = a.shape
    size_b, bags_b, _ = b.shape
    from_a = np.empty((size_a, bags_a, bags_b))
    from_b = np.full((bags_b, size_b, bags_a), np.inf)
    for rows in _spans(size_a, TILE_ROWS // bags_a):
        x = a[rows].reshape(-1, width)
        smallest = None
        for columns in _spans(size_b, TILE_COLUMNS // bags_b):
            y = b[columns].reshape(-1, width)
            tile = distances(x, y).reshape(len(x) // bags_a, bags_a, -1, bags_b)
            np.minimum(from_b[:, columns], tile.min(axis=0).T, out=from_b[:, columns])
            # NumPy is slow at a minimum over an inner axis, so that is taken once, after all tiles.
            smallest = tile.copy() if smallest is None else np.minimum(smallest, tile, out=smallest)
        from_a[rows] = _min_by_halves(np.asarray(smallest))
    return from_a, from_b.transpose(1, 0, 2)


def _min_by_halves(values: np.ndarray) -> np.ndarray:
    """`values.min(axis=2)`, which would loop over the last axis, however short that is."""
    while values.shape[2] > 1:
        half = ceil(values.shape[2] / 2)
        values = np.minimum(values[:, :, :half], values[:, :, -half:])
    return values[:, :, 0]


def _spans(size: int, limit: int) -> list[slice]:
    """Slices of one length that cover `size`. The last may overlap, which changes no minimum."""
    length = ceil(size / ceil(size / max(limit, 1)))
    return [slice(min(start, size - length), start + length) for start in range(0, size, length)]
