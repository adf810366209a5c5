"""Both papers' methods on the same folds, and one of them inside the other.

`plain_scores` defines the numbers on the benchmarks. The tables get them from a shortcut, which breaks ties
between equally near instances in its own way. That shows on Mutagenesis, which is full of equal instances.
"""

from collections.abc import Mapping, Sequence
from itertools import product

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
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
MAP_SPACES = {
    each: DissimilarityClassifier(measure="precomputed", direction=each) for each in TABLE_DIRECTIONS
}
MAP_MIXTURES = {"mixture": MixtureClassifier(), "mixture, mean": MixtureClassifier(combine="mean")}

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
MEAN_MODELS = {"mixture, mean": make_pipeline(BagScaler(), MixtureClassifier(combine="mean"))}


def score_map_draw(
    alpha: float, bag_size: int, n_positive: int, draw: int, mixtures: Sequence[str] = tuple(MAP_MIXTURES)
) -> Rows:
    """Each method's AUC, and the estimated α, over ten folds of one draw of the polygon.

    "share" is the concept's real share of the positive bags. It exceeds a small α, because a positive
    bag that drew no concept instance is given one.
    """
    data = make_mixture_bags(
        alpha, n_positive=n_positive, n_negative=100 - n_positive, bag_size=bag_size, random_state=SEED + draw
    )
    folds = make_folds(data.y, repeats=1)
    first = score_models(MAP_SPACES, precompute_dissimilarities(data.bags), data.y, folds)
    second = score_models({name: MAP_MIXTURES[name] for name in mixtures}, data.bags, data.y, folds)
    aucs = pd.concat([first, second]).groupby("method", sort=False)["auc"].mean()
    share = np.array(data.instance_y)[data.y == 1].mean()
    key = {"alpha": alpha, "bag_size": bag_size, "positive": n_positive, "draw": draw}
    return [{**key, **aucs, "estimate": second["alpha"].mean(), "share": share}]


def score_map_cell(alpha: float, bag_size: int, n_positive: int) -> Rows:
    """The papers' own methods, and the estimated α: their means over 10 draws of 10 folds."""
    tasks = [(alpha, bag_size, n_positive, draw, ["mixture"]) for draw in range(MAP_DRAWS)]
    draws = SERIAL.table(score_map_draw, tasks, "draws")
    means = draws[[*MAP_SPACES, "mixture", "estimate"]].mean()
    return [{"alpha": alpha, "bag_size": bag_size, "positive": n_positive, **means}]


def method_map(workers: Workers = SERIAL) -> pd.DataFrame:
    """Which method wins, as α, the bag size and the share of positive bags vary."""
    return workers.table(score_map_cell, product(MAP_ALPHAS, MAP_SIZES, MAP_POSITIVES), "cells")


def map_draws(workers: Workers = SERIAL) -> pd.DataFrame:
    """Each draw behind `method_map`, with the sum rule beside the papers' own methods."""
    tasks = product(MAP_ALPHAS, MAP_SIZES, MAP_POSITIVES, range(MAP_DRAWS))
    return workers.table(score_map_draw, tasks, "draws")


def plain_scores(name: str, models: Mapping[str, BaseEstimator] = MODELS) -> pd.DataFrame:
    """Each of the models on the first 10 folds of one dataset of Table 1."""
    data = load_dataset(name)
    return score_models(models, data.bags, data.y, benchmark_folds(name, repeats=1))


def benchmarks(datasets: Sequence[str], workers: Workers = SERIAL) -> pd.DataFrame:
    """The mean AUC of each of `MODELS`, with each dataset's estimated α."""
    return _summarise(shared_neighbours.fold_aucs(datasets, workers))


def mean_benchmarks(datasets: Sequence[str], workers: Workers = SERIAL) -> pd.DataFrame:
    """The same for `MEAN_MODELS`."""
    return _summarise(shared_neighbours.sum_rule_aucs(datasets, workers))


def _summarise(folds: pd.DataFrame) -> pd.DataFrame:
    alphas = folds.groupby("dataset")["alpha"].mean()
    return mean_and_se(folds, ["dataset", "method"]).join(alphas, on="dataset")
