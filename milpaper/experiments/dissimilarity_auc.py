"""Table 1 of the first paper, and its variants: the 1-NN in a dissimilarity space, over 5 × 10 folds.

`plain_aucs` defines each number. The tables get the same numbers from a shortcut.
"""

from collections.abc import Sequence

import pandas as pd
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from milpaper.bags import BagScaler
from milpaper.datasets.catalogue import load_dataset
from milpaper.dissimilarity.classifier import DissimilarityClassifier, NearestNeighbour
from milpaper.dissimilarity.space import DissimilaritySpace
from milpaper.evaluation import SERIAL, Workers, auc, benchmark_folds, mean_and_se, take
from milpaper.experiments._shortcuts import class_sums

REPEATS = 5
TABLE_DIRECTIONS = ["to", "from", "cd", "avg"]
TABLE_SPACES = [(direction, "all") for direction in TABLE_DIRECTIONS]
ONE_CLASS_SPACES = [(direction, side) for side in ("positive", "negative") for direction in ("to", "from")]
#: Each undoes one of the three choices that the paper does not state.
VARIANT_OPTIONS = {
    "scaled features": {"scale_features": True},
    "raw columns": {"scale_columns": False},
    "hard labels": {"hard_labels": True},
}
VARIANTS = list(VARIANT_OPTIONS)


def plain_aucs(
    name: str,
    direction: str,
    prototypes: str = "all",
    repeats: int = REPEATS,
    *,
    scale_features: bool = False,
    scale_columns: bool = True,
    hard_labels: bool = False,
) -> list[float]:
    """The AUC on each fold of one dataset. Their mean is a cell of Table 1."""
    data = load_dataset(name)
    # Scaled once, on all bags. That uses no label, and lets the folds share their dissimilarities.
    bags = BagScaler().fit_transform(data.bags) if scale_features else data.bags
    model = DissimilarityClassifier(direction=direction, prototypes=prototypes)
    if not scale_columns:
        space = DissimilaritySpace(direction=direction, prototypes=prototypes)
        model = make_pipeline(space, StandardScaler(with_std=False), NearestNeighbour())
    aucs = []
    for train, test in benchmark_folds(name, repeats):
        model.fit(take(bags, train), data.y[train])
        scores = model.predict_proba(take(bags, test))[:, 1]
        aucs.append(auc(data.y[test], scores > 0.5 if hard_labels else scores))
    return aucs


def table(datasets: Sequence[str], workers: Workers = SERIAL) -> pd.DataFrame:
    """The AUC of each dataset, direction and fold."""
    folds = class_sums.fold_aucs(datasets, TABLE_SPACES, REPEATS, workers)
    return folds.drop(columns="prototypes")


def summarise(folds: pd.DataFrame) -> pd.DataFrame:
    """The cells of Table 1, with their standard errors."""
    return mean_and_se(folds, ["dataset", "direction"])


def one_class_prototypes(datasets: Sequence[str], workers: Workers = SERIAL) -> pd.DataFrame:
    """The experiment of Section 6: "to" and "from" with the prototypes of one class."""
    folds = class_sums.fold_aucs(datasets, ONE_CLASS_SPACES, REPEATS, workers)
    return mean_and_se(folds, ["dataset", "direction", "prototypes"])


def protocol_variants(datasets: Sequence[str], workers: Workers = SERIAL) -> pd.DataFrame:
    """Table 1 again for each of `VARIANTS`."""
    runs = []
    for variant, options in VARIANT_OPTIONS.items():
        folds = class_sums.fold_aucs(datasets, TABLE_SPACES, REPEATS, workers, **options)
        runs.append(folds.assign(variant=variant))
    return mean_and_se(pd.concat(runs), ["dataset", "variant", "direction"])
