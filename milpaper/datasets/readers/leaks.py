"""Columns that would give the answer away: ids among the features, and groups that nobody named."""

import re
from warnings import warn

import numpy as np
import pandas as pd

from milpaper.bags.names import plain
from milpaper.datasets.readers.cells import texts_of
from milpaper.datasets.readers.layout import GROUP_NAME, Layout

FEW_ROWS = 12  # in fewer, a pattern may well be chance, and no result can rest on it
FEW_BAGS = 6


def is_constant_in_bags(column: np.ndarray, bag_of: np.ndarray) -> np.ndarray:
    """Whether each row has the value of the first row of its bag."""
    return column == column[np.unique(bag_of, return_index=True)[1]][bag_of]


def check_feature(name: str, column: np.ndarray, bag_of: np.ndarray, class_of: np.ndarray | None) -> None:
    """Refuse a column of whole numbers that seems to be no feature."""
    if what := suspicion(column, bag_of, class_of):
        message = (
            f"{name} looks like {what}. If it is no feature, list it in `ignore`, or set "
            f"{'`label`' if what == 'the label' else '`group`'} to it. "
            "To keep it, list all features in `features`."
        )
        if len(column) >= FEW_ROWS:
            raise ValueError(message)
        warn(message, stacklevel=2)


def suspicion(column: np.ndarray, bag_of: np.ndarray, class_of: np.ndarray | None) -> str | None:
    """What a column of whole numbers seems to be, if not a feature. Under four rows, anything is chance."""
    if (
        column[0] % 1
        or len(column) < 4
        or _soon_ordinary(column[:300], bag_of[:300])
        or (column != column.round()).any()
    ):
        return None
    codes, values = pd.factorize(column)
    rising = len(column) > 5 and (np.diff(column) > 0).all()
    if rising or len(values) == len(column) == np.ptp(values) + 1:
        return "a row index"
    if len(values) > 1 and class_of is not None and (codes == class_of).all():
        return "a copy of the label"
    if 2 < len(values) < len(column) and (codes == bag_of).all():
        return "a bag id"
    if 2 < len(values) < bag_of.max() + 1 < len(column) and is_constant_in_bags(codes, bag_of).all():
        return "a group of bags"
    if FEW_BAGS <= bag_of.max() + 1 <= len(column) / 2 and _have_own_ranges(column, bag_of):
        return "a counter, since each bag has a range of its own"
    if len(values) != 2 or bag_of.max() + 1 == len(column):
        return None
    marked = np.isin(bag_of, bag_of[column == values.max()])  # the rows of bags that hold the higher value
    if class_of is None:
        return "the label" if (column[marked] == values.max()).all() else None
    same_class = class_of == class_of[marked][0]
    leaks = class_of.any() and same_class[marked].all() and marked[same_class].mean() > 0.8
    return "a label of the instances" if leaks else None


def _soon_ordinary(column: np.ndarray, bag_of: np.ndarray) -> bool:
    """Most features soon vary within a bag, repeat a value, and overlap between bags. That spares work."""
    repeats = 2 < len(set(column)) < len(column)
    return repeats and not is_constant_in_bags(column, bag_of).all() and not _have_own_ranges(column, bag_of)


def _have_own_ranges(column: np.ndarray, bag_of: np.ndarray) -> bool:
    order = np.argsort(column, kind="stable")
    next_bag = np.diff(bag_of[order]) != 0
    return next_bag.sum() == bag_of.max() and bool(np.diff(column[order])[next_bag].all())


def find_group(
    table: pd.DataFrame, layout: Layout, bag_of: np.ndarray, class_of: np.ndarray | None
) -> int | None:
    """The left-out column that several whole bags share. Of more, the one that contains the rest."""
    shared = {}
    for position in layout.unclaimed:
        codes, values = pd.factorize(texts_of(table[position]))
        # diagnosis_id only repeats the label, but a site_id that does so is the worst of leaks.
        is_label = class_of is not None and (codes == class_of).all()
        is_label = is_label and not re.match(GROUP_NAME, plain(layout.names[position]))
        if 1 < len(values) <= bag_of.max() and is_constant_in_bags(codes, bag_of).all() and not is_label:
            shared[position] = codes
    for position, codes in shared.items():
        if all(is_constant_in_bags(codes, other).all() for other in shared.values()):
            advice = "If that is wrong, set `group`, or list it in `ignore`."
            warn(f"Bags share {layout.describe(position)}, so it is their group. {advice}", stacklevel=2)
            return position
    if shared:
        names = " and ".join(map(layout.describe, shared))
        raise ValueError(f"Bags share {names}. Choose the one to hold out together with `group`.")
    return None
