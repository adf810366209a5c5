"""Features by name, so that the order of a table's columns cannot change a result."""

from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple
from unicodedata import normalize
from warnings import warn

import numpy as np

Columns = Sequence[Hashable]


class Origin(NamedTuple):
    """Where a bag comes from. `place` tells one file's groups and bags apart, without their names."""

    group: Hashable
    place: tuple[str, int] | None = None


class NamedBag(np.ndarray):
    """An array from a file, which remembers the names of its `columns`, and its `origin`.

    A copy keeps both, and so do some of its rows or columns, and arithmetic on each element. Other arrays
    that are made from it lose the names, which might not fit.
    """

    columns: Columns = ()
    origin: Origin | None = None

    def __array_finalize__(self, source: Any) -> None:
        self.origin = getattr(source, "origin", None)

    def __getitem__(self, key: Any) -> Any:
        part = np.asarray(self)[key]
        if np.ndim(part) != 2:
            return part
        if not isinstance(key, tuple):
            return named(part, self.columns, self.origin)
        fits = self.columns and len(key) == 2 and any(isinstance(each, slice) for each in key)
        kept = np.arange(len(self.columns))[key[1]].tolist() if fits else []
        return named(part, [self.columns[i] for i in kept], self.origin)

    def __array_wrap__(self, array: np.ndarray, context: Any = None, return_scalar: bool = False) -> Any:
        if array.ndim != 2:
            return array[()] if return_scalar else np.asarray(array)
        fits = context and context[0].signature is None and array.shape == self.shape
        return named(array, self.columns if fits else (), self.origin)

    def astype(self, *args: Any, **kwargs: Any) -> Any:
        return named(np.asarray(self).astype(*args, **kwargs), self.columns, self.origin)

    def copy(self, order: Any = "C") -> Any:
        return self.astype(self.dtype, order)

    def sort(self, *args: Any, **kwargs: Any) -> None:
        self.columns = ()  # np.sort sorts a copy
        super().sort(*args, **kwargs)

    def __deepcopy__(self, memo: Any) -> Any:
        return self.copy()

    def __reduce_ex__(self, protocol: Any) -> tuple:
        return named, (np.asarray(self), self.columns, self.origin)


def named(values: np.ndarray, columns: Columns, origin: Origin | None = None) -> np.ndarray:
    """The same values, uncopied, with names."""
    bag = values.view(NamedBag)
    bag.columns = columns
    bag.origin = origin
    return bag


def origin_of(bag: object) -> Origin | None:
    """That of a `NamedBag`. Other bags have none."""
    return bag.origin if isinstance(bag, NamedBag) else None


def columns_of(bag: object) -> list[Hashable]:
    """The names of a DataFrame's or a `NamedBag`'s columns. Other bags have none."""
    return list(getattr(bag, "columns", ()))


def plain(name: object) -> str:
    """A name without the differences that people do not mean: letter case and spaces."""
    return "_".join(normalize("NFC", str(name)).casefold().split())


def find_columns(found: Columns, wanted: Columns, where: str) -> list[int]:
    """The position in `found` of each wanted feature. Others are left out, with a warning."""
    loose = {plain(name): i for i, name in enumerate(found)}
    exact = {name: i for i, name in enumerate(found)}
    order: dict[int, Hashable] = {}
    for name in wanted:
        position = exact.get(name, loose.get(plain(name)))
        if position is None or position in order:
            raise ValueError(f"{where} lacks the feature {name!r}.")
        order[position] = name
    if extra := [name for i, name in enumerate(found) if i not in order]:
        warn(f"The training data lacks {', '.join(map(repr, extra))}, so it is not used.", stacklevel=2)
    return list(order)
