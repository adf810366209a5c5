"""ALP-SVM's row of the second paper's Table 1, with its hyperparameters chosen in two ways.

Its authors chose them by cross-validation, and describe no outer loop. Here both ways search the authors'
grid one parameter at a time, since its 120 combinations would take an hour. A search of all 120 could only
raise the best cross-validated score.
"""

from collections.abc import Sequence
from functools import cache

import pandas as pd

from milpaper.bags.arrays import take
from milpaper.datasets.catalogue import CLASSICS, load_dataset
from milpaper.evaluation import N_FOLDS, SERIAL, Rows, Workers, benchmark_folds, mean_and_se
from milpaper.experiments.running import Experiment
from milpaper.rivals.alp_svm import ALPSVM
from milpaper.rivals.search import Grid, Setting, coordinate_search

NESTED = "inside the training folds"
BEST = "best cross-validated"


def score_fold(name: str, number: int, grid: Grid | None = None) -> Rows:
    """Let ALP-SVM choose from `grid` on the training bags of one fold, then score its test bags."""
    data = load_dataset(name)
    train, test = benchmark_folds(name)[number]
    model = ALPSVM(grid=grid, scoring="accuracy").fit(take(data.bags, train), data.y[train])
    accuracy = 100 * model.score(take(data.bags, test), data.y[test])
    setting = {key: value for key, value in model.best_params_.items() if key != "scaling"}
    return [{"dataset": name, "chosen": NESTED, "fold": number, **setting, "accuracy": accuracy}]


def nested(name: str, workers: Workers = SERIAL) -> pd.DataFrame:
    """Nested cross-validation: each fold tunes its own hyperparameters, without its test bags."""
    return workers.table(score_fold, [(name, number) for number in range(N_FOLDS)], name)


def best_cross_validated(name: str, workers: Workers = SERIAL) -> pd.DataFrame:
    """The hyperparameters that score best on the test bags. This is optimistic, and shows by how much."""

    @cache
    def folds_of(*values: float) -> pd.DataFrame:
        grid = {key: [value] for key, value in zip(ALPSVM.GRID, values)}
        return workers.table(score_fold, [(name, number, grid) for number in range(N_FOLDS)], name)

    def score(setting: Setting) -> float:
        return folds_of(*setting.values())["accuracy"].mean()

    best = coordinate_search(ALPSVM.GRID, score)
    return folds_of(*best.values()).assign(chosen=BEST)


def table(datasets: Sequence[str], workers: Workers = SERIAL) -> pd.DataFrame:
    """The hyperparameters and the accuracy of each dataset, tuning protocol and fold."""
    tables = [way(name, workers) for name in datasets for way in (nested, best_cross_validated)]
    return pd.concat(tables, ignore_index=True)


def summarise(folds: pd.DataFrame) -> pd.DataFrame:
    """The mean accuracy with its standard error, and the mean witness rate, which is ALP-SVM's p*."""
    keys = list(folds.filter(["dataset", "chosen"]))
    return mean_and_se(folds, keys, score="accuracy").join(folds.groupby(keys)["share"].mean(), on=keys)


EXPERIMENTS = [Experiment("alp-accuracy", "ALP-SVM, tuned in two ways", "8 min", table, CLASSICS, summarise)]
