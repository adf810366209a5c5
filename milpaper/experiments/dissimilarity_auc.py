"""Table 1 of the first paper, and its variants: the 1-NN in a dissimilarity space, over 5 × 10 folds.

The AUCs are those of DissimilarityClassifier, found faster. The problems of a collection share one matrix
and one set of folds. A squared distance is a sum over columns, so it is summed once for each class of
prototypes, and each problem only puts those sums together.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from milpaper.bags import BagScaler
from milpaper.datasets.catalogue import by_collection, class_number, load_collection
from milpaper.dissimilarity.classifier import neighbour_score
from milpaper.dissimilarity.measures import bag_dissimilarities
from milpaper.dissimilarity.space import DIRECTIONS, class_dependent
from milpaper.evaluation import SERIAL, Fold, Rows, Workers, auc, make_folds, mean_and_se

REPEATS = 5
TABLE_DIRECTIONS = ["to", "from", "cd", "avg"]
Space = tuple[str, str]  # a direction, and the class of the prototypes
TABLE_SPACES = [(direction, "all") for direction in TABLE_DIRECTIONS]
ONE_CLASS_SPACES = [(direction, side) for side in ("positive", "negative") for direction in ("to", "from")]
#: Each undoes one of the three choices that the paper does not state.
VARIANTS = ["scaled features", "raw columns", "hard labels"]


def table(datasets: Sequence[str], workers: Workers = SERIAL) -> pd.DataFrame:
    """The AUC of each dataset, direction and fold."""
    return fold_aucs(datasets, TABLE_SPACES, workers).drop(columns="prototypes")


def summarise(folds: pd.DataFrame) -> pd.DataFrame:
    return mean_and_se(folds, ["dataset", "direction"])


def one_class_prototypes(datasets: Sequence[str], workers: Workers = SERIAL) -> pd.DataFrame:
    """The experiment of Section 6: "to" and "from" with the prototypes of one class."""
    return mean_and_se(fold_aucs(datasets, ONE_CLASS_SPACES, workers), ["dataset", "direction", "prototypes"])


def protocol_variants(datasets: Sequence[str], workers: Workers = SERIAL) -> pd.DataFrame:
    """Table 1 again for each of `VARIANTS`."""
    runs = [fold_aucs(datasets, TABLE_SPACES, workers, each).assign(variant=each) for each in VARIANTS]
    return mean_and_se(pd.concat(runs), ["dataset", "variant", "direction"])


def fold_aucs(
    datasets: Sequence[str],
    spaces: Sequence[Space],
    workers: Workers = SERIAL,
    variant: str | None = None,
    repeats: int = REPEATS,
) -> pd.DataFrame:
    """The AUC of each dataset, space and fold."""
    tables = []
    for collection, names in by_collection(datasets).items():
        data = load_collection(collection)
        # Scaled once, on all bags. That uses no label, and lets the folds share one matrix.
        bags = BagScaler().fit_transform(data.bags) if variant == "scaled features" else data.bags
        matrix, problems = bag_dissimilarities(bags), {name: data.y == class_number(name) for name in names}
        matrices = np.array([matrix.T, matrix])
        folds = enumerate(make_folds(data.y, repeats))
        tasks = [(matrices, problems, spaces, variant, number, fold) for number, fold in folds]
        tables.append(workers.table(score_fold, tasks, collection))
    return pd.concat(tables, ignore_index=True)


def score_fold(
    matrices: np.ndarray,
    problems: dict[str, np.ndarray],
    spaces: Sequence[Space],
    variant: str | None,
    number: int,
    fold: Fold,
) -> Rows:
    """One fold of every problem. `problems` gives each name its mask of positive bags.

    `matrices` holds "to" and "from", each with a row for each prototype.
    """
    train, test = fold
    sums = _ClassSums(matrices, list(problems.values()), variant, fold)
    rows = []
    for direction, prototypes in spaces:
        for problem, (name, positive) in enumerate(problems.items()):
            scores = neighbour_score(sums.distances(problem, direction, prototypes), positive[train])
            area = auc(positive[test], scores > 0.5 if variant == "hard labels" else scores)
            rows.append(
                {
                    "dataset": name,
                    "direction": direction,
                    "prototypes": prototypes,
                    "fold": number,
                    "auc": area,
                }
            )
    return rows


class _ClassSums:
    """The squared distances between one fold's bags, summed over the prototypes of each class.

    Results go into arrays that exist already. With a new array for each, a worker can spend most of its
    time handing memory to the system and asking for it back.
    """

    def __init__(
        self, matrices: np.ndarray, problems: list[np.ndarray], variant: str | None, fold: Fold
    ) -> None:
        train, test = fold
        self.matrices, self.variant, self.order = matrices, variant, np.concatenate(fold)
        # Bags that no problem tells apart are one class.
        self.is_positive, class_of = np.unique(np.array(problems)[:, train], axis=1, return_inverse=True)
        self.classes = [train[class_of.ravel() == each] for each in range(self.is_positive.shape[1])]
        self.sums: dict[str, tuple[np.ndarray, np.ndarray]] = {}
        self.result = np.empty((len(train), len(test)))

    def _sums(self, direction: str) -> tuple[np.ndarray, np.ndarray]:
        """Over each class, and over all of them."""
        if direction not in self.sums:
            parts = np.empty((len(self.classes), *self.result.shape))
            for members, part in zip(self.classes, parts):
                to, from_ = (side[members].T for side in self.matrices)
                rows = DIRECTIONS[direction](to, from_, False).T.take(self.order, axis=1).T
                _squared_distances(rows, self.variant, out=part)
            self.sums[direction] = parts, parts.sum(axis=0)
        return self.sums[direction]

    def distances(self, problem: int, direction: str, prototypes: str) -> np.ndarray:
        """From the test bags to the training bags, valid until the next call."""
        if prototypes == "all" and direction != "cd":
            return self._sums(direction)[1].T
        for_negative = for_positive = direction
        if direction == "cd":  # Eq. 1 only picks a direction, and so needs no sums of its own
            for_negative, for_positive = class_dependent(np.array("to"), np.array("from"), [False, True])
        self.result[:] = 0 if prototypes == "positive" else self._sums(for_negative)[1]
        for own in np.flatnonzero(self.is_positive[problem]):
            if prototypes != "positive":
                self.result -= self._sums(for_negative)[0][own]
            if prototypes != "negative":
                self.result += self._sums(for_positive)[0][own]
        return self.result.T


def _squared_distances(rows: np.ndarray, variant: str | None, out: np.ndarray) -> None:
    """From the training rows, which come first, to the test rows. Overwrites `rows`."""
    n_train = len(out)
    rows -= rows[:n_train].mean(axis=0)
    if variant != "raw columns":
        variance = np.einsum("ij,ij->j", rows[:n_train], rows[:n_train]) / n_train
        rows /= np.sqrt(np.where(variance > 0, variance, 1))
    # Two more columns let the product add the squared norms, as in the tiles.
    norms, ones = np.einsum("ij,ij->i", rows, rows), np.ones(len(rows))
    train = np.vstack([rows[:n_train].T, norms[:n_train], ones[:n_train]])
    test = np.vstack([-2 * rows[n_train:].T, ones[n_train:], norms[n_train:]])
    np.matmul(train.T, test, out=out)
