"""From a table with one row for each instance to bags. Every format ends here, and gets these checks."""

import warnings
from dataclasses import replace
from unicodedata import normalize

import numpy as np
import pandas as pd

from milpaper.bags import Bags, Dataset, check_labels
from milpaper.datasets.readers.cells import as_labels, as_numbers, as_text, decimal_mark, is_number
from milpaper.datasets.readers.columns import Columns
from milpaper.datasets.readers.options import Options, check_values, option


def group_rows(frame: pd.DataFrame, options: Options, named: bool = True) -> Dataset:
    """Group the rows by bag id. Messages name a row by the frame's index."""
    check_values(*frame.shape)
    frame = frame.dropna(how="all")
    if frame.empty:
        raise ValueError("The table has no rows of data.")
    columns = Columns(frame, options, named)
    ids = _filled_text(columns, columns.bag, "bag id")
    bag_of, bag_ids = pd.factorize(ids)
    order, cuts = np.argsort(bag_of, kind="stable"), np.cumsum(np.bincount(bag_of))[:-1]
    decimal = decimal_mark([frame.iloc[:, i] for i in columns.features], options.decimal)
    values = np.column_stack([_feature(columns, i, ids, decimal) for i in columns.features])
    names = [columns.names[i] for i in columns.features] if named else []
    data = Dataset(np.split(values[order], cuts), None, list(bag_ids), names)

    labels = None
    if columns.label is not None and not options.skip_labels and as_text(frame.iloc[:, columns.label]).any():
        labels = as_labels(_filled_text(columns, columns.label, "label"), decimal)
        by_bag = np.split(labels[order], cuts)
        if options.instance_labels:
            data.instance_y, data.y = by_bag, _any_positive(by_bag, options.pos_label)
        else:
            data.y = _one_label_each(by_bag, data.bag_ids)
    if not options.features:
        for position, column in zip(columns.features, values.T):
            if what := _suspicion(column, bag_of, labels):
                advice = f"If it is not one, set {option('label' if what == 'the label' else 'ignore')}."
                warnings.warn(
                    f"{columns.describe(position)} looks like {what}, but is used as a feature. {advice}",
                    stacklevel=2,
                )
    return data


def group_arrays(
    features: np.ndarray, ids: np.ndarray, labels: np.ndarray | None, names: list[str], options: Options
) -> Dataset:
    """`group_rows` for the formats that say themselves where the bags and labels are."""
    if len(ids) != len(features) or (labels is not None and len(labels) != len(features)):
        raise ValueError(f"There are {len(features)} instances, but not as many bag ids and labels.")
    frame = pd.DataFrame(features, index=range(1, len(features) + 1))
    frame.columns = names or [f"x{i}" for i in range(features.shape[1])]
    frame["(bag)"], frame["(label)"] = ids, labels
    return group_rows(frame, replace(options, bag="(bag)", label="(label)"))


def _filled_text(columns: Columns, position: int, what: str) -> pd.Series:
    # An accent can be stored in two ways, which must not split a bag or a class.
    text = as_text(columns.frame.iloc[:, position]).str.normalize("NFC")
    if (text == "").any():
        row = text.index[(text == "").argmax()]
        raise ValueError(f"Row {row} has no {what}: its cell in {columns.describe(position)} is empty.")
    return text


def _feature(columns: Columns, position: int, ids: pd.Series, decimal: str) -> np.ndarray:
    cells = columns.frame.iloc[:, position]
    numbers = as_numbers(cells, decimal)
    if np.isfinite(numbers).all():
        return numbers
    row = int(np.argmin(np.isfinite(numbers)))
    cell, where = as_text(cells.iloc[[row]]), f"Row {cells.index[row]} (bag {ids.iloc[row]!r})"
    if not cell.iloc[0]:
        fault = "an empty cell. Fill it in, or drop the row"
    elif is_number(cell).all() and np.isnan(numbers[row]):
        other = "," if decimal == "." else "."
        fault = f"{cell.iloc[0]!r}. If {other!r} is the decimal mark, set {option('decimal', other)}"
    else:
        fault = f"{cell.iloc[0]!r}, which is not a finite number. To drop the column, set {option('ignore')}"
    raise ValueError(f"{where}, {columns.describe(position)}, has {fault}.")


def _one_label_each(by_bag: Bags, bag_ids: list[str]) -> np.ndarray:
    for bag_id, labels in zip(bag_ids, by_bag):
        if (labels != labels[0]).any():
            raise ValueError(
                f"Bag {bag_id!r} has conflicting labels: {np.unique(labels).tolist()}. "
                f"If they belong to the instances, set {option('instance_labels', True)}."
            )
    return np.array([labels[0] for labels in by_bag])


def _any_positive(by_bag: Bags, pos_label: object) -> np.ndarray:
    classes = np.unique(np.concatenate(by_bag))
    if len(classes) > 2:
        raise ValueError(f"Instance labels must have two classes, but there are {len(classes)}.")
    if len(classes) == 1:
        return np.repeat(classes, len(by_bag))
    _, positive = check_labels(classes, 2, match_label(pos_label, classes))
    return np.where(
        [classes[positive][0] in labels for labels in by_bag], classes[positive], classes[~positive]
    )


def match_label(typed: object, labels: np.ndarray) -> object:
    """The label that a user typed as text, such as 2 for "2". Anything else comes back as it is."""
    return next(
        (label for label in np.unique(labels).tolist() if str(label) == normalize("NFC", str(typed))), typed
    )


def _suspicion(column: np.ndarray, bag_of: np.ndarray, labels: np.ndarray | None) -> str | None:
    """What a numeric column seems to be, if not a feature. Under four rows, anything is chance."""
    if len(column) < 4 or (column % 1).any():
        return None
    codes = pd.factorize(column)[0]
    if (np.diff(np.sort(column)) == 1).all():
        return "a row index"
    if labels is not None and codes.any() and (codes == pd.factorize(labels)[0]).all():
        return "a copy of the label"
    if bag_of.max() > 1 and bag_of.max() + 1 < len(column) and (codes == bag_of).all():
        return "a bag id"
    if labels is None and codes.max() == 1 and len(set(zip(bag_of, codes))) == bag_of.max() + 1 < len(column):
        return "the label"
    return None
