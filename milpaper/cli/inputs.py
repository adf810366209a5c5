"""The arguments that the commands share, and the data behind them."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click
import numpy as np
from joblib import cpu_count

from milpaper.bags import Dataset, bag_sizes
from milpaper.datasets.catalogue import BUNDLED, DATASETS, collection_of, load_dataset
from milpaper.datasets.download import folder_of
from milpaper.datasets.readers import read_bags
from milpaper.datasets.readers.grouping import match_label

jobs_option = click.option(
    "--jobs",
    type=click.IntRange(1),
    default=cpu_count,
    help="Parallel jobs; by default one for each core. Results do not change.",
)
_OPTIONS = [
    click.option("--bag", metavar="COLUMN", help="The column of bag ids: a name, or a position from 0."),
    click.option("--label", metavar="COLUMN", help="The column of labels."),
    click.option("--ignore", metavar="COLUMN", multiple=True, help="Not a feature. May be repeated."),
    click.option("--features", metavar="COLUMN", multiple=True, help="Use only these. May be repeated."),
    click.option("--pos-label", metavar="LABEL", help="The positive class, unless labels are 0/1 or -1/1."),
    click.option("--instance-labels", is_flag=True, help="The labels belong to instances, not to bags."),
    click.option("--sep", help="The separator, such as ';' or tab."),
    click.option("--decimal", type=click.Choice([".", ","]), help="The decimal mark."),
    click.option("--encoding", default="utf-8", show_default=True, help="Such as cp1252 or utf-16."),
    click.option("--header/--no-header", default=None, help="Whether the first row names the columns."),
    click.option("--skip-rows", type=click.IntRange(0), default=0, help="Rows above the table."),
    click.option("--sheet", help="The sheet of a workbook."),
    click.option("--scale", is_flag=True, help="Standardise the features for the papers' methods too."),
    click.option(
        "--max-prototypes", type=click.IntRange(2), help="Sample this many prototypes, for large data."
    ),
]


def data_options(command: Callable) -> Callable:
    for option in reversed(_OPTIONS):
        command = option(command)
    return command


def load(source: str, reading: dict[str, Any]) -> Dataset:
    """A file if there is one, else a dataset of the catalogue."""
    if Path(source).is_file():
        return read_bags(source, **reading)
    if Path(source).suffix:
        raise ValueError(f"There is no file {source!r}.")
    return load_dataset(source)


def files_behind(source: str) -> list[Path]:
    """The files that loading `source` reads."""
    if Path(source).is_file() or source not in DATASETS:
        return [Path(source)]
    return [] if source in BUNDLED else list(folder_of(collection_of(source)).glob("*"))


def two_classes(data: Dataset, typed: str | None) -> tuple[np.ndarray, list]:
    """0 or 1 for each bag, and the names of those two classes. Several negative classes are pooled."""
    if data.y is None:
        raise ValueError("The bags have no labels. Name their column with --label.")
    classes = np.unique(data.y).tolist()
    listing = ", ".join(map(repr, classes[:10])) + (", ..." if len(classes) > 10 else "")
    if len(classes) == 1:
        raise ValueError(f"Every bag has the label {listing}, but two classes are needed.")
    if typed is None and classes not in ([0, 1], [-1, 1]):
        raise ValueError(f"The labels are {listing}. Name the positive one with --pos-label.")
    positive = classes[1] if typed is None else match_label(typed, data.y)
    if positive not in classes:
        raise ValueError(f"--pos-label is {typed!r}, but the labels are {listing}.")
    others = [label for label in classes if label != positive]
    return (data.y == positive).astype(int), [others[0] if len(others) == 1 else f"not {positive}", positive]


def describe(data: Dataset, y: np.ndarray, names: list) -> str:
    sizes = bag_sizes(data.bags)
    return (
        f"{len(y)} bags: {y.sum()} positive ({names[1]}), {len(y) - y.sum()} negative ({names[0]})\n"
        f"{sizes.sum()} instances, {sizes.min()} to {sizes.max()} in a bag; "
        f"{len(data.feature_names)} features"
    )
