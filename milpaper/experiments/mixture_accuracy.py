"""Table 1 of the second paper: the mixture classifier with an RBF SVM, on five benchmarks.

One protocol serves all five. Inside each training fold, the features are standardised, and C and γ are
chosen by the bag accuracy of an inner cross-validation. `plain_svms` defines the SVMs. The tables get the
same ones from a shortcut.
"""

from collections.abc import Callable, Sequence
from itertools import product

import numpy as np
import pandas as pd
from sklearn.metrics.pairwise import euclidean_distances
from sklearn.model_selection import cross_val_score
from sklearn.svm import SVC

from milpaper.bags import Bags, BagScaler
from milpaper.datasets.catalogue import load_dataset
from milpaper.evaluation import N_FOLDS, SEED, SERIAL, Rows, Workers, benchmark_folds, make_folds, take
from milpaper.experiments._shortcuts.kernel_look_up import look_up_svms
from milpaper.mixture.classifier import MixtureClassifier

REPEATS = 5
COSTS = [1, 10]
GAMMAS = [1, 2, 4, 8]  # in units of 1 / (median squared distance between training instances)
INNER_FOLDS = 3
#: Departures from the protocol. Each changes one thing, and keeps the C and γ that the fold chose.
CHOICES: dict[str, dict[str, str | float]] = {
    "protocol": {},
    "beta from bags": {"beta": "bags"},
    "hold out bags": {"hold_out": "bags"},
    "Eq. 12": {"alpha": "lopu"},
    "no weight": {"alpha": 1.0},
}
#: The same for the way in which a bag gets its label.
COMBINERS: dict[str, dict[str, str | float]] = {"protocol": {}, "mean": {"combine": "mean"}}

MakeSvm = Callable[[float, float], SVC]
Svms = Callable[[Bags, np.ndarray], tuple[Bags, MakeSvm]]


def plain_svms(bags: Bags, train: np.ndarray) -> tuple[Bags, MakeSvm]:
    """The bags as the SVMs take them, and a maker of an RBF SVM for each C and γ."""
    known = np.vstack(take(bags, train))
    median = np.median(euclidean_distances(known, squared=True))
    return bags, lambda cost, gamma: SVC(C=cost, gamma=gamma / median)


class SvmFold:
    """One fold of one dataset, standardised on its training bags."""

    def __init__(self, name: str, number: int, svms: Svms = look_up_svms) -> None:
        data = load_dataset(name)
        train, test = benchmark_folds(name, REPEATS)[number]
        scaled = BagScaler().fit(take(data.bags, train)).transform(data.bags)
        bags, self.make_svm = svms(scaled, train)
        self.train = take(bags, train)
        self.test = take(bags, test)
        self.y_train = data.y[train]
        self.y_test = data.y[test]

    def choose(self) -> tuple[int, int]:
        """The C and γ with the best inner accuracy. Ties go to the smoother model."""
        inner = make_folds(self.y_train, repeats=1, n_folds=INNER_FOLDS)
        scores = {}
        for gamma, cost in product(GAMMAS, COSTS):
            model = MixtureClassifier(self.make_svm(cost, gamma), cv=INNER_FOLDS, random_state=SEED)
            accuracies = cross_val_score(model, self.train, self.y_train, cv=inner, error_score="raise")
            scores[cost, gamma] = round(accuracies.mean(), 9)
        return max(scores, key=lambda setting: scores[setting])

    def score(self, cost: float, gamma: float, **settings: str | float) -> dict[str, float]:
        """Fit on the training bags, and count the test bags that get the right label."""
        model = MixtureClassifier(self.make_svm(cost, gamma), random_state=SEED).set_params(**settings)
        model.fit(self.train, self.y_train)
        correct = int(np.sum(model.predict(self.test) == self.y_test))
        return {"correct": correct, "bags": len(self.test), "alpha": model.alpha_, "beta": model.beta_}


def score_fold(name: str, number: int, choices: Sequence[str] = ("protocol",)) -> Rows:
    """Choose C and γ on the training bags of one fold, then score its test bags."""
    fold = SvmFold(name, number)
    cost, gamma = fold.choose()
    key = {"dataset": name, "fold": number, "C": cost, "gamma": gamma}
    settings = CHOICES | COMBINERS
    return [key | {"choice": choice} | fold.score(cost, gamma, **settings[choice]) for choice in choices]


def table(datasets: Sequence[str], workers: Workers = SERIAL) -> pd.DataFrame:
    """The chosen setting, the count of correct bags and α, for each dataset and fold."""
    tasks = product(datasets, range(REPEATS * N_FOLDS))
    return workers.table(score_fold, tasks, "folds").drop(columns="choice")


def summarise(folds: pd.DataFrame) -> pd.DataFrame:
    """The mean and standard deviation of the repeats' accuracies, and the mean α."""
    repeats = _pool(folds.assign(repeat=folds["fold"] // N_FOLDS), ["dataset", "repeat"])
    summary = repeats.groupby("dataset", sort=False).agg(
        accuracy=("accuracy", "mean"), sd=("accuracy", "std"), alpha=("alpha", "mean")
    )
    return summary.reset_index()


def choices(datasets: Sequence[str], workers: Workers = SERIAL) -> pd.DataFrame:
    """Accuracy, α and β under each of `CHOICES`, on the first 10 folds."""
    tasks = product(datasets, range(N_FOLDS), [list(CHOICES)])
    return _pool(workers.table(score_fold, tasks, "folds"), ["dataset", "choice"])


def combiners(datasets: Sequence[str], workers: Workers = SERIAL) -> pd.DataFrame:
    """The same for `COMBINERS`: the paper's count of concept instances, and the sum rule on posteriors."""
    tasks = product(datasets, range(N_FOLDS), [list(COMBINERS)])
    return _pool(workers.table(score_fold, tasks, "folds"), ["dataset", "choice"])


def _score_grid(name: str, number: int) -> Rows:
    fold = SvmFold(name, number)
    return [
        {"dataset": name, "C": cost, "gamma": gamma, **fold.score(cost, gamma)}
        for cost, gamma in product(COSTS, GAMMAS)
    ]


def grid(datasets: Sequence[str], workers: Workers = SERIAL) -> pd.DataFrame:
    """Accuracy and α at each fixed setting, on the first 10 folds. Nothing is chosen from this table."""
    folds = workers.table(_score_grid, product(datasets, range(N_FOLDS)), "folds")
    return _pool(folds, ["dataset", "C", "gamma"])


def _pool(folds: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    groups = folds.groupby(by, sort=False)
    accuracy = 100 * groups["correct"].sum() / groups["bags"].sum()
    return groups[["alpha", "beta"]].mean().assign(accuracy=accuracy).reset_index()
