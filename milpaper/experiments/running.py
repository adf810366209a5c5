"""Running and resuming experiments, and saving their tables."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from milpaper.datasets.catalogue import at_hand, by_collection, load_collection
from milpaper.dissimilarity import precompute_dissimilarities
from milpaper.evaluation import SERIAL, Rows, Workers
from milpaper.experiments.results import DECIMALS
from milpaper.saved import atomic

Run = Callable[..., pd.DataFrame]


def over(task: Callable[..., Rows], *axes: Iterable) -> Run:
    """Run `task` on each combination of values from `axes`. Any datasets are the first axis."""

    def run(*datasets: Sequence[str], workers: Workers = SERIAL) -> pd.DataFrame:
        return workers.table(task, product(*datasets, *axes), "tasks")

    return run


def over_precomputed(task: Callable[[str, Any, np.ndarray], Rows], axis: Iterable) -> Run:
    """Like :func:`over`, but `task` also gets the dissimilarities, computed once for each collection."""

    def run(datasets: Sequence[str], workers: Workers = SERIAL) -> pd.DataFrame:
        tables = []
        for collection, names in by_collection(datasets).items():
            pairs = precompute_dissimilarities(list(load_collection(collection).bags))
            tables.append(workers.table(task, product(names, axis, [pairs]), collection))
        return pd.concat(tables, ignore_index=True)

    return run


@dataclass(frozen=True)
class Experiment:
    """`run` takes the available datasets, if it needs any. With `summarise`, its table is kept as *_folds."""

    name: str
    about: str
    time: str  # on two cores, with every dataset available
    run: Run
    datasets: Sequence[str] = ()
    summarise: Callable[[pd.DataFrame], pd.DataFrame] | None = None

    def path(self, folder: Path, suffix: str = "") -> Path:
        return folder / f"{self.name.replace('-', '_')}{suffix}.csv"

    def paths(self, folder: Path) -> list[Path]:
        """All the files that this experiment writes."""
        suffixes = ["", "_folds"] if self.summarise else [""]
        return [self.path(folder, suffix) for suffix in suffixes]

    def is_finished(self, folder: Path, datasets: Sequence[str]) -> bool:
        """Whether `folder` has this experiment's files, with rows for all of `datasets`."""
        return all(path.exists() and set(datasets) <= _datasets_in(path) for path in self.paths(folder))

    def would_lose(self, folder: Path, datasets: Sequence[str]) -> list[str]:
        """The datasets that have rows in `folder`, and would have none after a run on `datasets`."""
        paths = [path for path in self.paths(folder) if path.exists()]
        left_out = [name for name in self.datasets if name not in datasets]
        return [name for name in left_out if any(name in _datasets_in(path) for path in paths)]

    def write(self, folder: Path, datasets: Sequence[str], workers: Workers, *, resume: bool = False) -> None:
        """Run, and replace the files only when all of them are complete. Only a subclass can `resume`."""
        table = self.run(datasets, workers=workers) if self.datasets else self.run(workers=workers)
        self._save(folder, table)

    def _save(self, folder: Path, table: pd.DataFrame) -> None:
        tables = [self.summarise(table), table] if self.summarise else [table]
        with ExitStack() as stack:
            for path, rows in zip(self.paths(folder), tables):
                temporary = stack.enter_context(atomic(path))
                rows.round(DECIMALS).to_csv(temporary, index=False, lineterminator="\n")


@dataclass(frozen=True)
class CellExperiment(Experiment):
    """An experiment with a cell for each dataset and method. A resumed run computes only missing cells.

    `run` takes a dataset and a method. Until the last cell is done, the folds are kept in a *.partial file.
    """

    methods: Sequence[str] = ()

    def is_finished(self, folder: Path, datasets: Sequence[str]) -> bool:
        """Whether `folder` has this experiment's files, with all cells of `datasets`, and no later run."""
        has_files = super().is_finished(folder, datasets) and not self._partial(folder).exists()
        return has_files and not self._missing(self._known(folder), datasets)

    def write(self, folder: Path, datasets: Sequence[str], workers: Workers, *, resume: bool = False) -> None:
        """Run, and replace the files only when all cells are complete."""
        tables = self._known(folder) if resume else []
        for cell in self._missing(tables, datasets):
            tables.append(self.run(*cell, workers).round(DECIMALS))  # as they would come back from the file
            with atomic(self._partial(folder)) as temporary:
                pd.concat(tables).to_csv(temporary, index=False)
        cells = pd.DataFrame(product(datasets, self.methods), columns=["dataset", "method"])
        self._save(folder, cells.merge(pd.concat(tables), how="left"))
        self._partial(folder).unlink(missing_ok=True)

    def _partial(self, folder: Path) -> Path:
        return self.path(folder, "_folds").with_suffix(".partial")

    def _known(self, folder: Path) -> list[pd.DataFrame]:
        """The folds of an interrupted run, or else those of a finished one, or else nothing."""
        for path in (self._partial(folder), self.path(folder, "_folds")):
            if path.exists():
                return [_read(path, ["dataset", "method", "fold", "auc", "accuracy"])]
        return []

    def _missing(self, tables: list[pd.DataFrame], datasets: Sequence[str]) -> list[tuple[str, str]]:
        done = {cell for table in tables for cell in zip(table["dataset"], table["method"])}
        return [cell for cell in product(datasets, self.methods) if cell not in done]


def run_all(
    experiments: list[Experiment],
    out: Path,
    workers: Workers,
    resume: bool,
    require_all: bool,
    overwrite: bool,
) -> Iterator[str]:
    """Run the experiments on the available datasets, and yield a line for each step. Checks come first."""
    needed = dict.fromkeys(name for experiment in experiments for name in experiment.datasets)
    usable = at_hand(needed)
    if require_all and (missing := [name for name in needed if name not in usable]):
        raise ValueError(f"Missing or corrupt: {_describe(missing)}")
    plans = []
    for experiment in experiments:
        datasets = [name for name in experiment.datasets if name in usable]
        skip = ""
        if experiment.datasets and not datasets:
            skip = "none of its datasets is available"
        elif resume and experiment.is_finished(out, datasets):
            skip = "already finished"
        elif not overwrite and (lost := experiment.would_lose(out, datasets)):
            raise ValueError(
                f"{experiment.name} would lose its rows in {out} for data that is not available: "
                f"{_describe(lost)} Or choose another --out, or pass --overwrite to drop those rows."
            )
        plans.append((experiment, datasets, skip))

    out.mkdir(parents=True, exist_ok=True)
    for number, (experiment, datasets, skip) in enumerate(plans, start=1):
        yield f"[{number}/{len(plans)}] {experiment.name} (about {experiment.time})"
        if left_out := [name for name in experiment.datasets if name not in usable]:
            yield f"  left out: {_describe(left_out)}"
        if not skip:
            experiment.write(out, datasets, workers, resume=resume)
        yield f"  skipped: {skip}" if skip else f"  wrote {experiment.path(out)}"


def _describe(missing: Sequence[str]) -> str:
    return f"{', '.join(missing)}. Run `milpaper fetch {' '.join(by_collection(missing))}`."


def _read(path: Path, columns: list[str] | None = None) -> pd.DataFrame:
    try:
        return pd.read_csv(path, usecols=columns)
    except ValueError as error:
        raise ValueError(f"{path} is not a table of results: {error}. Move or delete it.") from error


def _datasets_in(path: Path) -> set[str]:
    return set(_read(path).get("dataset", []))
