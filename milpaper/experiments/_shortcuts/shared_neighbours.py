"""`meeting.plain_scores` for many datasets at once.

The search for neighbours uses no label, so the problems of a collection share it, and with it the costly
part of the k-NN mixture classifier. Among equally near neighbours, it may pick others than the classifier.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import StandardScaler

from milpaper.bags import Bags, BagScaler, Dataset, bag_sizes, split_like
from milpaper.datasets.catalogue import by_collection, class_number, load_collection
from milpaper.dissimilarity.classifier import NearestNeighbour
from milpaper.dissimilarity.measures import bag_dissimilarities
from milpaper.dissimilarity.space import class_dependent
from milpaper.evaluation import SEED, SERIAL, Fold, Rows, Workers, auc, make_folds, take
from milpaper.mixture.combining import combine_instances, sum_rule
from milpaper.mixture.lopu import estimate_alpha
from milpaper.mixture.posteriors import default_k
from milpaper.mixture.rule import is_concept
from milpaper.weighted import nearest_distances, prototype_weights


class Mixture(NamedTuple):
    """What the mixture classifier learns on one fold. A training bag's posteriors are held out."""

    posteriors: list[np.ndarray]
    alpha: float
    beta: float


def fold_aucs(datasets: Sequence[str], workers: Workers = SERIAL) -> pd.DataFrame:
    """The AUC of each dataset, method and fold, beside the fold's α."""
    tables = []
    for collection, names in by_collection(datasets).items():
        data = load_collection(collection)
        folds = make_folds(data.y, repeats=1)
        neighbours = workers.map(find_neighbours, [(data.bags, fold) for fold in folds], collection)
        matrix = bag_dissimilarities(data.bags)
        tasks = [(name, data, folds, neighbours, matrix) for name in names]
        tables.append(workers.table(score_problem, tasks, collection))
    return pd.concat(tables, ignore_index=True)


def sum_rule_aucs(datasets: Sequence[str], workers: Workers = SERIAL) -> pd.DataFrame:
    """The same for the mixture classifier with ``combine="mean"``, which needs no dissimilarities."""
    tables = []
    for collection, names in by_collection(datasets).items():
        data = load_collection(collection)
        tasks = [(names, data, fold) for fold in make_folds(data.y, repeats=1)]
        tables.append(workers.table(score_sum_rule, tasks, collection))
    return pd.concat(tables, ignore_index=True)


def score_sum_rule(names: Sequence[str], data: Dataset, fold: Fold) -> Rows:
    """One fold of some problems of one collection."""
    train, test = fold
    neighbours = find_neighbours(data.bags, fold)
    rows: Rows = []
    for name in names:
        positive = data.y == class_number(name)
        posteriors, alpha, beta = fit_mixture(data.bags, positive, train, neighbours)
        area = auc(positive[test], sum_rule(take(posteriors, test), beta))
        rows.append({"dataset": name, "method": "mixture, mean", "auc": area, "alpha": alpha})
    return rows


def find_neighbours(bags: Bags, fold: Fold) -> np.ndarray:
    """For each instance, the bags of its k nearest other training instances, on standardised features."""
    train, test = fold
    scaled = BagScaler().fit(take(bags, train)).transform(bags)
    known = np.vstack(take(scaled, train))
    unknown = np.vstack(take(scaled, test))
    sizes = bag_sizes(bags)[train]
    # Shuffled, so that ties between equal instances do not favour the class that the file lists first.
    order = np.random.RandomState(SEED).permutation(len(known))
    search = NearestNeighbors(n_neighbors=default_k(sizes)).fit(known[order])
    for_known = search.kneighbors(return_distance=False)[np.argsort(order)]
    for_unknown = search.kneighbors(unknown, return_distance=False)
    bag_of = np.repeat(train, sizes)[order].astype(np.int32)
    found = bag_of[np.vstack([for_known, for_unknown])]

    train_then_test = np.concatenate(fold)
    by_bag = split_like(found, take(bags, train_then_test))
    return np.vstack(take(by_bag, np.argsort(train_then_test)))


def fit_mixture(bags: Bags, positive: np.ndarray, train: np.ndarray, neighbours: np.ndarray) -> Mixture:
    """Let the `neighbours` vote with their bags' labels."""
    posteriors = split_like(positive[neighbours].mean(axis=1), bags)
    in_positive = np.repeat(positive[train], bag_sizes(bags)[train])
    alpha = estimate_alpha(np.concatenate(take(posteriors, train)), in_positive)
    return Mixture(posteriors, alpha, in_positive.mean())


def score_problem(
    name: str, data: Dataset, folds: list[Fold], neighbours: list[np.ndarray], matrix: np.ndarray
) -> Rows:
    """The mixture classifier, and the 1-NN with plain and with concept-weighted positive prototypes."""
    positive = data.y == class_number(name)
    members = np.flatnonzero(positive)
    nearest_of = dict(zip(members, nearest_distances(take(data.bags, members), data.bags)))
    rows: Rows = []
    for (train, test), found in zip(folds, neighbours):
        posteriors, alpha, beta = fit_mixture(data.bags, positive, train, found)
        labels = [is_concept(posteriors[bag], alpha, beta) for bag in test]

        own = positive[train]
        to = matrix[:, train]
        from_ = matrix.T[:, train]
        weighted = from_.copy()
        for column in np.flatnonzero(own):
            prototype = train[column]
            weights = prototype_weights(posteriors[prototype], alpha, beta)
            weighted[:, column] = weights @ nearest_of[prototype]

        scores = {
            "mixture": combine_instances(labels, alpha, beta),
            "cd": _nearest_neighbour(class_dependent(to, from_, own), positive, train, test),
            "from positive": _nearest_neighbour(from_[:, own], positive, train, test),
            "cd, weighted": _nearest_neighbour(class_dependent(to, weighted, own), positive, train, test),
            "from positive, weighted": _nearest_neighbour(weighted[:, own], positive, train, test),
        }
        for method, values in scores.items():
            area = auc(positive[test], values)
            rows.append({"dataset": name, "method": method, "auc": area, "alpha": alpha})
    return rows


def _nearest_neighbour(
    space: np.ndarray, positive: np.ndarray, train: np.ndarray, test: np.ndarray
) -> np.ndarray:
    rows = StandardScaler().fit(space[train]).transform(space)
    model = NearestNeighbour().fit(rows[train], positive[train])
    return model.predict_proba(rows[test])[:, 1]
