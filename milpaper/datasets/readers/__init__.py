"""Reading users' bags: detect the layout, parse the table, validate it, and check for leakage."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd

from milpaper.bags import Dataset
from milpaper.bags.labels import Label
from milpaper.bags.names import columns_of, plain
from milpaper.bags.options import check_count, check_option
from milpaper.datasets.readers.arff import read_arff
from milpaper.datasets.readers.folder import read_folder
from milpaper.datasets.readers.grouping import group_rows
from milpaper.datasets.readers.matlab import read_matlab
from milpaper.datasets.readers.mechanical import feature_leaks
from milpaper.datasets.readers.options import Column, Options
from milpaper.datasets.readers.sharing import group_leaks
from milpaper.datasets.readers.tables import check_file, naming, parse_table

READERS = {".arff": read_arff, ".mat": read_matlab}


def read_bags(
    path: str | PathLike | pd.DataFrame,
    *,
    labels: str | PathLike | pd.DataFrame | None = None,
    bag: Column | None = None,
    label: Column | None = None,
    file: Column | None = None,
    group: Column | None = None,
    group_pattern: str | None = None,
    independent: bool = False,
    ignore: Column | Sequence[Column] = (),
    features: Column | Sequence[Column] = (),
    keep: Column | Sequence[Column] = (),
    instance_labels: bool = False,
    pos_label: Label = None,
    skip_labels: bool = False,
    skip_missing: bool = False,
    sep: str | None = None,
    decimal: str | None = None,
    encoding: str = "utf-8",
    header: bool | None = None,
    skip_rows: int = 0,
    sheet: str | int | None = None,
) -> Dataset:
    """Read bags from a file, a DataFrame or a folder. Bags keep the order in which they first appear.

    A table has one row for each instance. A column is given by its name, in any letter case, or by its
    position from 0. A column that is named like an id is left out, with a warning, and one that is named like
    a patient or an animal becomes the group. If labelled bags seem to be related in some other way, or a
    feature looks like a counter or a label, one error lists each possible leak and how to resolve it.

    Parameters
    ----------
    path : path or DataFrame
        A .csv, .tsv, .txt, .data, .xlsx, .arff or .mat file. The last two name their own bags and labels.
        Or a folder with a file for each bag: .npy, .npz, .h5, or a table of its instances.
    labels : path or DataFrame, optional
        For a folder: a table with a row for each file to read, in the order in which the bags come back.
        Its column of ids may also be named "slide_id".
    bag : column, optional
        The bag ids, which are read as text. By default, the column named "bag" or "bag_id".
    label : column, optional
        By default, the column named "label", "bag_label", "class" or "target". Without one, `y` is None.
    file : column, optional
        For a folder in which several files make one bag: the column of `labels` that names them.
    group : column, optional
        The patient, site or photograph of each bag, for ``Dataset.groups``.
    group_pattern : str, optional
        A regular expression that finds the group in a bag's id, or in `group`. Parentheses mark the part.
    independent : bool
        Declare that the bags are independent, so that they have no groups.
    ignore : columns, optional
        The columns that are not features.
    features : columns, optional
        The only columns that are features.
    keep : columns, optional
        Columns that are features, whatever they look like. The others are still checked.
    instance_labels : bool
        The labels belong to the instances, and a bag is positive if one of its instances is.
    pos_label : label, optional
        The positive instance label. Needed unless the labels are 0/1, -1/1 or booleans.
    skip_labels : bool
        For prediction: read no labels or groups, allow those columns and `ignore` to be absent, and skip
        empty files.
    skip_missing : bool
        For a folder: leave out the rows whose file is absent or empty.
    sep, decimal : str, optional
        Needed only if the file is ambiguous.
    encoding : str, optional
        The file's encoding, such as "cp1252".
    header : bool, optional
        Whether the first row names the columns, if that is ambiguous.
    skip_rows : int
        The number of rows to skip above the table.
    sheet : str or int, optional
        The sheet of a workbook that has several: text is its name, and a number its position from 0.

    Examples
    --------
    >>> read_bags(pd.DataFrame({"bag": ["a", "b", "a"], "label": [1, 0, 1], "size": [0.5, 2.0, 1.5]}))
    Dataset(2 bags, 3 instances, 1 feature)
    """
    ignore, features, keep = (
        tuple(np.array(each, dtype=object, ndmin=1)) for each in (ignore, features, keep)
    )
    path, labels = (
        Path(each).expanduser() if isinstance(each, str | PathLike) else each for each in (path, labels)
    )
    options = Options(**locals())
    check_count("skip_rows", skip_rows, minimum=0)
    check_option("decimal", decimal or ".", (".", ","))
    if not instance_labels:
        options.refuse(["pos_label"], "the labels of bags, which come back as they are")
    if independent:
        options.refuse(["group", "group_pattern"], "independent bags")
    if isinstance(path, Path) and not path.exists():
        raise NoSuchFile(f"There is no file or folder {str(path)!r}.")
    if isinstance(path, Path) and path.is_dir():
        data = read_folder(path, options)
    else:
        options.refuse(["labels", "file", "skip_missing"], "a single table, only to a folder")
        with naming(path):
            if isinstance(path, Path) and (read := READERS.get(path.suffix.lower())):
                check_file(path, options)
                data = read(path, options)
            else:
                data = group_rows(*parse_table(path, options), options)
    if data.y is not None and isinstance(data.bags[0], np.ndarray):
        check_leaks(data, options)
    return data


class NoSuchFile(FileNotFoundError, ValueError):
    """A missing file. It is also a ValueError, like any other bad input."""


def check_leaks(data: Dataset, options: Options) -> None:
    """Raise one error that lists every way in which the labels could leak into a test score."""
    classes, names = pd.factorize(data.y)
    classes = classes * (len(names) <= 1 + len(classes) ** 0.5)  # any more labels are continuous
    kept = {plain(name) for name in [*options.keep, *options.features, *data.roles.get("keep", [])]}
    columns = (
        data.feature_names if columns_of(data.bags[0]) else data.roles.get("columns", data.feature_names)
    )
    leaks = list(feature_leaks(data, classes, columns, kept))
    if not (options.names_groups or options.independent):
        leaks += group_leaks(data, classes, columns, kept)
    if leaks:
        raise ValueError("\n- ".join(["Data leakage could make the result too good to be true.", *leaks]))
