"""Detecting features that could leak the label: counters, clocks and copies of the label."""

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.special import comb
from scipy.stats import f_oneway

from milpaper.bags import Dataset
from milpaper.bags.arrays import bag_sizes
from milpaper.bags.names import plain
from milpaper.bags.options import option

FEW_VALUES = 5  # as a label or a grade has
MIN_RISES = 12  # fewer can occur by chance
MIN_RANGES = 6
MANY_FEATURES = 20
COORDINATE = r"(.*[_.-])?([xy]|row|col|column)([_.-](px|pos|coord))?"


def feature_leaks(data: Dataset, classes: np.ndarray, names: list[str], kept: set[str]) -> Iterator[str]:
    """A message for each such feature that is not `kept`."""
    bags = list(map(np.asarray, data.bags))
    bag_of = np.repeat(np.arange(len(bags)), bag_sizes(bags))
    starts = np.flatnonzero(np.diff(bag_of, prepend=-1))
    n_values = max(FEW_VALUES, classes.max() + 1)
    groups = range(len(bags)) if data.groups is None else data.groups
    once = ~pd.MultiIndex.from_arrays([groups, classes]).duplicated()  # count each patient once
    found, coordinates, marks = {}, {}, []
    is_embedding = np.count_nonzero(bags[0][0] % 1) > MANY_FEATURES
    are_named = [is_embedding and bool(re.fullmatch(COORDINATE, plain(name))) for name in names]
    doubtful = np.flatnonzero(~_clearly_ordinary(bags, n_values) | are_named)
    for i, column in zip(doubtful, np.hstack([bag[:, doubtful].T for bag in bags], dtype=float)):
        if are_named[i] and not (column % 1).any():
            coordinates[names[i]] = "a coordinate. If left out, it is still saved with instance scores"
        if len(values := pd.unique(column)) <= n_values:
            equal = values[:, None] == column
            tests = np.vstack([equal, ~equal]) if len(values) > 2 else equal
            marks += [(names[i], each) for each in np.logical_or.reduceat(tests, starts, axis=1)]
        elif _has_own_ranges(column, starts):
            found[names[i]] = "a counter or a clock: each bag has a range of its own"
        elif _is_clock(column, bag_of) and _differs_by_class(
            (np.bincount(bag_of, column) / np.bincount(bag_of))[once], classes[once]
        ):
            found[names[i]] = "a counter or a clock: it is monotonic, and its mean predicts the class"
    for name, is_marked in marks:
        follows = (np.bincount(classes, is_marked) % np.bincount(classes) == 0).all()
        if follows and len(marks) / comb(len(bags), is_marked.sum()) < 0.05:  # matches expected by chance
            found[name] = "a label: one of its values separates the classes exactly"
    for name, what in (found | coordinates if len(coordinates) > 1 else found).items():
        if plain(name) not in kept:
            advice = f"Leave it out with {option('ignore', name)}, or use it with {option('keep', name)}."
            yield f"Column {name!r} looks like {what}. {advice}"


def _clearly_ordinary(bags: list[np.ndarray], n_values: int) -> np.ndarray:
    """A mask of the features whose first values already rule out every check, which saves time."""
    heads = [bag[:30].astype(float) for bag in bags[:60]]
    falls = sum(np.count_nonzero(np.diff(head, axis=0) < 0, axis=0) for head in heads)
    rises = sum(np.count_nonzero(np.diff(head, axis=0) > 0, axis=0) for head in heads)
    distinct = 1 + np.count_nonzero(np.diff(np.sort(np.vstack(heads), axis=0), axis=0), axis=0)
    widths = sum(np.ptp(head, axis=0) for head in heads)
    overlap = widths > 1.01 * np.ptp(np.vstack(heads), axis=0)
    return (distinct > n_values) & (4 * np.minimum(falls, rises) > falls + rises) & overlap


def _has_own_ranges(column: np.ndarray, starts: np.ndarray) -> bool:
    """Ranges may touch, as they do where a clock ticks more slowly than the rows come."""
    low, high = np.minimum.reduceat(column, starts), np.maximum.reduceat(column, starts)
    order = np.lexsort([high, low])
    return bool(np.sum(low < high) >= MIN_RANGES and (low[order[1:]] >= high[order[:-1]]).all())


def _is_clock(column: np.ndarray, bag_of: np.ndarray) -> bool:
    """Whether it runs one way down the file, or rises in each bag from one start or at one pace.

    Instances that are only sorted by a measurement start anywhere, and rise unevenly.
    """
    steps = np.diff(column)
    if _rises(steps) or _rises(-steps):
        return True
    if not _rises(within := steps[np.diff(bag_of) == 0]):
        return False
    firsts = column[np.diff(bag_of, prepend=-1) > 0]
    return 4 * firsts.std() < within.sum() / len(firsts) or 2 * within.std() < within.mean()


def _rises(steps: np.ndarray) -> bool:
    """A real clock may jump back now and then."""
    return bool(np.sum(steps > 0) >= np.maximum(MIN_RISES, 20 * np.sum(steps < 0)))


def _differs_by_class(levels: np.ndarray, classes: np.ndarray) -> bool:
    """Whether the classes differ in their level, by an analysis of variance."""
    of_classes = [levels[classes == each] for each in range(classes.max() + 1)]
    return len(of_classes) > 1 and np.ptp(levels) > 0 and f_oneway(*of_classes).pvalue < 0.001
