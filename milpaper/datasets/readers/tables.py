"""From a text file or a workbook to a table of cells with its header. Rows keep their numbers in the file."""

import re
import warnings
from io import StringIO
from pathlib import Path
from xml.etree.ElementTree import ParseError
from zipfile import BadZipFile, ZipFile

import numpy as np
import pandas as pd

from milpaper.bags import Dataset, check_count
from milpaper.datasets.readers.cells import as_text, is_number
from milpaper.datasets.readers.columns import BAG_NAMES, LABEL_NAMES, plain
from milpaper.datasets.readers.grouping import group_rows
from milpaper.datasets.readers.options import Options, check_bytes, check_values, option


def decode(path: Path, encoding: str) -> str:
    """The text of a file, without a byte-order mark."""
    try:
        text = path.read_text(encoding).removeprefix("\ufeff")
    except LookupError as error:
        raise ValueError(f"There is no encoding {encoding!r}. Check {option('encoding')}.") from error
    if "\0" in text:  # pandas would end a cell there without a word
        raise UnicodeError("the text holds NUL characters")
    return text


def read_text(path: Path, options: Options) -> Dataset:
    text = decode(path, options.encoding)
    if not text.strip():
        raise ValueError("It is empty.")
    lines = text.split("\n")
    sep = {r"\t": "\t", "tab": "\t"}.get(options.sep or "", options.sep) or _separator(lines)
    if len(sep) != 1:
        raise ValueError(f"{option('sep')} must be one character, or 'tab'; got {sep!r}.")
    width = max(line.count(sep) for line in lines) + 1
    check_values(len(lines), width)
    try:
        cells = pd.read_csv(
            StringIO(
                sep * (width - 1) + "\n" + text
            ),  # a blank row 0 sets the width, and numbers rows from 1
            sep=sep,
            header=None,
            dtype=str,
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=True,
        )
    except (pd.errors.ParserError, pd.errors.EmptyDataError) as error:
        raise ValueError(f"It is not a table ({error}). Check its quotes, and {option('sep')}.") from error
    return _from_cells(cells, options)


def _separator(lines: list[str]) -> str:
    """A tab, semicolon or bar if most lines have one: in such files a comma may be the decimal mark."""
    sample = [re.sub('"[^"]*"', "", line) for line in lines[:200] if line.strip()]
    return next((sep for sep in "\t;|" if sum(sep in line for line in sample) > len(sample) / 2), ",")


def read_xlsx(path: Path, options: Options) -> Dataset:
    try:
        with ZipFile(path) as archive:
            check_bytes(sum(member.file_size for member in archive.infolist()))
        with pd.ExcelFile(path, engine="openpyxl") as workbook:
            names = workbook.sheet_names
            for sheet in workbook.book.worksheets:
                check_values(sheet.max_row or 0, sheet.max_column or 0)
            chosen = [name for i, name in enumerate(names) if str(options.sheet) in (name, str(i), "None")]
            sheets = chosen and pd.read_excel(workbook, chosen, header=None, dtype=object, na_filter=False)
    except (BadZipFile, KeyError, ParseError) as error:
        raise ValueError(f"It is not an xlsx workbook ({error}).") from error
    filled = [cells for cells in dict(sheets).values() if cells.size]
    if len(filled) != 1:
        raise ValueError(f"Choose one sheet that holds data with {option('sheet')}. The sheets are {names}.")
    return _from_cells(filled[0].set_axis(filled[0].index + 1), options)


def _from_cells(cells: pd.DataFrame, options: Options) -> Dataset:
    check_count("skip_rows", options.skip_rows, minimum=0)
    cells = cells.loc[options.skip_rows + 1 :].apply(as_text)
    filled = (cells != "").sum(axis=1)
    if not (filled > 1).any():
        raise ValueError(f"It has no row with two cells. Check {option('sep')}.")
    start = (filled > 1).idxmax()
    for number in filled.index[(filled == 1) & (filled.index < start)]:
        title = "".join(cells.loc[number])
        warnings.warn(f"Row {number} ({title[:40]!r}) is taken as a title, and left out.", stacklevel=2)
    cells = cells[(filled > 0) & (filled.index >= start)]
    # Empty columns keep their place, so that positions are those of the file. Trailing ones go.
    cells = cells.iloc[:, : np.flatnonzero((cells != "").any())[-1] + 1]
    if _has_header(cells, options):
        return group_rows(cells.iloc[1:].set_axis(list(cells.iloc[0]), axis=1), options)
    return group_rows(cells, options, named=False)


def _has_header(cells: pd.DataFrame, options: Options) -> bool:
    if options.header is not None:
        return options.header
    first, body = cells.iloc[0], cells.iloc[1:200]
    wanted = [plain(name) for name in (options.bag, options.label) if isinstance(name, str)]
    names = {*BAG_NAMES, *LABEL_NAMES, *(name for name in wanted if not name.lstrip("-").isdigit())}
    # A known name is a header's, unless it is also a value further down, like the label "target".
    if any(
        plain(cell) in names and cell not in set(cells[column].iloc[1:]) for column, cell in first.items()
    ):
        return True
    numeric = [column for column in body if is_number(body[column]).mean() > 0.5]
    numbers = is_number(first[numeric])
    if not numbers.any() and (first != "").sum() > len(first) / 2:
        return True
    counting = list(first[first != ""]) == [str(i) for i in range((first != "").sum())]
    # A header of numbers, such as wavelengths, still shows in a column of few words, such as the labels.
    odd_word = any(
        first[column] not in set(cells[column].iloc[1:])
        and cells[column].iloc[1:].nunique() == 2 < len(body) / 4
        for column in cells.columns.difference(numeric)
    )
    if numbers.all() and not counting and not odd_word:
        return False
    raise ValueError(
        f"Row {first.name} may be a header, a title or data. Set {option('header', True)}, "
        f"{option('header', False)} or {option('skip_rows')}."
    )
