"""What the catalogue, the readers and the generators all return."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from milpaper.bags.arrays import Bags, bag_sizes
from milpaper.bags.checks import check_bags
from milpaper.bags.names import Origin, columns_of, named, origin_of


@dataclass(eq=False, repr=False)
class Dataset:
    """Bags, with what is known about them.

    Attributes
    ----------
    bags : list of arrays of shape (n_instances, n_features)
        The bags, dense or all sparse, as :func:`check_bags` returns them, but float32 and float16 stay so.
        Dense ones remember their group, and any names of their features.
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
    """

    bags: Bags
    y: Any = None  # an array or None, which nearly every caller knows beforehand
    bag_ids: list[str] = field(default_factory=list)
    feature_names: list[str] = field(default_factory=list)
    instance_y: Bags | None = None
    groups: np.ndarray | None = None
    instance_info: pd.DataFrame | None = None

    def __post_init__(self) -> None:
        self.bag_ids = list(self.bag_ids) or [str(i) for i in range(len(self.bags))]
        columns = columns_of(next(iter(self.bags), None))
        origins = list(map(origin_of, self.bags))
        self.bags = check_bags(self.bags, ids=self.bag_ids, keep_float32=True)
        unnamed = [f"x{i}" for i in range(self.bags[0].shape[1])]
        self.feature_names = list(self.feature_names) or list(map(str, columns)) or unnamed
        if self.feature_names not in (unnamed, list(map(str, columns))):
            columns = list(self.feature_names)
        if self.groups is not None:
            origins = [
                own if own and own.group == group else Origin(group)
                for own, group in zip(origins, self.groups, strict=True)
            ]
        if (columns or any(origins)) and isinstance(self.bags[0], np.ndarray):
            self.bags = [named(bag, columns, origin) for bag, origin in zip(self.bags, origins)]

    def __repr__(self) -> str:
        return (
            f"Dataset({len(self.bags)} bags, {bag_sizes(self.bags).sum()} instances, "
            f"{len(self.feature_names)} features)"
        )
