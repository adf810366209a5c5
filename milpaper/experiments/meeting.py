"""Both papers' methods on the same folds, and one of them inside the other.

`plain_scores` defines the numbers on the benchmarks. The tables get them from a shortcut.
"""

from collections.abc import Sequence
from itertools import product

import pandas as pd
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import StandardScaler

from milpaper.bags import BagScaler
from milpaper.datasets.catalogue import load_dataset
from milpaper.datasets.synthetic import make_mixture_bags
from milpaper.dissimilarity.classifier import DissimilarityClassifier, NearestNeighbour
from milpaper.dissimilarity.measures import precompute_dissimilarities
from milpaper.dissimilarity.space import DissimilaritySpace
from milpaper.evaluation import (
    SEED,
    SERIAL,
    Rows,
    Workers,
    benchmark_folds,
    make_folds,
    mean_and_se,
    score_models,
)
from milpaper.experiments._shortcuts import shared_neighbours
from milpaper.experiments.dissimilarity_auc import TABLE_DIRECTIONS
from milpaper.mixture.classifier import MixtureClassifier
from milpaper.weighted import ConceptWeightedClassifier, ConceptWeightedSpace

MAP_ALPHAS = [0.05, 0.1, 0.2, 0.4]
MAP_SIZES = [5, 10, 20, 40]
MAP_POSITIVES = [50, 10]  # of 100 bags
MAP_DRAWS = 10

MODELS = {
    "mixture": make_pipeline(BagScaler(), MixtureClassifier()),
    "cd": DissimilarityClassifier(direction="cd"),
    "from positive": DissimilarityClassifier(direction="from", prototypes="positive"),
    "cd, weighted": make_pipeline(
        make_union(ConceptWeightedSpace(), DissimilaritySpace(direction="to", prototypes="negative")),
        StandardScaler(),
        NearestNeighbour(),
    ),
    "from positive, weighted": ConceptWeightedClassifier(),
}


def score_map_draw(alpha: float, bag_size: int, n_positive: int, draw: int) -> dict[str, float]:
    """Each method's AUC, and the estimated α, over ten folds of one draw of the polygon."""
    data = make_mixture_bags(
        alpha, n_positive=n_positive, n_negative=100 - n_positive, bag_size=bag_size, random_state=SEED + draw
    )
    folds = make_folds(data.y, repeats=1)
    spaces = {
        each: DissimilarityClassifier(measure="precomputed", direction=each) for each in TABLE_DIRECTIONS
    }
    first = score_models(spaces, precompute_dissimilarities(data.bags), data.y, folds)
    second = score_models({"mixture": MixtureClassifier()}, data.bags, data.y, folds)
    aucs = pd.concat([first, second]).groupby("method", sort=False)["auc"].mean()
    return aucs.to_dict() | {"estimate": second["alpha"].mean()}


def score_map_cell(alpha: float, bag_size: int, n_positive: int) -> Rows:
    """Mean AUCs and the estimated α on the polygon, over 10 draws of 10 folds."""
    draws = pd.DataFrame([score_map_draw(alpha, bag_size, n_positive, draw) for draw in range(MAP_DRAWS)])
    key = {"alpha": alpha, "bag_size": bag_size, "positive": n_positive}
    return [key | draws.mean().to_dict()]


def method_map(workers: Workers = SERIAL) -> pd.DataFrame:
    """Which method wins, as α, the bag size and the share of positive bags vary."""
    return workers.table(score_map_cell, product(MAP_ALPHAS, MAP_SIZES, MAP_POSITIVES), "cells")


def plain_scores(name: str) -> pd.DataFrame:
    """Each of `MODELS` on the first 10 folds of one dataset of Table 1."""
    data = load_dataset(name)
    return score_models(MODELS, data.bags, data.y, benchmark_folds(name, repeats=1))


def benchmarks(datasets: Sequence[str], workers: Workers = SERIAL) -> pd.DataFrame:
    """The mean AUC of each of `MODELS`, with each dataset's estimated α."""
    return _summarise(shared_neighbours.fold_aucs(datasets, workers))


def _summarise(folds: pd.DataFrame) -> pd.DataFrame:
    alphas = folds.groupby("dataset")["alpha"].mean()
    return mean_and_se(folds, ["dataset", "method"]).join(alphas, on="dataset")
