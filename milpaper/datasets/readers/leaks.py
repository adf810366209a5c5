"""Features that would give the answer away: counters, clocks, ids and copies of the label."""

import re
from warnings import warn

import numpy as np
import pandas as pd

from milpaper.bags.names import plain
from milpaper.datasets.readers.layout import GROUP_NAME, Layout
from milpaper.datasets.readers.sharing import first_of_each_bag, is_constant_in_bags, labels_agree

FEW_ROWS = 12  # in fewer, a pattern may well be chance, and no result can rest on it
FEW_BAGS = 6
FEW_VALUES = 5  # as many as a label of the instances may have
CLOCK_NAME = r"(.*[_.-])?(time|date|datetime|timestamp)([_.-].*)?"
EARLIEST_DATE = 30_000  # 1982 in a spreadsheet. Dates in seconds, or as 20230101, are larger still


def check_feature(
    column: np.ndarray, position: int, layout: Layout, bag_of: np.ndarray, class_of: np.ndarray | None
) -> None:
    """Refuse a column that seems to be no feature. `bag_of` goes by row, and `class_of` by bag."""
    if what := suspicion(column, plain(layout.names[position]), bag_of, class_of):
        message = (
            f"{layout.describe(position)} looks like {what}. If it is no feature, list it in `ignore`, or "
            f"set {'`label`' if what == 'the label' else '`group`'} to it. "
            "To keep it, list all features in `features`."
        )
        if len(column) >= FEW_ROWS:
            raise ValueError(message)
        warn(message, stacklevel=2)


def suspicion(column: np.ndarray, name: str, bag_of: np.ndarray, class_of: np.ndarray | None) -> str | None:
    """What whole numbers or times seem to be, if not a feature. Under four rows, anything is chance."""
    is_clock = re.fullmatch(CLOCK_NAME, name) or (
        column[0] > EARLIEST_DATE and np.ptp(column) < column[0] / 2
    )
    if len(column) < 4 or (column[0] % 1 and not is_clock) or _soon_ordinary(column[:300], bag_of[:300]):
        return None
    is_whole = (column == column.round()).all()
    if not (is_whole or is_clock):
        return None
    codes, values = pd.factorize(column)
    n_bags = bag_of.max() + 1
    is_of_bags = is_constant_in_bags(codes, bag_of).all()
    if is_of_bags and not is_whole:  # a salary has no order
        return "a clock" if len(values) > FEW_VALUES and (np.diff(column) >= 0).all() else None
    rising = len(column) > 5 and (np.diff(column) > 0).all()
    if rising or len(values) == len(column) == np.ptp(values) + 1:
        return "a clock" if is_clock else "a row index"
    if len(values) > 1 and class_of is not None and (codes == class_of[bag_of]).all():
        return "a copy of the label"
    if 2 < len(values) < len(column) and (codes == bag_of).all():
        return "a bag id"
    if 2 < len(values) < n_bags < len(column) and is_of_bags:
        of_bags = first_of_each_bag(codes, bag_of)
        if re.fullmatch(GROUP_NAME, name) or (class_of is not None and labels_agree(of_bags, class_of)):
            return "a group of bags"
    runs_on = len(values) > FEW_VALUES and not is_of_bags
    if runs_on and FEW_BAGS <= n_bags <= len(column) / 2 and _have_own_ranges(column, bag_of):
        return "a counter or a clock, since each bag has a range of its own"
    if not 2 <= len(values) <= FEW_VALUES or n_bags == len(column):
        return None
    if class_of is None:
        return "the label" if len(values) == 2 and is_of_bags else None
    holds_more = (np.bincount(bag_of, column != usual) > 0 for usual in values)
    return "a label of the instances" if any(_follows(each, class_of) for each in holds_more) else None


def _soon_ordinary(column: np.ndarray, bag_of: np.ndarray) -> bool:
    """Most features soon vary within a bag, repeat a value, and overlap between bags. That spares work."""
    repeats = FEW_VALUES < len(set(column)) < len(column)
    return repeats and not is_constant_in_bags(column, bag_of).all() and not _have_own_ranges(column, bag_of)


def _have_own_ranges(column: np.ndarray, bag_of: np.ndarray) -> bool:
    """Ranges may touch, as they do where a clock ticks more slowly than the rows come."""
    in_order = bag_of[np.lexsort([bag_of, column])]
    return np.count_nonzero(np.diff(in_order)) == bag_of.max()


def _follows(marked: np.ndarray, class_of: np.ndarray) -> bool:
    """Whether the marked bags are most of some classes, and hardly any of the others."""
    sizes, hits = np.bincount(class_of), np.bincount(class_of, marked)
    chosen, spared = hits > 0.8 * sizes, hits <= np.minimum(sizes, marked.sum()) / 20
    # Among many features, some follow a class of one or two bags by chance.
    third = max(1, len(class_of) // 3)
    are_many = sizes[chosen].sum() >= min(3, third) and sizes[spared].sum() >= min(10, third)
    return bool(are_many and len(sizes) <= max(2, len(class_of) / 5) and (chosen | spared).all())
