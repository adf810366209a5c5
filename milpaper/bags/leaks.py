"""Mistakes in training and testing that would give a score, and a wrong one."""

from collections.abc import Iterator
from itertools import combinations
from typing import TypeVar

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator

from milpaper.bags.arrays import BagsLike
from milpaper.bags.names import Origin, columns_of, named, origin_of, plain

FEW_BAGS = 12  # in fewer, a column may follow the labels by chance
T = TypeVar("T", bound=BagsLike)


def check_paired(X: BagsLike, y: ArrayLike | None = None, groups: ArrayLike | None = None) -> None:
    """Bags meet their labels and groups by position, so the indexes of Series must not say otherwise."""
    if isinstance(X, Iterator):
        raise ValueError("The bags can be read only once. Pass a list of them.")
    given = {"bags": X, "labels": y, "groups": groups}
    indexes = {name: each.index for name, each in given.items() if isinstance(each, pd.Series | pd.DataFrame)}
    # Whole numbers without a name are mere row numbers.
    keyed = {name: index for name, index in indexes.items() if index.name or index.dtype.kind != "i"}
    for (first, own), (second, other) in combinations(keyed.items(), 2):
        common = own[own.isin(other)]  # not all, in a fold of cross-validation
        if len(common) > len(own) / 2 and common.tolist() != other[other.isin(own)].tolist():
            raise ValueError(
                f"The {first} and the {second} have the same index in different orders. To pair them by "
                f"index, pass {second}.loc[{first}.index], and by position, {second}.to_numpy()."
            )


def check_columns(X: BagsLike, y: ArrayLike | None) -> None:
    """The DataFrames of ``table.groupby("bag")`` still hold the id and the label, which are no features."""
    if y is None or not isinstance(X, list | tuple | pd.Series) or not FEW_BAGS <= len(X) == np.size(y):
        return
    if not all(isinstance(bag, pd.DataFrame) and len(bag) and bag.columns.is_unique for bag in X):
        return
    firsts = pd.concat([bag.iloc[:1] for bag in X])
    classes = pd.factorize(np.ravel(y))[0]
    for name, column in firsts.items():
        is_label = 0 < classes.max() < len(classes) / 2 and (pd.factorize(column)[0] == classes).all()
        if (is_label or plain(name) in ("bag", "bag_id")) and all(bag[name].nunique() == 1 for bag in X):
            raise ValueError(
                f"The column {name!r} holds each bag's {'label' if is_label else 'id'}, which would give the "
                "answer away. Drop it, or let read_bags make the bags. To keep it, pass arrays."
            )


def remember_groups(estimator: BaseEstimator, bags: list) -> None:
    """Record which bags of which groups of a file the estimator trains on."""
    estimator._trained_on = set(_places(bags))


def check_unseen(estimator: BaseEstimator, bags: list) -> None:
    """Refuse the other bags of a training group, which is what a random split of one file gives."""
    known: set[tuple[str, int]] = getattr(estimator, "_trained_on", set())  # models of format 2 have none
    if {group for group, _ in set(_places(bags)) - known} & {group for group, _ in known}:
        raise ValueError(
            "Some of these bags share their group with a training bag, so they would score too well. "
            "Cross-validate with held_out_scores, or with GroupKFold and groups=data.groups. "
            "To score them all the same, pass np.asarray(bag) for each."
        )


def untraced(X: T) -> T | list:
    """The same bags, which :func:`check_unseen` lets pass."""
    if not any(_places(X)):
        return X
    return [
        named(np.asarray(bag), columns_of(bag), Origin(own.group)) if (own := origin_of(bag)) else bag
        for bag in X
    ]


def _places(bags: BagsLike) -> Iterator[tuple[str, int]]:
    return (origin.place for origin in map(origin_of, bags) if origin and origin.place)
