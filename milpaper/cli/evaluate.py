"""`milpaper evaluate`."""

import sys
from pathlib import Path
from typing import Any

import click
import numpy as np
import pandas as pd
from scipy.sparse import issparse

from milpaper.bags import Dataset
from milpaper.bags.arrays import bag_sizes
from milpaper.bags.labels import Label
from milpaper.cli.inputs import (
    check_prototypes,
    data_options,
    describe,
    input_files,
    jobs_option,
    load,
    number_classes,
)
from milpaper.cli.outputs import FIGURES, OUTPUT, TABLES, check_outputs, print_scores, write_outputs
from milpaper.evaluation import N_FOLDS, Workers, held_out_scores, summarise_scores
from milpaper.methods import DEFAULT_METHODS, METHODS, can_balance, make_model
from milpaper.mixture.posteriors import looks_like_text
from milpaper.rivals import make_summary_classifier

MANY_INSTANCES = 50_000  # beyond this, comparing all pairs of them takes too long


@click.command()
@click.argument("source", metavar="DATA")
@click.option("--out", type=OUTPUT, help="Save the table as .csv, .tsv or .xlsx.")
@click.option("--scores", type=OUTPUT, help="Save each bag's held-out score, in the same formats.")
@click.option("--figure", type=OUTPUT, help="Save a figure of the table as .png, .pdf or .svg.")
@click.option("--roc", type=OUTPUT, help="Save the ROC curves, in the same formats.")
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
    scores: Path | None,
    figure: Path | None,
    roc: Path | None,
    methods: tuple[str, ...],
    folds: int,
    jobs: int,
    scale: bool,
    max_prototypes: int | None,
    class_weight: str | None,
    **reading: Any,
) -> None:
    """Describe a file, a folder or a named dataset, then cross-validate methods on it.

    \b
    Examples:
      milpaper evaluate musk1
      milpaper evaluate musk1 --method mean --method cd --scale
      milpaper evaluate cells.csv --bag slide --group patient --label diagnosis --pos-label ill
      milpaper evaluate slides --labels slides.csv --bag slide_id --group case_id
      milpaper evaluate ucsb-breast --method multiview --scores held-out.csv --roc roc.pdf
      milpaper evaluate clean1.data --bag 0 --label -1 --out scores.csv --figure scores.png
    """
    wanted = [(out, TABLES), (scores, TABLES), (figure, FIGURES), (roc, FIGURES)]
    check_outputs(wanted, input_files(source, reading["labels"]))
    check_prototypes(methods or DEFAULT_METHODS, max_prototypes)
    data = load(source, reading)
    y, names = number_classes(data, reading["pos_label"])
    click.echo(describe(data, y, names))
    is_large = bag_sizes(data.bags).sum() > MANY_INSTANCES
    models = {
        method: make_model(method, scale, max_prototypes, class_weight=class_weight, n_classes=len(names))
        for method in methods or _default_methods(data, is_large, class_weight)
    }
    # Each process would get a copy of large bags, whose methods use all cores by themselves.
    workers = Workers(1 if is_large else jobs, progress=sys.stderr.isatty())
    truth = [each == names[1] for each in data.instance_y] if data.instance_y and len(names) == 2 else None
    with_baseline = models | {"size": make_summary_classifier("size")}
    held_out = held_out_scores(
        with_baseline, data.bags, y, groups=data.groups, instance_y=truth, n_folds=folds, workers=workers
    )
    table = summarise_scores(held_out)
    click.echo(f"\n{held_out['fold'].nunique()}-fold cross-validation, in percent (standard error)")
    print_scores(table, names)
    click.echo("\nThe baseline 'size' uses only the number of instances in a bag.")
    if methods:  # the files hold what was asked for
        table, held_out = (each[each["method"] != "size"] for each in (table, held_out))
    table = table.rename(columns={f"recall_{number}": f"recall_{name}" for number, name in enumerate(names)})
    click.echo(f"{_protocol(data)}\n{_scaling(list(models), scale)}")
    outputs: dict[Any, Any] = {out: table.round(4), scores: _by_name(held_out, data, y, names)}
    if figure or roc:
        from milpaper import plots  # matplotlib is slow to import

        outputs |= {figure: plots.comparison_figure(table), roc: plots.roc_figure(held_out)}
    write_outputs({path: content for path, content in outputs.items() if path})


def _default_methods(data: Dataset, is_large: bool, class_weight: str | None) -> list[str]:
    methods = DEFAULT_METHODS
    is_sparse = issparse(data.bags[0]) or not is_large and looks_like_text(data.bags)
    for applies, reason, is_able in [
        (is_sparse, "The bags are sparse", lambda name: not METHODS[name].needs_dense),
        (is_large, "There are many instances", lambda name: METHODS[name].linear),
        (class_weight, "--class-weight is set", can_balance),
    ]:
        if applies and (unable := [method for method in methods if not is_able(method)]):
            click.echo(f"Note: {reason}, so these methods are left out: {', '.join(unable)}.", err=True)
            methods = [method for method in methods if method not in unable]
    return methods


def _protocol(data: Dataset) -> str:
    if data.groups is None:
        return (
            "The folds are stratified by class. The 95% confidence intervals come from resampling bags.\n"
            "Bags are assumed independent: if some share a patient or a site, set --group."
        )
    return (
        "The folds are stratified by class, and keep each group whole.\n"
        "The 95% confidence intervals come from resampling groups."
    )


def _scaling(methods: list[str], scale: bool) -> str:
    """Say which methods got scaled features, since that can matter more than the method."""
    own = [method for method in methods if METHODS[method].scales]
    others = [method for method in methods if method not in own]
    lines = [f"Scaled by the method itself: {', '.join(own)}."] if own else []
    if others and scale:
        lines.append(f"Standardised on the training bags: {', '.join(others)}.")
    elif others:
        lines.append(f"Not scaled: {', '.join(others)}. --scale standardises for these too.")
    return "\n".join(lines)


def _by_name(held_out: pd.DataFrame, data: Dataset, y: np.ndarray, names: list[Label]) -> pd.DataFrame:
    """A row for each bag, in the order of the file, and a column of scores for each method and class."""
    table = pd.DataFrame({"bag": data.bag_ids, "group": data.groups}).dropna(axis=1)
    table["label"] = np.array(names, dtype=object)[y]
    table["fold"] = held_out.groupby("bag")["fold"].first()
    for key, rows in held_out.groupby(list(held_out.filter(["method", "class"])), sort=False):
        column = "_".join([key[0], *(str(names[number]) for number in key[1:])])
        table[column] = rows.set_index("bag")["score"]
    return table
