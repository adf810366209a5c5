"""Printing scores, and writing tables and figures without overwriting an input."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryFile
from typing import TYPE_CHECKING

import click
import pandas as pd

from milpaper.datasets.readers.cells import NUMBER
from milpaper.saved import atomic

if TYPE_CHECKING:
    from matplotlib.figure import Figure

TABLES = (".csv", ".tsv", ".xlsx")
FIGURES = (".png", ".pdf", ".svg")
SHEET_ROWS = 2**20 - 1
OUTPUT = click.Path(dir_okay=False, path_type=Path)


def check_outputs(outputs: Iterable[tuple[Path | None, Collection[str]]], inputs: list[Path]) -> None:
    """Before any work, reject a path that has the wrong extension, is not writable, or is already in use."""
    taken = list(inputs)
    for path, endings in outputs:
        if path is None:
            continue
        for other in taken:
            if path.resolve() == other.resolve() or (
                path.exists() and other.exists() and path.samefile(other)
            ):
                raise ValueError(f"{path} is also an input or another output. Choose another name.")
        if path.suffix.lower() not in endings:
            raise ValueError(f"{path} must end in {' or '.join(endings)}.")
        if not path.parent.is_dir():
            raise ValueError(f"There is no folder {path.parent} for {path.name}.")
        _check_writable(path)
        taken.append(path)


def _check_writable(path: Path) -> None:
    try:
        TemporaryFile(dir=path.parent).close()
        if path.exists():  # it may be read-only, or open in a spreadsheet
            path.open("r+b").close()
    except OSError as error:
        raise ValueError(f"{path} cannot be written: {error.strerror}.") from error


def check_rows(path: Path, count: int) -> None:
    if path.suffix.lower() == ".xlsx" and count > SHEET_ROWS:
        raise ValueError(f"{path} would have {count:,} rows, and a sheet holds {SHEET_ROWS:,}. Use .csv.")


def print_scores(table: pd.DataFrame, classes: Sequence[object]) -> None:
    """Show a table of :func:`summarise_scores`, whose classes are numbered."""
    rows = table.set_index("method").rename_axis(None)
    text = rows.select_dtypes("number").map("{:.1f}".format, na_action="ignore").astype("string")
    shown = {
        "AUC": text["auc"] + (" (" + text["auc_se"] + ")").fillna(""),
        "AUC interval": text["auc_low"] + " to " + text["auc_high"],
        "accuracy": text["accuracy"] + (" (" + text["accuracy_se"] + ")").fillna(""),
        "instance AUC": text.get("instance_auc"),
        "alpha": rows["alpha"].map("{:.2f}".format, na_action="ignore"),
    }
    click.echo(pd.DataFrame(shown).dropna(axis=1, how="all").fillna("").to_string(col_space=12))
    if "no_interval" in rows:
        click.echo(rows["no_interval"].iloc[0])
    recalls = text.rename(columns={f"recall_{number}": name for number, name in enumerate(classes)})
    click.echo("\nRecall: the percentage of each class that is labelled correctly")
    click.echo(recalls.loc[:, text.columns.str.startswith("recall_")].to_string(col_space=8))


def write_outputs(outputs: Mapping[Path, "pd.DataFrame | Figure"]) -> None:
    """Write all tables and figures, or none."""
    before = {path: path.read_bytes() for path in outputs if path.exists()}
    try:
        with ExitStack() as stack:
            for path, content in outputs.items():
                _write(content, stack.enter_context(atomic(path)))
    except OSError:  # one may be replaced already, when a spreadsheet holds the next open
        for path in outputs:
            if path not in before:
                path.unlink(missing_ok=True)
            elif path.read_bytes() != before[path]:
                path.write_bytes(before[path])
        raise
    for path in outputs:
        click.echo(f"Wrote {path}")


def _write(content: "pd.DataFrame | Figure", path: Path) -> None:
    if not isinstance(content, pd.DataFrame):
        content.savefig(path)
    elif path.suffix.lower() == ".xlsx":
        _write_workbook(content, path)
    else:
        text = content.select_dtypes(exclude=["number", "bool"]).map(_not_a_formula)
        safe = content.assign(**text).rename(columns=_not_a_formula)
        safe.to_csv(path, index=False, sep="\t" if path.suffix.lower() == ".tsv" else ",")


def _not_a_formula(cell: object) -> object:
    """A text file has no cell types, so an apostrophe is all that keeps a spreadsheet from running it."""
    risky = isinstance(cell, str) and re.match(r"'*[=+\-@]", cell)
    harmless = NUMBER.fullmatch(str(cell)) or set(str(cell)) <= set("+-/")  # as in the grades -, +/- and ++
    return f"'{cell}" if risky and not harmless else cell


def _write_workbook(table: pd.DataFrame, path: Path) -> None:
    from openpyxl.utils.exceptions import IllegalCharacterError  # slow to import

    try:
        with pd.ExcelWriter(path, engine="openpyxl") as writer:
            table.to_excel(writer, index=False)
            for row in writer.book.active.iter_rows():
                for cell in row:
                    if isinstance(cell.value, str):
                        cell.data_type = "s"
    except IllegalCharacterError as error:
        raise ValueError(
            "A workbook cannot hold the control characters in an id or label. Use .csv."
        ) from error
