"""`milpaper evaluate`."""

import sys
from pathlib import Path
from typing import Any

import click
import numpy as np
import pandas as pd
from scipy.sparse import issparse

from milpaper.cli.inputs import data_options, describe, files_behind, jobs_option, load, two_classes
from milpaper.cli.outputs import FIGURES, OUTPUT, TABLES, check_outputs, write_table
from milpaper.evaluation import N_FOLDS, Workers, make_folds, score_models, summarise_models
from milpaper.files import atomic
from milpaper.methods import DEFAULT_METHODS, METHODS, make_model


@click.command()
@click.argument("source", metavar="FILE_OR_NAME")
@click.option("--out", type=OUTPUT, help="Save the table as .csv, .tsv or .xlsx.")
@click.option("--figure", type=OUTPUT, help="Save a figure as .png, .pdf or .svg.")
@click.option(
    "--method",
    "methods",
    type=click.Choice(list(METHODS)),
    multiple=True,
    help=f"May be repeated. By default: {', '.join(DEFAULT_METHODS)}.",
)
@click.option("--folds", type=click.IntRange(2), default=N_FOLDS, show_default=True, help="Stratified folds.")
@jobs_option
@data_options
def evaluate(
    source: str,
    out: Path | None,
    figure: Path | None,
    methods: tuple[str, ...],
    folds: int,
    jobs: int,
    scale: bool,
    max_prototypes: int | None,
    **reading: Any,
) -> None:
    """Describe some bags, then cross-validate methods on them.

    \b
    Examples:
      milpaper evaluate musk1
      milpaper evaluate musk1 --method mean --method cd --scale
      milpaper evaluate cells.csv --bag patient --label diagnosis --pos-label ill
      milpaper evaluate clean1.data --bag 0 --label -1 --out scores.csv --figure scores.png
    """
    check_outputs([(out, TABLES), (figure, FIGURES)], files_behind(source))
    data = load(source, reading)
    y, names = two_classes(data, reading["pos_label"])
    click.echo(describe(data, y, names))
    folds = min(folds, np.bincount(y).min())
    if folds < 2:
        raise ValueError("Cross-validation needs at least 2 bags of each class.")
    chosen = methods or _default_methods(sparse=issparse(data.bags[0]))
    models = {method: make_model(method, scale, max_prototypes) for method in chosen}
    workers = Workers(jobs, progress=sys.stderr.isatty())
    scores = score_models(models, data.bags, y, make_folds(y, repeats=1, n_folds=folds), workers)
    table = summarise_models(scores)
    click.echo(f"\n{folds}-fold cross-validation, × 100 (standard error)")
    _print_scores(table)
    _note_scaling(list(models), scale)
    if out:
        write_table(table.round(4), out)
    if figure:
        from milpaper.plots import comparison_figure  # matplotlib is slow to import

        with atomic(figure) as temporary:
            comparison_figure(table).savefig(temporary)
        click.echo(f"Wrote {figure}")


def _default_methods(sparse: bool) -> list[str]:
    unable = [method for method in DEFAULT_METHODS if sparse and METHODS[method].needs_dense]
    if unable:
        click.echo(f"Note: The bags are sparse, so these are left out: {', '.join(unable)}.", err=True)
    return [method for method in DEFAULT_METHODS if method not in unable]


def _print_scores(table: pd.DataFrame) -> None:
    width = max(12, table["method"].str.len().max())
    click.echo(f"{'method':{width}}{'AUC':>14}{'accuracy':>14}{'alpha':>8}")
    for row in table.itertuples():
        area = f"{row.auc:.1f} ({row.auc_se:.1f})"
        accuracy = f"{row.accuracy:.1f} ({row.accuracy_se:.1f})"
        alpha = "" if np.isnan(row.alpha) else f"{row.alpha:8.2f}"
        click.echo(f"{row.method:{width}}{area:>14}{accuracy:>14}{alpha}")


def _note_scaling(methods: list[str], scale: bool) -> None:
    """Scaling can matter more than the method, so say when the rows differ in it."""
    scaled = [method for method in methods if scale or METHODS[method].scales]
    if 0 < len(scaled) < len(methods):
        note = f"The features were standardised only for: {', '.join(scaled)}. --scale does so for all."
        click.echo(f"Note: {note}", err=True)
