"""Table 1 of the first paper, and its variants: the 1-NN in a dissimilarity space, over 5 × 10 folds.

The AUCs are those of DissimilarityClassifier, found faster. The problems of a collection share one matrix
and one set of folds. A squared distance is a sum over columns, so they also share the sum in which every
prototype is negative, and each problem only corrects it for its own few positive columns.
"""

from collections.abc import Sequence
from functools import cache, reduce
from operator import iadd

import numpy as np
import pandas as pd

from milpaper.bags import BagScaler
from milpaper.datasets.catalogue import by_collection, class_number, load_collection
from milpaper.dissimilarity.classifier import neighbour_score
from milpaper.dissimilarity.measures import bag_dissimilarities
from milpaper.dissimilarity.space import DIRECTIONS
from milpaper.experiments.protocol import SERIAL, Fold, Rows, Workers, auc, make_folds, mean_and_se

REPEATS = 5
SLAB = 256  # columns at a time, which keeps the temporary arrays in cache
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
    order = np.concatenate(fold)

    def distances(direction: str, columns: np.ndarray, positive: bool) -> np.ndarray:
        to, from_ = (side[columns].take(order, axis=1).T for side in matrices)
        return _squared_distances(DIRECTIONS[direction](to, from_, positive), len(train), variant)

    @cache
    def shared(direction: str) -> np.ndarray:
        slabs = np.array_split(train, len(train) // SLAB + 1)
        return reduce(iadd, (distances(direction, slab, False) for slab in slabs))

    rows = []
    for direction, prototypes in spaces:
        for name, positive in problems.items():
            own = train[positive[train]]
            squared = distances(direction, own, True) if prototypes == "positive" else shared(direction)
            if prototypes == "negative":
                squared = squared - distances(direction, own, False)
            if (prototypes, direction) == ("all", "cd"):
                squared = squared - distances(direction, own, False) + distances(direction, own, True)
            scores = neighbour_score(squared, positive[train])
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


def _squared_distances(rows: np.ndarray, n_train: int, variant: str | None) -> np.ndarray:
    """From the test rows to the training rows, which come first."""
    rows = rows - rows[:n_train].mean(axis=0)
    if variant != "raw columns":
        variance = np.einsum("ij,ij->j", rows[:n_train], rows[:n_train]) / n_train
        rows /= np.sqrt(np.where(variance > 0, variance, 1))
    # Two more columns let the product add the squared norms, as in the tiles.
    norms, ones = np.einsum("ij,ij->i", rows, rows), np.ones(len(rows))
    train = np.vstack([rows[:n_train].T, norms[:n_train], ones[:n_train]])
    test = np.vstack([-2 * rows[n_train:].T, ones[n_train:], norms[n_train:]])
    return (train.T @ test).T
