"""Reading the cells of one column as text, numbers or labels."""

import numpy as np
import pandas as pd

from milpaper.datasets.readers.options import option

NUMBER = r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?"
THOUSANDS = r"[+-]?[1-9][0-9]{0,2},[0-9]{3}"


def as_text(column: pd.Series) -> pd.Series:
    """Cells as text without outer spaces. A missing value is ""."""
    return column.astype(object).where(column.notna(), "").astype(str).str.strip()


def is_number(text: pd.Series) -> pd.Series:
    """Whether each cell is a number, with either decimal mark."""
    return text.str.replace(",", ".").str.fullmatch(NUMBER)


def is_numeric(column: pd.Series) -> bool:
    return column.dtype.kind in "biuf"


def decimal_mark(columns: list[pd.Series], given: str | None) -> str:
    """A comma if some cell proves it, as 0,5 does and 1,234 does not, and if no cell has a point."""
    if given not in (None, ".", ","):
        raise ValueError(f"{option('decimal')} must be '.' or ','; got {given!r}.")
    text = [as_text(column) for column in columns if not is_numeric(column)]
    if given or any(column.str.contains(".", regex=False).any() for column in text):
        return given or "."
    commas = (column[column.str.contains(",")] for column in text)
    return "," if any((is_number(cells) & ~cells.str.fullmatch(THOUSANDS)).any() for cells in commas) else "."


def as_numbers(column: pd.Series, decimal: str) -> np.ndarray:
    """Cells as floats, with NaN for any that is not a number."""
    if is_numeric(column):
        return column.to_numpy(dtype=float, na_value=np.nan)
    text = as_text(column)
    if decimal == ",":
        text = text.str.translate(str.maketrans(",.", ".,"))
    return text.where(text.str.fullmatch(NUMBER), "nan").to_numpy(dtype=object).astype(float)


def as_labels(text: pd.Series, decimal: str) -> np.ndarray:
    """Numbers if all cells are numbers, booleans if all are true or false, and text otherwise."""
    numbers, words = as_numbers(text, decimal), text.str.lower()
    if (np.abs(numbers) < 2**53).all():
        return numbers.astype(int) if (numbers % 1 == 0).all() else numbers
    if words.isin(["true", "false"]).all():
        return (words == "true").to_numpy()
    return text.to_numpy(dtype=str)
