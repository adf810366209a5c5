"""Parsing a text file, a workbook or a DataFrame. Rows keep their numbers in the file."""

import csv
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from warnings import catch_warnings
from zipfile import BadZipFile, ZipFile

import pandas as pd

from milpaper.bags.options import option
from milpaper.datasets.readers.cells import is_value, tidy
from milpaper.datasets.readers.layout import THOUSANDS, Layout, decimal_mark, separator, split_header
from milpaper.datasets.readers.options import UNUSED, Options, check_bytes, check_values
from milpaper.datasets.readers.workbook import read_sheet

# Before 3.1, pandas reads 0.000000000000000000012 as 0 unless it is asked not to.
PRECISION = {"float_precision": "round_trip"} if pd.__version__[:3] < "3.1" else {}


def lines_of(path: Path, encoding: str) -> Iterator[str]:
    try:
        with path.open(encoding=encoding) as file:
            for line in file:
                if "\0" in line:  # pandas would silently end a cell there
                    raise UnicodeError("the text holds NUL characters")
                yield line.removeprefix("\ufeff")
    except (UnicodeError, LookupError) as error:
        raise ValueError(
            f"It is not {encoding} text. Set {option('encoding')}, such as cp1252 or utf-16."
        ) from error


def parse_text(path: Path, options: Options) -> tuple[pd.DataFrame, Layout]:
    lines = list(islice(filter(str.strip, lines_of(path, options.encoding)), 200))
    sep = "\t" if options.sep in (r"\t", "tab") else options.sep or separator(lines)
    if len(sep) != 1:
        raise ValueError(f"{option('sep')} must be one character, or 'tab'; got {sep!r}.")
    widths = [line.count(sep) + 1 for line in lines_of(path, options.encoding)]
    width = max(widths, default=0)
    check_values(len(widths), width)

    def records() -> Iterator[list[str]]:
        return csv.reader(lines_of(path, options.encoding), delimiter=sep, skipinitialspace=True)

    try:
        filled = (pair for pair in enumerate((list(map(tidy, row)) for row in records()), 1) if any(pair[1]))
        rows = dict(islice(filled, options.skip_rows + (20 if width > 500 else 200)))
        header, sample = split_header(rows, max([width, *map(len, rows.values())]), options)
        layout = Layout(header, sample, options)
        if sample.empty:
            return sample, layout
        n_above = sample.index[0] - 1
        table = _read_rows(path, options.encoding, sep, n_above, layout)
    except (csv.Error, pd.errors.ParserError) as error:
        if "EOF inside string" in str(error) or "field limit" in str(error):
            find_open_quote(lines_of(path, options.encoding))
        raise ValueError(f"It is not a table ({error}). Check its quotes, and {option('sep')}.") from error
    table.index += n_above + 1
    if not options.decimal and layout.decimal == ".":
        layout.decimal = decimal_mark(table, layout.features)  # the first comma may come below the sample
        if sep == ";" and (table.dtypes == "float64").any():
            check_thousands(islice(records(), n_above, None), layout)
    if table.index[-1] < len(widths):  # some cell runs over several lines
        check_quotes(table, layout, sep)
    return table, layout


def _read_rows(path: Path, encoding: str, sep: str, n_above: int, layout: Layout) -> pd.DataFrame:
    """Ids and labels stay text, as does a column that is not all numbers, so that errors can quote it."""
    with (
        path.open(encoding=encoding) as file,
        catch_warnings(action="ignore", category=pd.errors.DtypeWarning),
    ):
        list(islice(csv.reader(file, delimiter=sep, skipinitialspace=True), n_above))
        return pd.read_csv(
            file,
            sep=sep,
            decimal=layout.decimal,
            names=range(len(layout.names)),
            converters=dict.fromkeys(set(layout.used) - set(layout.features) | set(layout.people), str),
            na_values=[""],
            keep_default_na=False,
            skip_blank_lines=False,
            skipinitialspace=True,
            **PRECISION,
        )


def parse_xlsx(path: Path, options: Options) -> tuple[pd.DataFrame, Layout]:
    try:
        with ZipFile(path) as archive:
            check_bytes(sum(member.file_size for member in archive.infolist()))
        rows = read_sheet(path, options.sheet)
    except (BadZipFile, KeyError, SyntaxError) as error:  # broken XML is a SyntaxError
        raise ValueError(f"It is not an xlsx workbook ({error}).") from error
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
    """Reject a file that is too large or of an unknown kind, and options that cannot apply to it."""
    check_bytes(path.stat().st_size)
    if path.suffix.lower() not in UNUSED:
        raise ValueError(f"This format is not supported. Use {', '.join(UNUSED)}, or a folder of bags.")
    if options.holds == "instances":  # the tables in a folder may be of several formats
        options.refuse(UNUSED[path.suffix.lower()], f"a {path.suffix} file")


def parse_table(source: Path | pd.DataFrame, options: Options) -> tuple[pd.DataFrame, Layout]:
    if isinstance(source, pd.DataFrame):
        if options.holds == "instances":
            options.refuse(["sep", "encoding", "header", "skip_rows", "sheet"], "a DataFrame")
        return parse_frame(source, options)
    check_file(source, options)
    if source.suffix.lower() not in PARSERS:
        raise ValueError(f"It is not a table. The formats for tables are {', '.join(PARSERS)}.")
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


def check_quotes(table: pd.DataFrame, layout: Layout, sep: str) -> None:
    """A lone quote opens a cell that runs to the next one, and swallows the rows between them."""
    for (row, _), cell in table.select_dtypes(exclude=["number", "bool"]).stack().items():
        lines = str(cell).splitlines()
        parts = sep.join(lines).split(sep)
        if len(lines) > 1 and len(parts) > len(layout.features) + 1 and any(map(is_value, parts)):
            raise ValueError(f"Row {row} has a quote that runs into the rows below it. Remove or close it.")


def find_open_quote(lines: Iterable[str]) -> None:
    """Name the line whose quote is never closed."""
    opened = 0
    for number, line in enumerate(lines, start=1):
        if line.count('"') % 2:
            opened = 0 if opened else number
    if opened:
        raise ValueError(f"Row {opened} has a quote that is never closed. Remove it, or pair the quotes.")


def check_thousands(rows: Iterable[list[str]], layout: Layout) -> None:
    """Where semicolons are usual, 1.234 may be over a thousand, unless a cell such as 0.5 says otherwise."""
    ambiguous = None
    for cell in (row[i].strip() for row in rows for i in layout.features if i < len(row) and "." in row[i]):
        if not re.fullmatch(THOUSANDS, cell.replace(".", ",")):
            return
        ambiguous = ambiguous or cell
    if ambiguous:
        raise ValueError(
            f"It has {ambiguous!r}. If '.' is the decimal mark, set {option('decimal', '.')}. "
            "If it separates thousands, save the file without it."
        )
