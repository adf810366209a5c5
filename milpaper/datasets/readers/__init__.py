"""Reading the bags of users, in three stages: decide the layout, parse the table, diagnose it."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path

import pandas as pd

from milpaper.bags import Dataset
from milpaper.bags.base import check_count, check_option
from milpaper.bags.labels import Label
from milpaper.datasets.readers.arff import read_arff
from milpaper.datasets.readers.folder import read_folder
from milpaper.datasets.readers.grouping import group_rows
from milpaper.datasets.readers.matlab import read_matlab
from milpaper.datasets.readers.options import Column, Options
from milpaper.datasets.readers.sharing import traced
from milpaper.datasets.readers.tables import check_file, naming, parse_table

READERS = {".arff": read_arff, ".mat": read_matlab}


def read_bags(
    path: str | PathLike | pd.DataFrame,
    *,
    labels: str | PathLike | pd.DataFrame | None = None,
    bag: Column | None = None,
    label: Column | None = None,
    group: Column | None = None,
    ignore: Column | Sequence[Column] = (),
    features: Column | Sequence[Column] = (),
    instance_labels: bool = False,
    pos_label: Label = None,
    skip_labels: bool = False,
    sep: str | None = None,
    decimal: str | None = None,
    encoding: str = "utf-8",
    header: bool | None = None,
    skip_rows: int = 0,
    sheet: str | int | None = None,
) -> Dataset:
    """Read bags from a file, a DataFrame or a folder. Bags keep the order in which they first appear.

    A table has one row for each instance. A column is given by its name, in any letter case, or by its
    position from 0. A column that is named like an id is left out, with a warning, and if several bags
    share its values, it is their group. A feature that looks like an id, a clock or a label is an error.

    Parameters
    ----------
    path : path or DataFrame
        A .csv, .tsv, .txt, .data, .xlsx, .arff or .mat file. The last two name their own bags and labels.
        Or a folder with a file named after each bag: .npy, or .h5 with "features" and perhaps "coords".
    labels : path or DataFrame, optional
        For a folder: a table with a row for each file, in the order in which the bags come back. The options
        below describe that table, whose column of ids may also be named "slide_id".
    bag : column, optional
        The bag ids, which are read as text. By default, the column named "bag" or "bag_id".
    label : column, optional
        By default, the column named "label", "bag_label", "class" or "target". Without one, `y` is None.
    group : column, optional
        The patient, site or photograph of each bag, for ``Dataset.groups``.
    ignore, features : columns, optional
        The columns that are not features, or the only ones that are.
    instance_labels : bool
        The labels belong to the instances, and a bag is positive if one of its instances is.
    pos_label : label, optional
        The positive instance label. Needed unless the labels are 0/1, -1/1 or booleans.
    skip_labels : bool
        For prediction: read no labels or groups, and allow those columns and `ignore` to be absent.
    sep, decimal, encoding : str, optional
        The separator and the decimal mark, where they are in doubt, and an encoding such as "cp1252".
    header : bool, optional
        Whether the first row names the columns, where the file leaves that in doubt.
    skip_rows : int
        Rows above the table.
    sheet : str or int, optional
        The sheet of a workbook that has several: text is its name, and a number its position from 0.

    Examples
    --------
    >>> read_bags(pd.DataFrame({"bag": ["a", "b", "a"], "label": [1, 0, 1], "size": [0.5, 2.0, 1.5]}))
    Dataset(2 bags, 3 instances, 1 features)
    """
    options = Options(**locals())
    check_count("skip_rows", skip_rows, minimum=0)
    if not instance_labels:
        options.refuse(["pos_label"], "the labels of bags, which come back as they are")
    check_option("decimal", decimal or ".", (".", ","))
    if not isinstance(path, pd.DataFrame):
        path = Path(path).expanduser()
        if path.is_dir():
            return traced(read_folder(path, options))
    options.refuse(["labels"], "a single table. It lists the files of a folder")
    with naming(path):
        if isinstance(path, Path) and (read := READERS.get(path.suffix.lower())):
            check_file(path, options)
            return traced(read(path, options))
        return traced(group_rows(*parse_table(path, options), options))
