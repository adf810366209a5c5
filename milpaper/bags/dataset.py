"""The container that the catalogue, the readers and the simulations return."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from milpaper.bags.arrays import Bags, bag_sizes
from milpaper.bags.checks import check_bags
from milpaper.bags.names import BagList, columns_of, group_of, named
from milpaper.bags.options import counted


@dataclass(eq=False, repr=False)
class Dataset:
    """Bags, with their labels and metadata.

    Attributes
    ----------
    bags : list of arrays of shape (n_instances, n_features)
        The bags, dense or all sparse, as :func:`check_bags` returns them, but float32 and float16 are kept.
        Each carries its group and any feature names, and the list rejects a split that divides a group.
    y : array of shape (n_bags,) or None
        The label of each bag, if known.
    bag_ids : list of str
        The name of each bag, by default "0", "1", ...
    feature_names : list of str
        The name of each feature, by default "x0", "x1", ...
    instance_y : list of arrays or None
        The labels of each bag's instances, if known.
    groups : array of shape (n_bags,) or None
        The patient, site or photograph that each bag comes from, if several bags share one.
    instance_info : DataFrame or None
        A row for each instance, bag after bag: its coordinates, or the columns that were left out.
    bag_info : DataFrame or None
        A row for each bag, as text: the columns of its table that have one value in each bag.
    skipped : list of str
        The ids of the bags that were left out, because their files are absent or empty.
    roles : dict
        The options of :func:`read_bags` that would find the same columns in another table.
    """

    bags: Bags
    y: Any = None  # an array or None, which nearly every caller knows beforehand
    bag_ids: list[str] = field(default_factory=list)
    feature_names: list[str] = field(default_factory=list)
    instance_y: Bags | None = None
    groups: np.ndarray | None = None
    instance_info: pd.DataFrame | None = None
    bag_info: pd.DataFrame | None = None
    skipped: list[str] = field(default_factory=list)
    roles: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.bag_ids = list(self.bag_ids) or [str(i) for i in range(len(self.bags))]
        bags = check_bags(self.bags, ids=self.bag_ids, keep_float32=True)
        columns = columns_of(bags[0])
        unnamed = [f"x{i}" for i in range(bags[0].shape[1])]
        self.feature_names = list(self.feature_names) or list(map(str, columns)) or unnamed
        if self.feature_names not in (unnamed, list(map(str, columns))):
            columns = list(self.feature_names)
        if self.groups is None and all(group_of(bag) is not None for bag in bags):
            self.groups = np.fromiter(map(group_of, bags), dtype=object)
        groups = map(group_of, bags) if self.groups is None else self.groups
        self.bags = BagList(named(bag, columns, group) for bag, group in zip(bags, groups, strict=True))

    def __repr__(self) -> str:
        return (
            f"Dataset({counted(len(self.bags), 'bag')}, {counted(bag_sizes(self.bags).sum(), 'instance')}, "
            f"{counted(len(self.feature_names), 'feature')})"
        )
