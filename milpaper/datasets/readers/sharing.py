"""The patients, animals or sites that several bags share, whether or not the user names their column."""

import re
from uuid import uuid4
from warnings import warn

import numpy as np
import pandas as pd

from milpaper.bags import Dataset
from milpaper.bags.names import Origin, columns_of, named, plain
from milpaper.datasets.readers.cells import NO_LABEL, texts_of
from milpaper.datasets.readers.diagnosis import check_names, check_spelling
from milpaper.datasets.readers.layout import GROUP_NAME, PERSON_NAME, Layout

LARGEST_SHARE = 1 / 8  # of the bags, in a group that no name reveals


def first_of_each_bag(column: np.ndarray, bag_of: np.ndarray) -> np.ndarray:
    return column[np.unique(bag_of, return_index=True)[1]]


def is_constant_in_bags(column: np.ndarray, bag_of: np.ndarray) -> np.ndarray:
    """Whether each row has the value of the first row of its bag."""
    return column == first_of_each_bag(column, bag_of)[bag_of]


def labels_agree(sets: np.ndarray, class_of: np.ndarray) -> bool:
    """Whether two bags of one set differ in their class under a quarter as often as any two bags."""

    def disagreements(sets: np.ndarray) -> float:
        counts = pd.Series(class_of).groupby([sets, class_of]).size()
        sizes = counts.groupby(level=0).sum()
        return (sizes - (counts**2).groupby(level=0).sum() / sizes).sum()

    by_chance = disagreements(np.zeros(len(sets))) * (len(sets) - len(set(sets))) / max(len(sets) - 1, 1)
    return by_chance >= 4 * (1 + disagreements(sets))


def _filled(column: pd.Series, bag_of: np.ndarray) -> pd.DataFrame:
    """Each pair of a bag and a value that occurs, however the value is spelt."""
    pairs = pd.DataFrame({"bag": bag_of, "value": texts_of(column)}).drop_duplicates()
    pairs = pairs[~pairs["value"].isin(NO_LABEL)]
    return pairs.assign(value=pairs["value"].map(plain)).drop_duplicates()


def check_bags_whole(table: pd.DataFrame, layout: Layout, ids: np.ndarray) -> None:
    """If each patient's slides count from 1, their ids would join the slides of many patients."""
    people = [i for i in layout.unclaimed if re.fullmatch(PERSON_NAME, plain(layout.names[i]))]
    for position in people if layout.group is None else [layout.group]:
        pairs = _filled(table[position], ids)
        split = pairs["bag"][pairs["bag"].duplicated()]
        if len(split) and (position == layout.group or pairs["value"].duplicated().any()):
            otherwise = ", or list that column in `ignore`" if layout.group is None else ""
            raise ValueError(
                f"Bag {split.iloc[0]!r} is in several groups of {layout.describe(position)}. Give each bag "
                f"an id that no other has{otherwise}."
            )


def read_groups(
    table: pd.DataFrame, layout: Layout, ids: np.ndarray, class_of: np.ndarray | None
) -> np.ndarray | None:
    """The group of each bag, as text. `ids` has one for each row, and `class_of` for each bag."""
    bag_of, bag_ids = pd.factorize(ids)
    position = _shared_column(table, layout, bag_of, class_of) if layout.group is None else layout.group
    if position is None:
        return None if class_of is None else _shared_starts(bag_ids, layout, class_of)
    column = table[position]
    check_names(column, groups := texts_of(column), "among the groups")
    if len(rows := column.index[np.isin(groups, NO_LABEL)]):
        raise ValueError(f"Row {rows[0]} has no group. Fill it in, or drop the bag.")
    check_spelling(groups, plain, "groups", "letter case or spaces")
    return first_of_each_bag(groups, bag_of)


def _shared_column(
    table: pd.DataFrame, layout: Layout, bag_of: np.ndarray, class_of: np.ndarray | None
) -> int | None:
    """The left-out column that several whole bags share. Of more, the one that contains the rest."""
    found = {i: _sets(table[i], plain(layout.names[i]), bag_of, class_of) for i in layout.unclaimed}
    shared = {position: sets for position, sets in found.items() if sets is not None}
    for position, sets in shared.items():
        if all(is_constant_in_bags(sets, other).all() for other in shared.values()):
            advice = "If that is wrong, set `group`, or list it in `ignore`."
            warn(f"Bags share {layout.describe(position)}, so it is their group. {advice}", stacklevel=2)
            return position
    if shared:
        names = " and ".join(map(layout.describe, shared))
        raise ValueError(f"Bags share {names}. Choose the one to hold out together with `group`.")
    return None


def _sets(column: pd.Series, name: str, bag_of: np.ndarray, class_of: np.ndarray | None) -> np.ndarray | None:
    """If a column's name or values make it a group, a number for each bag's value."""
    is_named = re.fullmatch(f"(.*[_.-])?id|{GROUP_NAME}", name)
    if not is_named and not is_constant_in_bags(pd.factorize(column.iloc[:300])[0], bag_of[:300]).all():
        return None  # most columns soon show that, which spares work
    pairs = _filled(column, bag_of)
    if not (pairs["bag"].is_unique and 1 < pairs["value"].nunique() < len(pairs)):
        return None
    sets = np.arange(bag_of.max() + 1) + len(pairs)  # a bag without a value is alone
    sets[pairs["bag"]] = pd.factorize(pairs["value"])[0]
    sets = pd.factorize(sets)[0]
    if not is_named:
        return sets if len(pairs) == len(sets) and _are_patients(sets, class_of) else None
    # diagnosis_id only repeats the label, but a site_id that does so is the worst of leaks.
    is_label = class_of is not None and (sets == class_of).all() and not re.fullmatch(GROUP_NAME, name)
    return None if is_label else sets


def _are_patients(sets: np.ndarray, class_of: np.ndarray | None) -> bool:
    """Whether small sets, of which each class has several, tell the class. A grade or a subtype is large."""
    if class_of is None or np.bincount(sets).max() > LARGEST_SHARE * len(sets):
        return False
    return pd.Series(sets).groupby(class_of).nunique().min() > 1 and labels_agree(sets, class_of)


def _shared_starts(bag_ids: np.ndarray, layout: Layout, class_of: np.ndarray) -> np.ndarray | None:
    """The patient in ids such as P07_2 or TCGA-A1-A0SB-01Z: the shortest start that predicts the class."""
    parts = [re.split(r"(?=[_/ -])", name) for name in bag_ids]
    for depth in range(1, max(map(len, parts))):
        starts = np.array(["".join(each[:depth]) for each in parts], dtype=object)
        if _are_patients(pd.factorize(starts)[0], class_of):
            warn(
                f"Bags whose ids start alike, such as with {starts[0]!r}, share their labels, so that start "
                f"is their group. If they are independent, set `group` to {layout.describe(layout.bag)}.",
                stacklevel=2,
            )
            return starts
    return None


def traced(data: Dataset) -> Dataset:
    """Mark the bags, so that a model notices when it is tested on the groups that it was trained on."""
    if data.groups is not None:
        file = uuid4().hex
        for i, (bag, group, number) in enumerate(zip(data.bags, data.groups, pd.factorize(data.groups)[0])):
            data.bags[i] = named(bag, columns_of(bag), Origin(group, (f"{file}-{number}", i)))
    return data
