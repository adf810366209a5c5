"""Bags that carry their feature names and group, and a list that rejects splits that divide a group."""

from collections import Counter
from collections.abc import Hashable, Sequence
from copy import copy
from typing import Any
from unicodedata import normalize
from warnings import warn

import numpy as np

Columns = Sequence[Hashable]
GROUP = "milpaper_group"  # in `attrs`, where pandas keeps such facts too


class NamedBag(np.ndarray):
    """An array that remembers its `columns`, and in `attrs` its group.

    A copy keeps both, and so do some of its rows or columns, and arithmetic on each element. Other arrays
    that are made from it lose the names, which might not fit.
    """

    columns: Columns = ()

    def __array_finalize__(self, source: Any) -> None:
        self.attrs = {GROUP: group_of(source)}

    def __getitem__(self, key: Any) -> Any:
        part = np.asarray(self)[key]
        if np.ndim(part) != 2:
            return part
        if not isinstance(key, tuple):
            return named(part, self.columns, group_of(self))
        fits = self.columns and len(key) == 2 and any(isinstance(each, slice) for each in key)
        kept = np.arange(len(self.columns))[key[1]].tolist() if fits else []
        return named(part, [self.columns[i] for i in kept], group_of(self))

    def __array_wrap__(self, array: np.ndarray, context: Any = None, return_scalar: bool = False) -> Any:
        if array.ndim != 2:
            return array[()] if return_scalar else np.asarray(array)
        fits = context and context[0].signature is None and array.shape == self.shape
        return named(np.asarray(array), self.columns if fits else (), group_of(self))

    def astype(self, *args: Any, **kwargs: Any) -> Any:
        return named(np.asarray(self).astype(*args, **kwargs), self.columns, group_of(self))

    def copy(self, order: Any = "C") -> Any:
        return self.astype(self.dtype, order)

    def sort(self, *args: Any, **kwargs: Any) -> None:
        self.columns = ()  # np.sort sorts a copy
        super().sort(*args, **kwargs)

    def __deepcopy__(self, memo: Any) -> Any:
        return self.copy()

    def __reduce_ex__(self, protocol: Any) -> tuple:
        return named, (np.asarray(self), self.columns, group_of(self))


def named(bag: Any, columns: Columns, group: Hashable = None) -> Any:
    """The same array, DataFrame or sparse matrix with a group. Only an array takes the names."""
    if not columns and group is None and group_of(bag) is None:
        return bag
    if isinstance(bag, np.ndarray):
        bag = bag.view(NamedBag)
        bag.columns = columns
    else:
        bag = copy(bag)
    bag.attrs = {GROUP: group}
    return bag


def group_of(bag: object) -> Hashable:
    """The patient, site or photograph that a bag comes from, or None."""
    return getattr(bag, "attrs", {}).get(GROUP)


def columns_of(bag: object) -> list[Hashable]:
    """The names of a DataFrame's or a `NamedBag`'s columns. Other bags have none."""
    return list(getattr(bag, "columns", ()))


class BagList(list):
    """A list of bags that takes an array of positions, unless that divides a group.

    A single position or a slice is always allowed. The list has a `shape`, so scikit-learn indexes it as a
    whole, and a wrong split fails before any fit.
    """

    @property
    def shape(self) -> tuple[int]:
        return (len(self),)

    def __getitem__(self, key: Any) -> Any:
        key = key[0] if isinstance(key, tuple) and key[1:] == (...,) else key
        if isinstance(key, slice):
            return BagList(super().__getitem__(key))
        if np.ndim(key) == 0 or isinstance(key, tuple):
            return super().__getitem__(key)
        positions = np.arange(len(self))[key].tolist()
        shared = self.shared_groups()
        for group, count in Counter(group_of(self[i]) for i in set(positions)).items():
            if count < shared[group]:
                raise ValueError(
                    f"This split divides the group {str(group)!r}, which would inflate the test score. Use "
                    "held_out_scores, or cv=StratifiedGroupKFold() with groups=data.groups. To divide "
                    "groups on purpose, pass list(bags)."
                )
        return BagList(self[i] for i in positions)

    def __add__(self, other: list) -> "BagList":
        return BagList([*self, *other])

    def copy(self) -> "BagList":
        return self[:]

    def shared_groups(self) -> Counter:
        """The size of each group with several bags. A group that contains all the bags does not count."""
        sizes = Counter(map(group_of, self))
        return Counter({group: n for group, n in sizes.items() if group is not None and 1 < n < len(self)})


def plain(name: object) -> str:
    """A name with its letter case, spaces and accents normalised."""
    return "_".join(normalize("NFC", str(name)).casefold().split())


def find_columns(found: Columns, wanted: Columns, where: str) -> list[int]:
    """The position in `found` of each wanted feature. Others are left out, with a warning."""
    loose = {plain(name): i for i, name in enumerate(found)}
    exact = {name: i for i, name in enumerate(found)}
    order: dict[int, Hashable] = {}
    for name in wanted:
        position = exact.get(name, loose.get(plain(name)))
        if position is None or position in order:
            hint = "" if set(found) & set(wanted) else f" It has {found[0]!r}. Is it from another encoder?"
            raise ValueError(f"{where} lacks the feature {name!r}.{hint}")
        order[position] = name
    if extra := [name for i, name in enumerate(found) if i not in order]:
        warn(f"The training data lacks {', '.join(map(repr, extra))}, so it is not used.", stacklevel=2)
    return list(order)
