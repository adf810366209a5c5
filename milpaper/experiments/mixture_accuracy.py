"""Table 1 of the second paper: the mixture classifier with an RBF SVM, on five benchmarks.

One protocol serves all five. Inside each training fold, the features are standardised, and C and γ are
chosen by the bag accuracy of an inner cross-validation.
"""

from collections.abc import Callable, Sequence
from itertools import product

import numpy as np
import pandas as pd
from sklearn.metrics.pairwise import euclidean_distances
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.svm import SVC
from sklearn.utils import gen_batches

from milpaper.bags import Bags, BagScaler, Dataset, split_like
from milpaper.datasets.catalogue import load_dataset
from milpaper.evaluation import N_FOLDS, SEED, SERIAL, Fold, Rows, Workers, make_folds, take
from milpaper.mixture.classifier import MixtureClassifier

REPEATS = 5
COSTS = [1, 10]
GAMMAS = [1, 2, 4, 8]  # in units of 1 / (median squared distance between training instances)
INNER_FOLDS = 3
#: Departures from the protocol. Each changes one thing, and keeps the C and γ that the fold chose.
CHOICES: dict[str, dict] = {
    "protocol": {},
    "beta from bags": {"beta": "bags"},
    "hold out bags": {"hold_out": "bags"},
    "Eq. 12": {"alpha": "lopu"},
    "no weight": {"alpha": 1.0},
}


class KernelFold:
    """One fold with all instance distances computed once. An instance is just its row number."""

    def __init__(self, data: Dataset, fold: Fold) -> None:
        train, test = fold
        instances = np.vstack(BagScaler().fit(take(data.bags, train)).transform(data.bags))
        # Numbered in sorted order, so that MixtureClassifier holds out what it would with the features.
        order = np.lexsort(instances.T)
        numbers = split_like(np.argsort(order)[:, None], data.bags)
        self.train: Bags = take(numbers, train)
        self.test: Bags = take(numbers, test)
        self.y_train, self.y_test = data.y[train], data.y[test]
        self.distances = euclidean_distances(instances[order], squared=True)
        self._kernel, self._found = np.empty_like(self.distances), np.empty(self.distances.size)
        rows = np.concatenate(self.train)
        self.median = float(np.median(self._look_up(self.distances, rows, rows), overwrite_input=True))

    def _look_up(self, matrix: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """`matrix[np.ix_(rows, columns)]`, several times faster, and valid until the next call."""
        rows, columns = rows.ravel().astype(int), columns.ravel().astype(int)
        found = self._found[: len(rows) * len(columns)].reshape(len(rows), len(columns))
        for batch in gen_batches(len(rows), 8):
            matrix[rows[batch]].take(columns, axis=1, out=found[batch], mode="clip")
        return found

    def kernel(self, gamma: float) -> Callable[[np.ndarray, np.ndarray], np.ndarray]:
        """The RBF kernel as a look-up, valid until the next call: Musk2's matrix takes 350 MB."""
        np.exp(np.multiply(self.distances, -gamma / self.median, out=self._kernel), out=self._kernel)
        # scikit-learn would copy a partial, and its matrix, for every fit. It does not copy a lambda.
        return lambda a, b: self._look_up(self._kernel, a, b)

    def choose(self) -> tuple[int, int]:
        """The C and γ with the best inner accuracy. Ties go to the smoother model."""
        inner, scores = StratifiedKFold(INNER_FOLDS, shuffle=True, random_state=SEED), {}
        for gamma in GAMMAS:
            kernel = self.kernel(gamma)
            for cost in COSTS:
                model = MixtureClassifier(SVC(C=cost, kernel=kernel), cv=INNER_FOLDS, random_state=SEED)
                accuracies = cross_val_score(model, self.train, self.y_train, cv=inner, error_score="raise")
                scores[cost, gamma] = round(accuracies.mean(), 9)
        return max(scores, key=scores.__getitem__)

    def score(self, cost: float, gamma: float, **settings: object) -> dict[str, float]:
        model = MixtureClassifier(SVC(C=cost, kernel=self.kernel(gamma)), random_state=SEED)
        model.set_params(**settings).fit(self.train, self.y_train)
        correct = int(np.sum(model.predict(self.test) == self.y_test))
        return {"correct": correct, "bags": len(self.test), "alpha": model.alpha_, "beta": model.beta_}


def _fold(name: str, number: int) -> KernelFold:
    data = load_dataset(name)
    return KernelFold(data, make_folds(data.y, REPEATS)[number])


def score_fold(name: str, number: int, choices: Sequence[str] = ("protocol",)) -> Rows:
    """Choose C and γ on the training bags of one fold, then score its test bags."""
    fold = _fold(name, number)
    cost, gamma = fold.choose()
    key = {"dataset": name, "fold": number, "C": cost, "gamma": gamma}
    return [key | {"choice": choice} | fold.score(cost, gamma, **CHOICES[choice]) for choice in choices]


def table(datasets: Sequence[str], workers: Workers = SERIAL) -> pd.DataFrame:
    """The chosen setting, the count of correct bags and α, for each dataset and fold."""
    tasks = product(datasets, range(REPEATS * N_FOLDS))
    return workers.table(score_fold, tasks, "folds").drop(columns="choice")


def summarise(folds: pd.DataFrame) -> pd.DataFrame:
    """The mean and standard deviation of the repeats' accuracies, and the mean α."""
    repeats = _pool(folds.assign(repeat=folds["fold"] // N_FOLDS), ["dataset", "repeat"])
    columns = {"accuracy": ("accuracy", "mean"), "sd": ("accuracy", "std"), "alpha": ("alpha", "mean")}
    return repeats.groupby("dataset", sort=False).agg(**columns).reset_index()


def choices(datasets: Sequence[str], workers: Workers = SERIAL) -> pd.DataFrame:
    """Accuracy, α and β under each of `CHOICES`, on the first 10 folds."""
    tasks = product(datasets, range(N_FOLDS), [list(CHOICES)])
    return _pool(workers.table(score_fold, tasks, "folds"), ["dataset", "choice"])


def _score_grid(name: str, number: int) -> Rows:
    fold = _fold(name, number)
    return [{"dataset": name, "C": c, "gamma": g} | fold.score(c, g) for c, g in product(COSTS, GAMMAS)]


def grid(datasets: Sequence[str], workers: Workers = SERIAL) -> pd.DataFrame:
    """Accuracy and α at each fixed setting, on the first 10 folds. Nothing is chosen from this table."""
    folds = workers.table(_score_grid, product(datasets, range(N_FOLDS)), "folds")
    return _pool(folds, ["dataset", "C", "gamma"])


def _pool(folds: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    groups = folds.groupby(by, sort=False)
    accuracy = 100 * groups["correct"].sum() / groups["bags"].sum()
    return groups[["alpha", "beta"]].mean().assign(accuracy=accuracy).reset_index()
