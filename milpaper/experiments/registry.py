"""The experiments of `milpaper reproduce`, and how their tables reach the disk."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from milpaper.datasets.catalogue import BENCHMARKS, BIRDS, CLASSICS, COLLECTIONS
from milpaper.evaluation import Workers
from milpaper.experiments import (
    alpha_truth,
    dissimilarity_auc,
    dissimilarity_synthetic,
    mechanism,
    meeting,
    mixture_accuracy,
    mixture_synthetic,
    recommended,
)
from milpaper.experiments.results import DECIMALS
from milpaper.files import atomic


@dataclass(frozen=True)
class Experiment:
    """`run` takes the datasets at hand, if it needs any. With `summarise`, its table is kept as *_folds."""

    name: str
    about: str
    time: str  # on two cores, with every dataset at hand
    run: Callable[..., pd.DataFrame]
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
        left_out = [name for name in self.datasets if name not in datasets]
        if not left_out:
            return []
        held = {name for path in self.paths(folder) if path.exists() for name in _datasets_in(path)}
        return [name for name in left_out if name in held]

    def write(self, folder: Path, datasets: Sequence[str], workers: Workers) -> None:
        """Run, and replace the files only when all of them are complete."""
        table = self.run(datasets, workers) if self.datasets else self.run(workers)
        tables = [self.summarise(table), table] if self.summarise else [table]
        with ExitStack() as stack:
            for path, rows in zip(self.paths(folder), tables):
                temporary = stack.enter_context(atomic(path))
                rows.round(DECIMALS).to_csv(temporary, index=False, lineterminator="\n")


def _datasets_in(path: Path) -> set[str]:
    try:
        table = pd.read_csv(path)
    except ValueError as error:
        raise ValueError(f"{path} is not a table of results: {error}. Move or delete it.") from error
    return set(table.get("dataset", []))


_ALL = [
    Experiment(
        "dissimilarity-auc",
        "first paper, Table 1",
        "30 s",
        dissimilarity_auc.table,
        BENCHMARKS,
        dissimilarity_auc.summarise,
    ),
    Experiment(
        "dissimilarity-prototypes",
        "prototypes of one class",
        "30 s",
        dissimilarity_auc.one_class_prototypes,
        BENCHMARKS,
    ),
    Experiment(
        "dissimilarity-protocol",
        "the three unstated choices",
        "2 min",
        dissimilarity_auc.protocol_variants,
        BENCHMARKS,
    ),
    Experiment("dissimilarity-measures", "minmin, meanmin and maxmin", "10 s", dissimilarity_synthetic.table),
    Experiment(
        "mixture-synthetic",
        "second paper, Fig. 2",
        "20 s",
        mixture_synthetic.table,
        summarise=mixture_synthetic.summarise,
    ),
    Experiment("mixture-draws", "the luck of the draw", "20 s", mixture_synthetic.many_draws),
    Experiment("mixture-draws-by-alpha", "the same at three α", "1 min", mixture_synthetic.draws_by_alpha),
    Experiment("mixture-small-alpha", "smaller k, more bags", "20 s", mixture_synthetic.small_alpha),
    Experiment(
        "mixture-small-alpha-draws", "the same, draw by draw", "1 min", mixture_synthetic.small_alpha_draws
    ),
    Experiment(
        "mixture-small-alpha-fixed", "and with a fixed count", "20 s", mixture_synthetic.small_alpha_fixed
    ),
    Experiment(
        "mixture-accuracy",
        "second paper, Table 1",
        "11 min",
        mixture_accuracy.table,
        CLASSICS,
        mixture_accuracy.summarise,
    ),
    Experiment(
        "mixture-choices",
        "β, and what is held out",
        "3 min",
        mixture_accuracy.choices,
        CLASSICS,
    ),
    Experiment(
        "mixture-combiners", "the count, or the sum rule", "3 min", mixture_accuracy.combiners, CLASSICS
    ),
    Experiment("mixture-grid", "α at each SVM setting", "2 min", mixture_accuracy.grid, CLASSICS),
    Experiment(
        "recommended-auc",
        "the recommended model",
        "1 min",
        recommended.table,
        BENCHMARKS,
        recommended.summarise,
    ),
    Experiment(
        "recommended-baselines", "bag mean, minimum and maximum", "20 s", recommended.baselines, BENCHMARKS
    ),
    Experiment(
        "recommended-accuracy", "the five classic benchmarks", "1 min", recommended.accuracy, CLASSICS
    ),
    Experiment(
        "recommended-ablation",
        "one step undone at a time",
        "5 min",
        recommended.ablation,
        recommended.DEVELOPMENT,
    ),
    Experiment(
        "mechanism-imbalance",
        "negative bags thinned out",
        "6 min",
        mechanism.imbalance,
        COLLECTIONS["corel"] + COLLECTIONS["sival"],
    ),
    Experiment("mechanism-birds", "which instances are matched", "1 min", mechanism.birds, BIRDS),
    Experiment("alpha-coverage", "α and its interval on drawn bags", "1 min", alpha_truth.coverage),
    Experiment("alpha-stress", "α as the assumption breaks", "2 min", alpha_truth.stress),
    Experiment("alpha-birds", "α against real instance labels", "2 min", alpha_truth.birds, BIRDS),
    Experiment("meeting-map", "both methods on the polygon", "2 min", meeting.method_map),
    Experiment("meeting-map-draws", "each draw, with the sum rule", "3 min", meeting.map_draws),
    Experiment(
        "meeting-benchmarks", "mixture, and weighted prototypes", "4 min", meeting.benchmarks, BENCHMARKS
    ),
    Experiment("meeting-mean", "the mixture with the sum rule", "3 min", meeting.mean_benchmarks, BENCHMARKS),
]
EXPERIMENTS = {experiment.name: experiment for experiment in _ALL}
