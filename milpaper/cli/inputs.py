"""The arguments that the commands share, and loading the data that they name."""

import warnings
from collections.abc import Callable, Sequence
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import click
import numpy as np
from joblib import cpu_count
from threadpoolctl import threadpool_limits

from milpaper.bags import Dataset
from milpaper.bags.arrays import bag_sizes
from milpaper.bags.labels import Label, check_class_sizes, positive_class
from milpaper.bags.options import counted, option
from milpaper.datasets.catalogue import DATASETS, collection_of, load_dataset
from milpaper.datasets.download import files_of, store
from milpaper.datasets.readers import read_bags
from milpaper.datasets.readers.cells import match_label
from milpaper.datasets.readers.folder import list_files
from milpaper.datasets.readers.options import Options
from milpaper.methods import METHODS, has_parameter

Reading = dict[str, Any]  # arguments of read_bags, as click collects them


def _limit_threads(context: click.Context, _: click.Parameter, jobs: int) -> int:
    if jobs == 1:  # with more, joblib limits the threads of each
        context.with_resource(threadpool_limits(1))
    return jobs


jobs_option = click.option(
    "--jobs",
    type=click.IntRange(1),
    default=cpu_count,
    callback=_limit_threads,
    help="The cores to use, by default all. Results do not change.",
)
method_option = click.option("--method", type=click.Choice(METHODS), default="multiview", show_default=True)
_OPTIONS = [
    click.option("--labels", metavar="TABLE", help="For a folder: a row for each file to read."),
    click.option("--bag", metavar="COLUMN", help="The column of bag ids: a name, or a position from 0."),
    click.option("--label", metavar="COLUMN", help="The column of labels."),
    click.option("--file", metavar="COLUMN", help="The column of file names, if several make one bag."),
    click.option("--skip-missing", is_flag=True, help="Leave out rows whose file is absent or empty."),
    click.option("--group", metavar="COLUMN", help="Bags that share its value are held out together."),
    click.option(
        "--group-pattern", metavar="REGEX", help="The part of the id, or of --group, that is the group."
    ),
    click.option("--independent", is_flag=True, help="The bags are independent, and have no groups."),
    click.option("--ignore", metavar="COLUMN", multiple=True, help="Not a feature. May be repeated."),
    click.option("--features", metavar="COLUMN", multiple=True, help="Use only these. May be repeated."),
    click.option("--keep", metavar="COLUMN", multiple=True, help="Keep as a feature. May be repeated."),
    click.option("--pos-label", metavar="LABEL", help="The positive class, against all others."),
    click.option("--instance-labels", is_flag=True, help="The labels belong to instances, not to bags."),
    click.option("--sep", help="The separator, such as ';' or tab."),
    click.option("--decimal", type=click.Choice([".", ","]), help="The decimal mark."),
    click.option("--encoding", default="utf-8", show_default=True, help="Such as cp1252 or utf-16."),
    click.option("--header/--no-header", default=None, help="Whether the first row names the columns."),
    click.option("--skip-rows", type=click.IntRange(0), default=0, help="Rows to skip above the table."),
    click.option("--sheet", help="The sheet of a workbook."),
    click.option("--scale", is_flag=True, help="Standardise the features for the papers' methods too."),
    click.option("--class-weight", type=click.Choice(["balanced"]), help="Give all classes equal weight."),
    click.option(
        "--max-prototypes", type=click.IntRange(2), help="Sample this many prototypes, for large data."
    ),
]


def data_options(command: Callable) -> Callable:
    for add in reversed(_OPTIONS):
        command = add(command)
    return command


def load(source: str, reading: Reading) -> Dataset:
    """A file or a folder if there is one, else a dataset of the catalogue."""
    # For bag labels, --pos-label is applied later, by number_classes.
    reading = reading if reading.get("instance_labels") else reading | {"pos_label": None}
    if is_user_data(source) or source not in DATASETS and (Path(source).suffix or reading.get("labels")):
        return read_bags(source, **reading)
    data = load_dataset(source)
    Options(**reading).refuse(sorted(set(reading) - {"skip_labels"}), f"{source!r}, which is not a file")
    return data


def is_user_data(source: str) -> bool:
    """Whether `source` is a file, or a folder of bags. A folder of downloads may have a dataset's name."""
    if source in DATASETS and Path(source).is_dir():
        downloads = {Path(name).name for name in files_of(collection_of(source))}
        return any(path.name not in downloads for path in Path(source).glob("[!.]*"))
    return Path(source).exists()


def input_files(*sources: str | None) -> list[Path]:
    """The files that loading these reads."""
    paths = []
    for source in filter(None, sources):
        if is_user_data(source) or source not in DATASETS:
            paths += list_files(Path(source), None)[0] if Path(source).is_dir() else [Path(source)]
        else:
            paths += [store().abspath / name for name in files_of(collection_of(source))]
    return paths


def number_classes(data: Dataset, typed: str | None) -> tuple[np.ndarray, list[Label]]:
    """The number of each bag's class, and their names. Of two, 1 is positive. `typed` pools all others."""
    if data.y is None:
        raise ValueError(
            "The bags have no labels. Name their column with --label, and for a folder give --labels."
        )
    classes = np.unique(data.y).tolist()
    if len(classes) == 1:
        raise ValueError(f"Every bag has the label {classes[0]!r}, but two classes are needed.")
    if len(classes) > 2 and typed is None:
        if data.y.dtype.kind == "f" or len(classes) > len(data.y) / 2:
            raise ValueError(
                f"The {len(data.y)} bags have {len(classes)} labels, which do not look like classes. "
                "Set --pos-label, or another --label."
            )
        check_class_sizes(data.y)
        return np.searchsorted(classes, data.y), classes
    positive = positive_class(data.y, match_label(typed, data.y))
    others = [label for label in classes if label != positive]
    # A rare class among the pooled ones does no harm, unless it is the positive one misspelt.
    alike = get_close_matches(str(positive), [each for each in others if isinstance(each, str)], cutoff=0.8)
    needed = [positive, *(alike if len(others) > 1 else others)]
    check_class_sizes([label for label in data.y.tolist() if label in needed])
    if len(others) > 1:
        shown = ", ".join(map(repr, others[:20])) + (", ..." if len(others) > 20 else "")
        warnings.warn(f"These {len(others)} classes are pooled as negative: {shown}.", stacklevel=2)
    negative = others[0] if len(others) == 1 else f"not {positive}"
    return (data.y == positive).astype(int), [negative, positive]


def check_prototypes(methods: Sequence[str], max_prototypes: int | None) -> None:
    if max_prototypes and not any(has_parameter(method, "max_prototypes") for method in methods):
        raise ValueError(f"{option('max_prototypes')} cannot apply to {' or '.join(methods)}. Leave it out.")


def describe(data: Dataset, y: np.ndarray, names: list[Label]) -> str:
    sizes = bag_sizes(data.bags)
    groups = "" if data.groups is None else f" in {counted(len(set(data.groups)), 'group')}"
    counts = ", ".join(f"{count} {name}" for count, name in zip(np.bincount(y), names))
    if len(names) == 2:
        counts = f"{y.sum()} positive ({names[1]}), {len(y) - y.sum()} negative ({names[0]})"
    return (
        f"{len(y)} bags{groups}: {counts}\n"
        f"{sizes.sum()} instances, {sizes.min()} to {sizes.max()} in a bag; "
        f"{counted(len(data.feature_names), 'feature')}"
    )
