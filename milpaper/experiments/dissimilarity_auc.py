"""Table 1 of the first paper, and its variants: the 1-NN in a dissimilarity space, over 5 × 10 folds.

Each number is that of ``DissimilarityClassifier`` on ``paper_folds``. Ten thousand such fits would take
half an hour, so `_class_sums` shares their work, and a test checks that it equals the classifier.
"""

from collections.abc import Sequence

import pandas as pd

from milpaper.datasets.catalogue import BENCHMARKS, COLLECTIONS
from milpaper.evaluation import SERIAL, Workers, mean_and_se
from milpaper.experiments._class_sums import fold_aucs
from milpaper.experiments.running import Experiment

REPEATS = 5
TABLE_DIRECTIONS = ["to", "from", "cd", "avg"]
TABLE_SPACES = [(direction, "all") for direction in TABLE_DIRECTIONS]
ONE_CLASS_SPACES = [(direction, side) for side in ("positive", "negative") for direction in ("to", "from")]
#: Each undoes one of the three choices that the paper does not state.
VARIANTS = {
    "scaled features": {"scale_features": True},
    "raw columns": {"scale_columns": False},
    "hard labels": {"hard_labels": True},
}


def table(datasets: Sequence[str], workers: Workers = SERIAL) -> pd.DataFrame:
    """The AUC of each dataset, direction and fold."""
    folds = fold_aucs(datasets, TABLE_SPACES, REPEATS, workers)
    return folds.drop(columns="prototypes")


def summarise(folds: pd.DataFrame) -> pd.DataFrame:
    """The cells of Table 1, with their standard errors."""
    return mean_and_se(folds, ["dataset", "direction"])


def one_class_prototypes(datasets: Sequence[str], workers: Workers = SERIAL) -> pd.DataFrame:
    """The experiment of Section 6: "to" and "from" with the prototypes of one class."""
    folds = fold_aucs(datasets, ONE_CLASS_SPACES, REPEATS, workers)
    return mean_and_se(folds, ["dataset", "direction", "prototypes"])


def protocol_variants(datasets: Sequence[str], workers: Workers = SERIAL) -> pd.DataFrame:
    """Table 1 again for each of `VARIANTS`."""
    runs = []
    for variant, options in VARIANTS.items():
        folds = fold_aucs(datasets, TABLE_SPACES, REPEATS, workers, **options)
        runs.append(folds.assign(variant=variant))
    return mean_and_se(pd.concat(runs), ["dataset", "variant", "direction"])


def by_scene(datasets: Sequence[str], workers: Workers = SERIAL) -> pd.DataFrame:
    """All eight spaces on SIVAL, where each fold holds out a scene."""
    return fold_aucs(datasets, TABLE_SPACES + ONE_CLASS_SPACES, 1, workers, by_scene=True)


EXPERIMENTS = [
    Experiment("dissimilarity-auc", "first paper, Table 1", "30 s", table, BENCHMARKS, summarise),
    Experiment("dissimilarity-prototypes", "one class only", "30 s", one_class_prototypes, BENCHMARKS),
    Experiment("dissimilarity-protocol", "three unstated choices", "2 min", protocol_variants, BENCHMARKS),
    Experiment("dissimilarity-scenes", "SIVAL with held-out scenes", "10 s", by_scene, COLLECTIONS["sival"]),
]
