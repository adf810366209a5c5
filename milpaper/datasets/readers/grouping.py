"""From a table with one row for each instance to bags. Every format ends here."""

import re
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import gen_batches

from milpaper.bags import Dataset
from milpaper.bags.arrays import Bags, split_instances
from milpaper.bags.labels import positive_class
from milpaper.bags.names import named, plain
from milpaper.bags.options import option
from milpaper.datasets.readers.cells import (
    NO_LABEL,
    as_labels,
    as_numbers,
    as_text,
    cell_problem,
    check_names,
    check_spelling,
    match_label,
    texts_of,
)
from milpaper.datasets.readers.layout import Layout
from milpaper.datasets.readers.options import Options
from milpaper.datasets.readers.people import find_group, read_groups
from milpaper.datasets.readers.tables import parse_frame


def group_rows(table: pd.DataFrame, layout: Layout, options: Options) -> Dataset:
    """Group the rows by bag id. Messages name a row by the table's index."""
    table, ids = with_ids(table, layout)
    about = bag_metadata(table, layout, options, ids)
    bag_of, bag_ids = pd.factorize(ids)
    order = np.argsort(bag_of, kind="stable")
    values, info = split_columns(table, layout, order, ids)
    check_total(ids[-1], values, int(order.argmax()), table.index[-1])
    if layout.label is not None and (about["y"] is not None or layout.names[layout.label] == "(label)"):
        info = info.drop(columns=layout.name(layout.label))
    bags = [named(bag, layout.feature_names) for bag in split_instances(values, np.bincount(bag_of))]
    return Dataset(bags, bag_ids=list(bag_ids), instance_info=info if info.shape[1] else None, **about)


def split_columns(
    table: pd.DataFrame, layout: Layout, order: np.ndarray, ids: np.ndarray | None = None
) -> tuple[np.ndarray, pd.DataFrame]:
    """The features, and the columns that are left out, with their rows in this order."""
    for position in layout.blank:
        check_blank(table[position])
    values = np.empty((len(order), len(layout.features)))
    for batch in gen_batches(len(layout.features), 32):  # one column at a time would miss the cache
        columns = [_feature(table[i], layout, ids) for i in layout.features[batch]]
        values[:, batch] = np.transpose(columns)[order]
    cells = {
        i: table[i].to_numpy() if table[i].dtype.kind == "f" else texts_of(table[i])
        for i in _left_out(layout)
    }
    return values, pd.DataFrame({layout.name(i): cells[i][order] for i in cells}, index=range(len(order)))


def _left_out(layout: Layout) -> list[int]:
    return sorted(set(layout.used) - {layout.bag, *layout.features, *layout.blank})


def _feature(column: pd.Series, layout: Layout, ids: np.ndarray | None) -> np.ndarray:
    numbers = as_numbers(column, layout.decimal)
    if not np.isfinite(numbers).all():
        row = np.isfinite(numbers).argmin()
        bag = "" if ids is None else f" (bag {ids[row]!r})"
        problem = cell_problem(as_text(column.iloc[row]), layout.decimal)
        raise ValueError(f"Row {column.index[row]}{bag}, {layout.describe(column.name)}, has {problem}")
    return numbers


def with_ids(table: pd.DataFrame, layout: Layout) -> tuple[pd.DataFrame, np.ndarray]:
    """The rows that are not blank, and the bag id of each."""
    ids = texts_of(table[layout.bag])
    if (ids == "").any():
        for row, cells in zip(table.index[ids == ""], table[ids == ""].to_numpy()):
            if any(map(as_text, cells)):
                raise ValueError(f"Row {row} has no bag id in {layout.describe(layout.bag)}.")
        return with_ids(table[ids != ""], layout)
    check_names(table[layout.bag], ids, layout.describe(layout.bag))
    if len(rows := table.index[ids == "#N/A"]):  # as a label or a group, that is a missing one
        raise ValueError(f"Row {rows[0]} has the spreadsheet error #N/A as its bag id. Fix its formula.")
    check_spelling(pd.unique(ids), lambda text: " ".join(text.split()), "bag ids", "their spaces")
    return table, ids


def bag_metadata(table: pd.DataFrame, layout: Layout, options: Options, ids: np.ndarray) -> dict[str, Any]:
    """Each bag's label, group and other columns, as fields of a `Dataset`."""
    find_group(table, layout, options, ids)
    bag_of, bag_ids = pd.factorize(ids)
    cells = pd.DataFrame({layout.name(i): texts_of(table[i]) for i in _left_out(layout)}, range(len(ids)))
    by_bag = cells.mask(cells.isin(NO_LABEL)).groupby(bag_of)
    is_single = by_bag.nunique() <= 1
    info = by_bag.first().where(is_single).loc[:, is_single.mean() > 0.9]  # a typo must not hide a column
    about = {"y": None, "bag_info": info.set_axis(bag_ids), "roles": layout.roles(options)}
    if options.skip_labels:
        return about
    if layout.label is not None and (labels := _labels(table[layout.label], layout)) is not None:
        of_bags = split_instances(labels[np.argsort(bag_of, kind="stable")], np.bincount(bag_of))
        about["y"] = _bag_labels(of_bags, list(bag_ids), options)
        about["instance_y"] = of_bags if options.instance_labels else None
    return about | {"groups": read_groups(table, layout, options, ids)}


def group_arrays(table: pd.DataFrame, ids: np.ndarray, y: np.ndarray | None, options: Options) -> Dataset:
    """`group_rows` for the formats that define their own bag ids and labels."""
    if len(ids) != len(table) or (y is not None and len(y) != len(table)):
        raise ValueError(f"There are {len(table)} instances, but not as many bag ids and labels.")
    frame = table.assign(**{"(bag)": ids, "(label)": y}).set_axis(table.index + 1)
    return group_rows(*parse_frame(frame, options._replace(bag="(bag)", label="(label)")), options)


def _labels(column: pd.Series, layout: Layout) -> np.ndarray | None:
    """The label of each row, or None if no row has one."""
    check_names(column, texts := texts_of(column), "among the labels")
    codes, spellings = pd.factorize(texts)
    missing = np.isin(spellings, NO_LABEL)[codes]
    if missing.all():
        return None
    if missing.any():
        raise ValueError(f"Row {column.index[missing][0]} has no label. Fill it in, or drop the bag.")
    labels = as_labels(list(spellings), layout.decimal)
    check_spelling(labels.astype(str), str.casefold, "labels", "letter case")
    return labels[codes]


def _bag_labels(by_bag: Bags, bag_ids: list[str], options: Options) -> np.ndarray:
    classes = np.unique(np.concatenate(by_bag))
    if options.instance_labels and len(classes) > 2:
        raise ValueError(f"Instance labels must have two classes, but there are {len(classes)}.")
    if options.instance_labels and len(classes) == 2:
        positive = positive_class(classes, match_label(options.pos_label, classes))
        return np.array([positive if positive in labels else labels[0] for labels in by_bag], classes.dtype)
    for bag_id, labels in zip(bag_ids, by_bag):
        if len(found := set(labels.tolist())) > 1:
            advice = f"If they belong to the instances, set {option('instance_labels', True)}."
            raise ValueError(f"Bag {bag_id!r} has conflicting labels: {sorted(found)}. {advice}")
    return np.array([labels[0] for labels in by_bag], classes.dtype)


def check_blank(column: pd.Series) -> None:
    if rows := [row for row, cell in column.dropna().items() if as_text(cell)]:
        ignore = option("ignore", int(column.name))
        advice = f"Remove them, name the column, or set {ignore} or {option('skip_rows')}."
        raise ValueError(f"Column {column.name} has values but no name, as in row {rows[0]}. {advice}")


def check_total(last_id: str, values: np.ndarray, place: int, row: int) -> None:
    """A spreadsheet's last row of sums, at this `place` among the values, would become a bag."""
    if re.fullmatch("(grand_)?total|sum", plain(last_id)) and np.allclose(
        2 * values[place], values.sum(axis=0)
    ):
        raise ValueError(f"Row {row} is the total of the rows above it. Delete it.")
