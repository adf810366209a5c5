"""The training bags that every bag is compared with, and the distances that all experts share."""

from typing import Literal, NamedTuple, TypeAlias

import numpy as np
import pandas as pd
from scipy.sparse import csr_array, issparse
from sklearn.utils.extmath import row_norms, safe_sparse_dot

from milpaper.bags.arrays import Bag, Bags, bag_sizes, stack_instances
from milpaper.bags.options import check_count
from milpaper.multiview.views import View

Limit: TypeAlias = int | Literal["auto"] | None

BUDGET = 5400  # instances in all prototypes together. With MAX_PROTOTYPES, it makes the time linear
MAX_PROTOTYPES = 300
FEWEST_INSTANCES = 48
TILE = 1_000_000  # distances held at once


class Distances(NamedTuple):
    """One bag in one view, and its squared distances from the prototypes."""

    to_prototypes: np.ndarray  # from each of its instances, to the nearest in each prototype
    means: np.ndarray  # the same, to all in each prototype, on average
    from_instances: np.ndarray  # from each instance of the prototypes, to its nearest in the bag


class Prototypes:
    """Some bags, as one view sees them."""

    def __init__(self, bags: Bags, view: View) -> None:
        self.bags = bags
        self.view = view
        instances = view(stack_instances(bags))
        self.sizes = bag_sizes(bags)
        self.starts = np.cumsum(self.sizes) - self.sizes
        self.norms = row_norms(instances, squared=True)
        columns = -2 * instances.T
        self.columns = csr_array(columns) if issparse(columns) else np.ascontiguousarray(columns)

    def __reduce__(self) -> str | tuple:
        """The views share one list of bags, so a pickle holds each row once. Format 3 has no such list."""
        return (Prototypes, (self.bags, self.view)) if hasattr(self, "bags") else super().__reduce__()

    def distances(self, instances: Bag, positions: np.ndarray | None = None) -> np.ndarray:
        """From instances that are already in the view to those of the prototypes, or to some of them."""
        columns = self.columns if positions is None else self.columns[:, positions]
        tile = safe_sparse_dot(instances, columns, dense_output=True)
        tile += self.norms if positions is None else self.norms[positions]
        tile += row_norms(instances, squared=True)[:, None]
        return tile

    def measure(self, instances: Bag) -> Distances:
        """Compare a bag that is already in the view with the prototypes, a tile at a time."""
        nearest, sums = np.empty((2, instances.shape[0], len(self.sizes)), instances.dtype)
        from_instances = np.full(len(self.norms), np.inf, instances.dtype)
        height = 1 + TILE // len(self.norms)
        for start in range(0, instances.shape[0], height):
            tile = self.distances(instances[rows := slice(start, start + height)])
            nearest[rows] = np.minimum.reduceat(tile, self.starts, axis=1)
            sums[rows] = np.add.reduceat(tile, self.starts, axis=1)
            np.minimum(from_instances, tile.min(axis=0), out=from_instances)
        return Distances(nearest.clip(min=0), sums.clip(min=0) / self.sizes, from_instances.clip(min=0))


def choose_prototypes(
    sizes: np.ndarray, y: np.ndarray, max_prototypes: Limit, max_instances: Limit, rng: np.random.RandomState
) -> tuple[np.ndarray, int]:
    """The prototypes' positions, and how many instances each may keep. The classes take turns."""
    for name, limit in {"max_prototypes": max_prototypes, "max_instances": max_instances}.items():
        if limit not in ("auto", None):
            check_count(name, limit)
    fewest = 10 * (y.max() + 1)
    shuffled = rng.permutation(len(y))
    turns = pd.Series(shuffled).groupby(y[shuffled]).cumcount()
    order = shuffled[np.argsort(turns.to_numpy(), kind="stable")]
    order = order[: max(MAX_PROTOTYPES, fewest) if max_prototypes == "auto" else max_prototypes]
    if max_instances == "auto":
        max_instances = max(FEWEST_INSTANCES, BUDGET // len(order)) if sizes[order].sum() > BUDGET else None
    count = max_instances or sizes.max()
    if max_prototypes == "auto":
        order = order[: max(np.sum(sizes[order].clip(max=count).cumsum() <= BUDGET), fewest)]
    return order, count
