"""What a cell holds: text, a number or a label."""

import re
from collections.abc import Callable
from unicodedata import normalize

import numpy as np
import pandas as pd

from milpaper.bags.names import plain
from milpaper.bags.options import option

NUMBER = re.compile(r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?")
UNSAVED = "#UNSAVED!"  # stands in for a formula whose value the workbook does not hold
SPREADSHEET_ERROR = re.compile(r"#(DIV/0!|REF!|VALUE!|NAME\?|NUM!|NULL!|SPILL!|CALC!|UNSAVED!)")
NO_LABEL = ["", "NA", "<NA>", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "?"]
BOOLEANS = {"false": False, "true": True}


def tidy(text: str) -> str:
    """Strip outer spaces, and normalise accents."""
    return normalize("NFC", text.strip())


def as_text(cell: object) -> str:
    """The `tidy` text of any cell. A missing value is ""."""
    return tidy(str(cell)) if isinstance(cell, str) or pd.isna(cell) is not True else ""


def texts_of(column: pd.Series) -> np.ndarray:
    codes, distinct = pd.factorize(column, use_na_sentinel=False)
    return np.array([as_text(cell) for cell in distinct.tolist()], dtype=object)[codes]


def is_value(text: str) -> bool:
    """Whether it is a number, with either decimal mark, or true or false."""
    return bool(NUMBER.fullmatch(text.strip().replace(",", "."))) or text.lower() in BOOLEANS


def as_numbers(column: pd.Series, decimal: str) -> np.ndarray:
    """Floats, with NaN for a cell that is not a number. In a column of true and false, those are 1 and 0."""
    if column.dtype.kind in "biuf":
        return column.to_numpy(dtype=float)
    if len(column) and plain(column.iloc[0]) in BOOLEANS:
        return np.array([BOOLEANS.get(plain(cell), np.nan) for cell in column], dtype=float)
    marks = str.maketrans(",.", ".,") if decimal == "," else {}
    texts = [cell.strip().translate(marks) if isinstance(cell, str) else str(cell) for cell in column]
    return np.array([float(text) if NUMBER.fullmatch(text) else np.nan for text in texts])


def as_labels(texts: list[str], decimal: str) -> np.ndarray:
    """Booleans or numbers if all these distinct cells are such, and none loses its spelling. Else text."""
    values = as_numbers(pd.Series(texts), decimal)
    if plain(texts[0]) in BOOLEANS and np.isfinite(values).all():
        return values.astype(bool)
    is_code = len(set(values)) < len(values) or any(re.match("[+-]?0[0-9]", text) for text in texts)
    if is_code or not (np.abs(values) < 2**53).all():
        return np.array(texts)
    return values if (values % 1).any() else values.astype(int)


def match_label(typed: object, labels: np.ndarray) -> object:
    """What a user typed, read as the file's labels were: "+1" is 1, unless the labels are text."""
    if typed is None:
        return None
    return as_text(typed) if labels.dtype.kind == "U" else as_labels([as_text(typed)], ".").item()


def check_names(column: pd.Series, texts: np.ndarray, name: str) -> None:
    """An id, a label or a group may be any text, except a spreadsheet's error."""
    for text in filter(SPREADSHEET_ERROR.fullmatch, pd.unique(texts)):
        raise ValueError(f"Row {column.index[texts == text][0]}, {name}, has {cell_problem(text, '.')}")


def check_spelling(texts: np.ndarray, simplify: Callable[[str], str], what: str, difference: str) -> None:
    distinct = pd.Series(texts).drop_duplicates()
    if alike := list(distinct[distinct.map(simplify).duplicated(keep=False)]):
        raise ValueError(f"The {what} {alike[:4]} differ only in {difference}. Spell each in one way.")


def cell_problem(text: str, decimal: str) -> str:
    """Why a cell is not a valid feature value, and what to do."""
    other = "," if decimal == "." else "."
    if not text:
        return "an empty cell. Fill it in, or drop the row."
    if text == UNSAVED:
        return "a formula with no stored value. Open the workbook in a spreadsheet program, and save it."
    if SPREADSHEET_ERROR.fullmatch(text):
        return f"the spreadsheet error {text}. Fix its formula."
    if is_value(text) and other in text:
        return f"{text!r}. If {other!r} is the decimal mark, set {option('decimal', other)}."
    return (
        f"{text!r}, which is not a finite number. Correct it. If the column names a patient or a site, "
        f"set {option('group')}, and if it is not a feature, list it in {option('ignore')}."
    )
