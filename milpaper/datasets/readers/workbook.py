"""The cells of an xlsx sheet as text. pandas would read an error, or an unsaved formula, as an empty cell."""

from contextlib import closing
from pathlib import Path
from typing import Any

from milpaper.bags.options import option
from milpaper.datasets.readers.cells import UNSAVED, as_text
from milpaper.datasets.readers.options import check_values


def read_sheet(path: Path, wanted: str | int | None) -> dict[int, list[str]]:
    """The filled rows, by their number, of the wanted sheet or of the only one that has any."""
    from openpyxl import load_workbook  # slow to import

    with (
        closing(load_workbook(path, read_only=True, data_only=True)) as values,
        closing(load_workbook(path, read_only=True)) as formulas,
    ):
        names = [sheet.title for sheet in values.worksheets]
        chosen = [name for i, name in enumerate(names) if wanted in (None, name, i)]
        chosen = chosen or [name for i, name in enumerate(names) if str(wanted) in (name, str(i))]
        filled = [rows for name in chosen if (rows := _filled_rows(values[name], formulas[name]))]
    if len(filled) != 1:
        raise ValueError(f"Choose one sheet that holds data with {option('sheet')}. The sheets are {names}.")
    return filled[0]


def _filled_rows(values: Any, formulas: Any) -> dict[int, list[str]]:
    values.reset_dimensions()  # the stated size counts cells that are only formatted
    formulas.reset_dimensions()
    rows: dict[int, list[str]] = {}
    width = 0
    for number, (cells, written) in enumerate(zip(values.rows, formulas.values), start=1):
        texts = [
            UNSAVED if cell.value is None and cell.data_type == "n" and formula else as_text(cell.value)
            for cell, formula in zip(cells, written)
        ]
        while texts and not texts[-1]:
            texts.pop()
        if texts:
            rows[number] = texts
            width = max(width, len(texts))
            check_values(len(rows), width)
    return rows
