"""Table 1 of the second paper: the mixture classifier with an RBF SVM, on five benchmarks.

One protocol serves all five. Inside each training fold, the features are standardised, and C and γ are
chosen by the bag accuracy of an inner cross-validation.
"""

from collections.abc import Sequence
from itertools import product

import numpy as np
import pandas as pd
from sklearn.metrics.pairwise import euclidean_distances
from sklearn.model_selection import cross_val_score
from sklearn.svm import SVC

from milpaper.bags import BagScaler
from milpaper.bags.arrays import take
from milpaper.datasets.catalogue import CLASSICS, load_dataset
from milpaper.evaluation import N_FOLDS, SEED, SERIAL, Rows, Workers, make_folds, paper_folds
from milpaper.experiments.running import Experiment
from milpaper.mixture.classifier import MixtureClassifier

REPEATS = 5
COSTS = [1, 10]
GAMMAS = [1, 2, 4, 8]  # in units of 1 / (median squared distance between training instances)
WIDER_GAMMAS = [0.25, 1, 4]
INNER_FOLDS = 3
#: Departures from the protocol. Each changes one thing, and keeps the C and γ that the fold chose.
CHOICES: dict[str, dict[str, str | float]] = {
    "protocol": {},
    "beta from bags": {"beta": "bags"},
    "hold out bags": {"hold_out": "bags"},
    "Eq. 12": {"alpha": "lopu"},
    "no weight": {"alpha": 1.0},
    "mean": {"combine": "mean"},
}


class SvmFold:
    """One fold of one dataset, standardised on its training bags if it is to `scale`."""

    def __init__(self, name: str, number: int, scale: bool = True) -> None:
        data = load_dataset(name)
        train, test = paper_folds(name, REPEATS)[number]
        bags = BagScaler().fit(take(data.bags, train)).transform(data.bags) if scale else data.bags
        self.train = take(bags, train)
        self.test = take(bags, test)
        self.y_train = data.y[train]
        self.y_test = data.y[test]
        self.median = np.median(euclidean_distances(np.vstack(self.train), squared=True))

    def model(self, cost: float, gamma: float, **settings: str | float) -> MixtureClassifier:
        """The mixture classifier with an RBF SVM."""
        svm = SVC(C=cost, gamma=gamma / self.median)
        return MixtureClassifier(svm, random_state=SEED).set_params(**settings)

    def choose(self, gammas: Sequence[float] = GAMMAS) -> tuple[int, float]:
        """The C and γ with the best inner accuracy. Ties go to the smoother model."""
        inner = make_folds(self.y_train, repeats=1, n_folds=INNER_FOLDS)
        scores = {}
        for gamma, cost in product(gammas, COSTS):
            model = self.model(cost, gamma, cv=INNER_FOLDS)
            accuracies = cross_val_score(model, self.train, self.y_train, cv=inner, error_score="raise")
            scores[cost, gamma] = round(accuracies.mean(), 9)
        return max(scores, key=lambda setting: scores[setting])

    def score(self, cost: float, gamma: float, **settings: str | float) -> dict[str, float]:
        """Fit on the training bags, and count the test bags that get the correct label."""
        model = self.model(cost, gamma, **settings).fit(self.train, self.y_train)
        correct = int(np.sum(model.predict(self.test) == self.y_test))
        return {"correct": correct, "bags": len(self.test), "alpha": model.alpha_, "beta": model.beta_}


def score_fold(name: str, number: int, choices: Sequence[str] = ("protocol",)) -> Rows:
    """Choose C and γ on the training bags of one fold, then score its test bags."""
    fold = SvmFold(name, number)
    cost, gamma = fold.choose()
    key = {"dataset": name, "fold": number, "C": cost, "gamma": gamma}
    return [key | {"choice": choice} | fold.score(cost, gamma, **CHOICES[choice]) for choice in choices]


def table(datasets: Sequence[str], workers: Workers = SERIAL) -> pd.DataFrame:
    """The chosen C and γ, the count of correct bags and α, for each dataset and fold."""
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


def score_variant(name: str, features: str, number: int) -> Rows:
    """One fold with a wider grid, and with features that are "standardised" or "as given"."""
    fold = SvmFold(name, number, scale=features == "standardised")
    key = {"dataset": name, "features": features, "fold": number}
    return [key | fold.score(*fold.choose(WIDER_GAMMAS))]


def variants(datasets: Sequence[str], workers: Workers = SERIAL) -> pd.DataFrame:
    """The images as given. Elephant, which falls short of the printed table, is also standardised."""
    cases = [(name, "as given") for name in datasets] + [("elephant", "standardised")]
    return workers.table(
        score_variant, [(*case, n) for case in cases for n in range(REPEATS * N_FOLDS)], "folds"
    )


def _score_grid(name: str, number: int) -> Rows:
    fold = SvmFold(name, number)
    return [
        {"dataset": name, "C": cost, "gamma": gamma, **fold.score(cost, gamma)}
        for cost, gamma in product(COSTS, GAMMAS)
    ]


def grid(datasets: Sequence[str], workers: Workers = SERIAL) -> pd.DataFrame:
    """Accuracy and α at each fixed C and γ, on the first 10 folds. Nothing is chosen from this table."""
    folds = workers.table(_score_grid, product(datasets, range(N_FOLDS)), "folds")
    return _pool(folds, ["dataset", "C", "gamma"])


def _pool(folds: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    groups = folds.groupby(by, sort=False)
    accuracy = 100 * groups["correct"].sum() / groups["bags"].sum()
    return groups[["alpha", "beta"]].mean().assign(accuracy=accuracy).reset_index()


EXPERIMENTS = [
    Experiment("mixture-accuracy", "second paper, Table 1", "35 min", table, CLASSICS, summarise),
    Experiment("mixture-choices", "beta, holding out, combining", "9 min", choices, CLASSICS),
    Experiment("mixture-grid", "alpha at each C and gamma", "7 min", grid, CLASSICS),
    Experiment("mixture-variants", "unscaled, and a wider grid", "6 min", variants, CLASSICS[2:]),
]
