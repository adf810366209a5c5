"""Reading the bags of users from tables, ARFF files and MATLAB files."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from milpaper.bags import Dataset
from milpaper.datasets.readers.arff import read_arff
from milpaper.datasets.readers.grouping import group_rows
from milpaper.datasets.readers.matlab import read_matlab
from milpaper.datasets.readers.options import Column, Options, check_bytes
from milpaper.datasets.readers.tables import read_text, read_xlsx

READERS = {
    ".csv": read_text,
    ".tsv": read_text,
    ".txt": read_text,
    ".data": read_text,
    ".xlsx": read_xlsx,
    ".arff": read_arff,
    ".mat": read_matlab,
}


def read_bags(
    path: str | PathLike | pd.DataFrame,
    *,
    bag: Column | None = None,
    label: Column | None = None,
    ignore: Column | Sequence[Column] = (),
    features: Column | Sequence[Column] = (),
    instance_labels: bool = False,
    pos_label: Any = None,
    skip_labels: bool = False,
    sep: str | None = None,
    decimal: str | None = None,
    encoding: str = "utf-8",
    header: bool | None = None,
    skip_rows: int = 0,
    sheet: str | int | None = None,
) -> Dataset:
    """Read bags from a file or a DataFrame. Bags keep the order in which they first appear.

    A table has one row for each instance. A column is given by its name, in any letter case, or by its
    position from 0. Whatever is left out, or looks like an id or a label, is named in a warning.

    Parameters
    ----------
    path : path or DataFrame
        A .csv, .tsv, .txt, .data, .xlsx, .arff or .mat file.
    bag : column, optional
        The bag ids, which are read as text. By default, the column named "bag" or "bag_id".
    label : column, optional
        By default, the column named "label", "bag_label", "class" or "target". Without one, `y` is None.
        ARFF and MATLAB files name their own bags and labels.
    ignore : columns, optional
        Columns that are not features.
    features : columns, optional
        The only columns that are features.
    instance_labels : bool
        The labels belong to the instances, and a bag is positive if one of its instances is.
    pos_label : label, optional
        The positive instance label. Needed unless the labels are 0/1, -1/1 or booleans.
    skip_labels : bool
        For prediction: read no labels, and allow the `label` and `ignore` columns to be absent.
    sep, decimal : str, optional
        The separator and the decimal mark, where the file leaves them in doubt.
    encoding : str
        Such as "cp1252" or "utf-16".
    header : bool, optional
        Whether the first row names the columns, where the file leaves that in doubt.
    skip_rows : int
        Rows above the table.
    sheet : str or int, optional
        The sheet of a workbook that has several.

    Examples
    --------
    >>> read_bags(pd.DataFrame({"bag": ["a", "b", "a"], "label": [1, 0, 1], "size": [0.5, 2.0, 1.5]}))
    Dataset(2 bags, 3 instances, 1 features)
    """
    options = Options(
        bag=bag,
        label=label,
        ignore=_as_list(ignore),
        features=_as_list(features),
        instance_labels=instance_labels,
        pos_label=pos_label,
        skip_labels=skip_labels,
        sep=sep,
        decimal=decimal,
        encoding=encoding,
        header=header,
        skip_rows=skip_rows,
        sheet=sheet,
    )
    if isinstance(path, pd.DataFrame):
        named = [level for level in path.index.names if level is not None and level not in path.columns]
        # Named index levels go last, so that the columns keep their positions.
        frame = path.reset_index(named)[[*path.columns, *named]] if named else path
        return group_rows(frame, options)
    path = Path(path).expanduser()
    try:
        check_bytes(path.stat().st_size)
        if path.suffix.lower() not in READERS:
            raise ValueError(f"This format is not supported. These are: {', '.join(READERS)}.")
        return READERS[path.suffix.lower()](path, options)
    except UnicodeError as error:
        raise ValueError(
            f"{path}: It is not {encoding} text. Set encoding= (--encoding), such as cp1252 or utf-16."
        ) from error
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from error


def _as_list(columns: Column | Sequence[Column]) -> list[Column]:
    return [columns] if isinstance(columns, str | int) else list(columns)
