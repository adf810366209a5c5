"""`milpaper evaluate`."""

import sys
from pathlib import Path
from typing import Any

import click
import numpy as np

from milpaper.cli.inputs import data_options, describe, files_behind, jobs_option, load, two_classes
from milpaper.cli.outputs import FIGURES, OUTPUT, TABLES, check_outputs, write_table
from milpaper.evaluation import N_FOLDS, Workers
from milpaper.experiments.comparison import METHODS, compare, make_model
from milpaper.files import atomic


@click.command()
@click.argument("source", metavar="FILE_OR_NAME")
@click.option("--out", type=OUTPUT, help="Save the table as .csv, .tsv or .xlsx.")
@click.option("--figure", type=OUTPUT, help="Save a figure as .png, .pdf or .svg.")
@click.option(
    "--method", "methods", type=click.Choice(METHODS), multiple=True, help="Only these. May be repeated."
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
    """Describe some bags, then cross-validate every method on them.

    \b
    Examples:
      milpaper evaluate musk1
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
    models = {method: make_model(method, scale, max_prototypes) for method in methods or METHODS}
    table = compare(models, data.bags, y, folds, Workers(jobs, progress=sys.stderr.isatty()))
    click.echo(f"\n{folds}-fold cross-validation, × 100 (standard error)")
    click.echo(f"{'method':12}{'AUC':>14}{'accuracy':>14}{'alpha':>8}")
    for row in table.itertuples():
        area, accuracy = f"{row.auc:.1f} ({row.auc_se:.1f})", f"{row.accuracy:.1f} ({row.accuracy_se:.1f})"
        click.echo(
            f"{row.method:12}{area:>14}{accuracy:>14}" + ("" if np.isnan(row.alpha) else f"{row.alpha:8.2f}")
        )
    if out:
        write_table(table.round(4), out)
    if figure:
        from milpaper.plots import comparison_figure  # matplotlib is slow to import

        with atomic(figure) as temporary:
            comparison_figure(table).savefig(temporary)
        click.echo(f"Wrote {figure}")
