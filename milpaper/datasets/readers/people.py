"""Finding each bag's group, from the user's options or from a column named like a patient or an animal."""

import re
from warnings import warn

import numpy as np
import pandas as pd

from milpaper.bags.names import plain
from milpaper.bags.options import option
from milpaper.datasets.readers.cells import NO_LABEL, check_names, check_spelling, texts_of
from milpaper.datasets.readers.layout import Layout
from milpaper.datasets.readers.options import Options
from milpaper.datasets.readers.sharing import part_of


def find_group(table: pd.DataFrame, layout: Layout, options: Options, ids: np.ndarray) -> None:
    """Remove patient columns from the features. The coarsest one that bags share becomes the group."""
    sizes = {}
    for i in layout.people if layout.group is None else [layout.group, *layout.people]:
        texts = pd.Series(texts_of(table[i])).mask(lambda cells: cells.isin(NO_LABEL))
        pairs = pd.DataFrame({"bag": ids, "person": texts}).dropna().drop_duplicates()
        pairs = pairs.assign(person=pairs["person"].map(plain)).drop_duplicates()
        split, count = pairs["bag"][pairs["bag"].duplicated()], pairs["person"].nunique()
        if i in layout.features and (len(split) or count == 1):
            continue  # such as the count of the word "patient"
        layout.features = [each for each in layout.features if each != i]
        # If each patient's slides count from 1, their ids would join the slides of many patients.
        if len(split) and (i == layout.group or count < len(pairs)):
            otherwise = "" if i == layout.group else f", or set {option('ignore', layout.names[i])}"
            raise ValueError(
                f"Bag {split.iloc[0]!r} is in several groups of {layout.describe(i)}. Give each bag an id "
                f"that no other has{otherwise}."
            )
        if not len(split) and 1 < count < len(pairs):
            sizes[i] = count
    if sizes and not (options.names_groups or options.independent or options.skip_labels):
        layout.group = min(sizes, key=sizes.__getitem__)
        advice = f"If that is wrong, set {option('group')} or {option('independent', True)}."
        warn(
            f"Bags share {layout.describe(layout.group)}, so it is their group. {advice}",
            stacklevel=2,
        )


def read_groups(table: pd.DataFrame, layout: Layout, options: Options, ids: np.ndarray) -> np.ndarray | None:
    """The group of each bag, as text. `ids` has one for each row."""
    firsts = ~pd.Index(ids).duplicated()
    groups = ids
    if layout.group is None and options.group is not None:
        raise ValueError(
            f"The column {options.group!r} must have one value in each bag, for {option('group')}."
        )
    if layout.group is None and options.group_pattern is None:
        return None
    if layout.group is not None:
        check_names(table[layout.group], groups := texts_of(table[layout.group]), "among the groups")
        if len(rows := table.index[np.isin(groups, NO_LABEL)]):
            raise ValueError(f"Row {rows[0]} has no group. Fill it in, or drop the bag.")
        check_spelling(groups, plain, "groups", "letter case or spaces")
    return matched(groups[firsts], options.group_pattern)


def matched(names: np.ndarray, pattern: str | None) -> np.ndarray:
    """The part of each name that a `group_pattern` finds, or without one the whole name."""
    try:
        parts = [part_of(name, "(?s).+" if pattern is None else pattern) for name in names]
    except re.error as error:
        raise ValueError(f"{option('group_pattern', pattern)} is not a valid regex: {error}.") from error
    if missed := [name for name, part in zip(names, parts) if not part]:
        raise ValueError(f"{option('group_pattern', pattern)} finds nothing in {missed[0]!r}.")
    return np.array(parts, dtype=object)
