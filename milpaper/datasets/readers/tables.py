"""Stage 2: parsing a text file, a workbook or a DataFrame. Rows keep their numbers in the file."""

import csv
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path
from warnings import catch_warnings
from zipfile import BadZipFile, ZipFile

import numpy as np
import pandas as pd

from milpaper.datasets.readers.cells import tidy
from milpaper.datasets.readers.diagnosis import check_quotes, check_thousands, find_open_quote
from milpaper.datasets.readers.layout import Layout, decimal_mark, separator, split_header
from milpaper.datasets.readers.options import IDLE, Options, check_bytes, check_values
from milpaper.datasets.readers.workbook import read_sheet


def lines_of(path: Path, encoding: str, in_blocks: bool = False) -> Iterator[str]:
    try:
        with path.open(encoding=encoding) as file:
            for line in iter(lambda: file.read(2**18), "") if in_blocks else file:
                if "\0" in line:  # pandas would end a cell there without a word
                    raise UnicodeError("the text holds NUL characters")
                yield line.removeprefix("\ufeff")
    except (UnicodeError, LookupError) as error:
        raise ValueError(f"It is not {encoding} text. Set `encoding`, such as cp1252 or utf-16.") from error


def _filled_rows(records: Iterable[list[str]], skip_rows: int) -> Iterator[tuple[int, list[str]]]:
    for number, record in enumerate(records, start=1):
        if number > skip_rows and any(cells := list(map(tidy, record))):
            yield number, cells


def parse_text(path: Path, options: Options) -> tuple[pd.DataFrame, Layout]:
    lines = list(islice(filter(str.strip, lines_of(path, options.encoding)), 200))
    sep = "\t" if options.sep in (r"\t", "tab") else options.sep or separator(lines)
    if len(sep) != 1:
        raise ValueError(f"`sep` must be one character, or 'tab'; got {sep!r}.")
    with suppress(ValueError):  # counting the cells of every line is slow, and seldom needed
        return _parse(path, options, sep, lines)
    return _parse(path, options, sep, lines_of(path, options.encoding))


def _parse(path: Path, options: Options, sep: str, measured: Iterable[str]) -> tuple[pd.DataFrame, Layout]:
    """The `measured` lines set the width of the table. A spare column shows if another row is longer."""
    width = max((line.count(sep) + 1 for line in measured), default=0)
    n_lines, last = 0, ""
    for last in lines_of(path, options.encoding, in_blocks=True):
        codes = np.frombuffer(last.encode(), np.uint8)  # str.count is far slower
        n_lines += int(np.count_nonzero(codes == ord("\n")))
    n_lines += not last.endswith("\n")
    check_values(n_lines, width)
    records = csv.reader(lines_of(path, options.encoding), delimiter=sep, skipinitialspace=True)
    try:
        rows = dict(islice(_filled_rows(records, options.skip_rows), 20 if width > 500 else 200))
        header, sample = split_header(rows, max([width, *map(len, rows.values())]), options)
        layout = Layout(header, sample, options)
        with path.open(encoding=options.encoding) as file, catch_warnings(action="ignore"):
            # pandas reads a path in parallel. But it then miscounts the rows to skip at a bare CR or a
            # quoted line break.
            above = csv.reader(file, delimiter=sep, skipinitialspace=True)
            n_above = len(list(islice(above, sample.index[0] - 1)))
            simple = above.line_num == n_above and file.newlines in (None, "\n", "\r\n")
            # Ids and labels stay text, and so does a column that is not all numbers, for its diagnosis.
            table = pd.read_csv(
                path if simple else file,
                encoding=options.encoding,
                sep=sep,
                decimal=layout.decimal,
                skiprows=n_above if simple else 0,
                names=[*sample.columns, -1],
                converters=dict.fromkeys(set(layout.used) - set(layout.features), str),
                na_values=[""],
                keep_default_na=False,
                skip_blank_lines=False,
                skipinitialspace=True,
            )
        if table[-1].notna().any():
            raise csv.Error("a row has more cells than the first rows")
    except (csv.Error, pd.errors.ParserError) as error:
        if "EOF inside string" in str(error) or "field limit" in str(error):
            find_open_quote(lines_of(path, options.encoding))
        raise ValueError(f"It is not a table ({error}). Check its quotes, and `sep`.") from error
    if layout.decimal == "." and not options.decimal and decimal_mark(table, layout.features) == ",":
        return parse_text(path, options._replace(decimal=","))  # the first comma came below the sample
    if (
        sep == ";"
        and layout.decimal == "."
        and not options.decimal
        and (table.dtypes[:-1] == "float64").any()
    ):
        records = csv.reader(lines_of(path, options.encoding), delimiter=sep, skipinitialspace=True)
        check_thousands(islice(records, n_above, None), layout)
    table.index += sample.index[0]
    if table.index[-1] < n_lines:  # some cell runs over several lines
        check_quotes(table, layout, sep)
    return table, layout


def parse_xlsx(path: Path, options: Options) -> tuple[pd.DataFrame, Layout]:
    try:
        with ZipFile(path) as archive:
            check_bytes(sum(member.file_size for member in archive.infolist()))
        filled = read_sheet(path, options.sheet)
    except (BadZipFile, KeyError, SyntaxError) as error:  # broken XML is a SyntaxError
        raise ValueError(f"It is not an xlsx workbook ({error}).") from error
    rows = {number: cells for number, cells in filled.items() if number > options.skip_rows}
    header, table = split_header(rows, max(map(len, rows.values()), default=0), options)
    return table, Layout(header, table, options)


def parse_frame(frame: pd.DataFrame, options: Options) -> tuple[pd.DataFrame, Layout]:
    check_values(*frame.shape)
    if frame.columns.nlevels > 1:  # as after groupby and agg
        frame = frame.set_axis(["_".join(filter(None, map(str, name))) for name in frame.columns], axis=1)
    levels = [level for level in frame.index.names if level is not None and level not in frame.columns]
    if levels:  # they go last, so that the columns keep their positions
        frame = frame.reset_index(levels)[[*frame.columns, *levels]]
    table = frame.dropna(how="all").set_axis(range(frame.shape[1]), axis=1)
    return table, Layout([str(name).strip() for name in frame.columns], table, options)


PARSERS = dict.fromkeys([".csv", ".tsv", ".txt", ".data"], parse_text) | {".xlsx": parse_xlsx}


def check_file(path: Path, options: Options) -> None:
    """Refuse a file that is too large or of an unknown kind, and options that cannot apply to it."""
    check_bytes(path.stat().st_size)
    if path.suffix.lower() not in IDLE:
        raise ValueError(f"This format is not supported. These are: {', '.join(IDLE)}, or a folder of bags.")
    options.refuse(IDLE[path.suffix.lower()], f"a {path.suffix} file")


def parse_table(source: Path | pd.DataFrame, options: Options) -> tuple[pd.DataFrame, Layout]:
    if isinstance(source, pd.DataFrame):
        options.refuse(["sep", "encoding", "header", "skip_rows", "sheet"], "a DataFrame")
        return parse_frame(source, options)
    check_file(source, options)
    if source.suffix.lower() not in PARSERS:
        raise ValueError(f"It is not a table. These are: {', '.join(PARSERS)}.")
    return PARSERS[source.suffix.lower()](source, options)


@contextmanager
def naming(source: Path | pd.DataFrame) -> Iterator[None]:
    """Put the name of a file in front of an error."""
    try:
        yield
    except ValueError as error:
        if isinstance(source, Path):
            raise ValueError(f"{source}: {error}") from error
        raise
