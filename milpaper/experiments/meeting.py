"""Both papers' methods on the same folds, and one of them inside the other."""

from collections.abc import Sequence
from itertools import product

import numpy as np
import pandas as pd
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import StandardScaler

from milpaper.bags import Bags, BagScaler, Dataset, bag_sizes, split_like
from milpaper.datasets.catalogue import by_collection, class_number, load_collection
from milpaper.datasets.synthetic import make_mixture_bags
from milpaper.dissimilarity.classifier import NearestNeighbour
from milpaper.dissimilarity.measures import bag_dissimilarities
from milpaper.dissimilarity.space import class_dependent
from milpaper.evaluation import (
    SEED,
    SERIAL,
    Fold,
    Rows,
    Workers,
    auc,
    make_folds,
    mean_and_se,
    take,
)
from milpaper.experiments.dissimilarity_auc import TABLE_SPACES, score_fold
from milpaper.mixture.classifier import MixtureClassifier
from milpaper.mixture.combining import combine_instances
from milpaper.mixture.lopu import estimate_alpha
from milpaper.mixture.posteriors import default_k
from milpaper.mixture.rule import is_concept
from milpaper.weighted import nearest_distances, prototype_weights

MAP_ALPHAS = [0.05, 0.1, 0.2, 0.4]
MAP_SIZES = [5, 10, 20, 40]
MAP_POSITIVES = [50, 10]  # of 100 bags
MAP_DRAWS = 10


def score_map_cell(alpha: float, bag_size: int, n_positive: int) -> Rows:
    """Mean AUCs and the estimated α on the polygon, over 10 draws of 10 folds."""
    rows = []
    for draw in range(MAP_DRAWS):
        data = make_mixture_bags(
            alpha,
            n_positive=n_positive,
            n_negative=100 - n_positive,
            bag_size=bag_size,
            random_state=SEED + draw,
        )
        matrix = bag_dissimilarities(data.bags)
        for number, (train, test) in enumerate(make_folds(data.y, repeats=1)):
            scored = score_fold(
                np.array([matrix.T, matrix]), {"": data.y == 1}, TABLE_SPACES, None, number, (train, test)
            )
            model = MixtureClassifier().fit(take(data.bags, train), data.y[train])
            mixture = auc(data.y[test], model.decision_function(take(data.bags, test)))
            rows.append(
                {row["direction"]: row["auc"] for row in scored}
                | {"mixture": mixture, "estimate": model.alpha_}
            )
    return [
        {"alpha": alpha, "bag_size": bag_size, "positive": n_positive} | pd.DataFrame(rows).mean().to_dict()
    ]


def method_map(workers: Workers = SERIAL) -> pd.DataFrame:
    """Which method wins, as α, the bag size and the share of positive bags vary."""
    return workers.table(score_map_cell, product(MAP_ALPHAS, MAP_SIZES, MAP_POSITIVES), "cells")


def find_neighbours(data: Dataset, fold: Fold) -> Bags:
    """For each instance, the bags of its k nearest other training instances, on standardised features.

    The problems of a collection share these, and so the costly part of the k-NN mixture classifier.
    """
    train, test = fold
    scaler = BagScaler().fit(take(data.bags, train))
    known, unknown = (np.vstack(scaler.transform(take(data.bags, part))) for part in fold)
    sizes = bag_sizes(data.bags)[train]
    # Shuffled, so that ties between equal instances do not favour the class that the file lists first.
    order = np.random.RandomState(SEED).permutation(len(known))
    search = NearestNeighbors(n_neighbors=default_k(sizes)).fit(known[order])
    found = np.vstack([search.kneighbors()[1][np.argsort(order)], search.kneighbors(unknown)[1]])
    by_bag = split_like(
        np.repeat(train, sizes)[order][found].astype(np.int32), take(data.bags, [*train, *test])
    )
    return take(by_bag, np.argsort(np.concatenate(fold)))


def score_problem(name: str, data: Dataset, matrix: np.ndarray, neighbours: list[np.ndarray]) -> Rows:
    """The mixture classifier, and the 1-NN with plain and with concept-weighted positive prototypes."""
    positive, sizes = data.y == class_number(name), bag_sizes(data.bags)
    members = take(data.bags, np.flatnonzero(positive))
    nearest_of, rows = dict(zip(np.flatnonzero(positive), nearest_distances(members, data.bags))), []
    for (train, test), found in zip(make_folds(data.y, repeats=1), neighbours):
        posteriors = split_like(positive[found].mean(axis=1), data.bags)
        in_positive = np.repeat(positive[train], sizes[train])
        alpha, beta = estimate_alpha(np.concatenate(take(posteriors, train)), in_positive), in_positive.mean()
        labels = [is_concept(posteriors[i], alpha, beta) for i in test]
        scores = {"mixture": combine_instances(labels, alpha, beta)}

        own = positive[train]
        to, from_ = matrix[:, train], matrix.T[:, train]
        weighted = from_.copy()
        for column in np.flatnonzero(own):
            weights = prototype_weights(posteriors[train[column]], alpha, beta)
            weighted[:, column] = weights @ nearest_of[train[column]]
        for suffix, columns in [("", from_), (", weighted", weighted)]:
            for method, space in [
                ("cd", class_dependent(to, columns, own)),
                ("from positive", columns[:, own]),
            ]:
                space = StandardScaler().fit(space[train]).transform(space)
                scores[method + suffix] = (
                    NearestNeighbour().fit(space[train], own).predict_proba(space[test])[:, 1]
                )
        rows += [
            {"dataset": name, "method": method, "auc": auc(positive[test], values), "alpha": alpha}
            for method, values in scores.items()
        ]
    return rows


def benchmarks(datasets: Sequence[str], workers: Workers = SERIAL) -> pd.DataFrame:
    """`score_problem` on the first 10 folds of Table 1, with each dataset's estimated α."""
    tables = []
    for collection, names in by_collection(datasets).items():
        data = load_collection(collection)
        found = workers.map(find_neighbours, [(data, fold) for fold in make_folds(data.y, 1)], collection)
        shared = data, bag_dissimilarities(data.bags), [np.vstack(each) for each in found]
        tables.append(workers.table(score_problem, [(name, *shared) for name in names], collection))
    folds = pd.concat(tables)
    return mean_and_se(folds, ["dataset", "method"]).join(
        folds.groupby("dataset")["alpha"].mean(), on="dataset"
    )
