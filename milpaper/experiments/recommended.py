"""The recommended model on the benchmarks, with two cheap baselines and an ablation.

No step before the classifier uses the labels, so the problems of a collection share each fold's features,
and one ridge regression with a column for each problem equals their separate classifiers.
"""

from collections.abc import Callable, Sequence
from itertools import product

import numpy as np
import pandas as pd
from sklearn.linear_model import RidgeCV
from sklearn.metrics.pairwise import euclidean_distances
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

from milpaper.bags import Bags
from milpaper.datasets.catalogue import COLLECTIONS, by_collection, class_number, load_collection
from milpaper.dissimilarity.classifier import neighbour_score
from milpaper.dissimilarity.recommended import PENALTIES, make_recommended_classifier
from milpaper.evaluation import N_FOLDS, SERIAL, Rows, Workers, auc, make_folds, mean_and_se, take

#: The datasets on which the recipe was chosen.
DEVELOPMENT = ["musk1", "elephant", "protein", *COLLECTIONS["corel"][:5], *COLLECTIONS["sival"][:5]]
BASELINES = ["bag mean", "bag min and max"]
ABLATIONS: dict[str, dict] = {
    "recommended": {},
    "unscaled features": {"scale": "passthrough"},
    "to only": {"space__direction": "to"},
    "from only": {"space__direction": "from"},
    "no logarithm": {"log": "passthrough"},
    "1-NN for ridge": {},
}
ACCURACY_REPEATS = 5


def bag_means(bags: Bags) -> np.ndarray:
    return np.array([bag.mean(axis=0) for bag in bags])


def bag_extremes(bags: Bags) -> np.ndarray:
    return np.array([[*bag.min(axis=0), *bag.max(axis=0)] for bag in bags])


def feature_steps(method: str) -> Pipeline:
    """All of a method but its classifier."""
    if method in BASELINES:
        summary: Callable = bag_means if method == "bag mean" else bag_extremes
        return make_pipeline(FunctionTransformer(summary), StandardScaler())
    return make_recommended_classifier().set_params(**ABLATIONS[method])[:-1]


def score_fold(names: Sequence[str], method: str, number: int) -> Rows:
    """One fold of some problems of one collection. The folds are those of the first paper's Table 1."""
    [collection] = by_collection(names)
    data = load_collection(collection)
    train, test = make_folds(data.y, number // N_FOLDS + 1)[number]
    positive = np.column_stack([data.y == class_number(name) for name in names])
    steps = feature_steps(method)
    known, unknown = steps.fit_transform(take(data.bags, train)), steps.transform(take(data.bags, test))
    if method == "1-NN for ridge":
        distances = euclidean_distances(unknown, known, squared=True)
        scores = np.array([neighbour_score(distances, labels) - 0.5 for labels in positive[train].T])
    else:
        ridge = RidgeCV(PENALTIES, alpha_per_target=True).fit(known, 2.0 * positive[train] - 1)
        # Rounded, so that identical bags tie whatever the noise.
        scores = ridge.predict(unknown).reshape(len(test), -1).T.round(7)
    return [
        {"dataset": name, "method": method, "fold": number}
        | {"auc": auc(truth, score), "accuracy": 100 * np.mean((score > 0) == truth)}
        for name, truth, score in zip(names, positive[test].T, scores)
    ]


def fold_scores(
    datasets: Sequence[str], methods: Sequence[str], workers: Workers, repeats: int = 1
) -> pd.DataFrame:
    tasks = product(by_collection(datasets).values(), methods, range(repeats * N_FOLDS))
    return workers.table(score_fold, tasks, "folds")


def table(datasets: Sequence[str], workers: Workers = SERIAL) -> pd.DataFrame:
    """The recommended model's AUC on each of 10 folds."""
    return fold_scores(datasets, ["recommended"], workers)[["dataset", "fold", "auc"]]


def summarise(folds: pd.DataFrame) -> pd.DataFrame:
    return mean_and_se(folds, ["dataset"])


def baselines(datasets: Sequence[str], workers: Workers = SERIAL) -> pd.DataFrame:
    """The same ridge classifier on two summaries of the bag, on the same folds."""
    return mean_and_se(fold_scores(datasets, BASELINES, workers), ["dataset", "method"])


def ablation(datasets: Sequence[str], workers: Workers = SERIAL) -> pd.DataFrame:
    """The recipe with one step undone at a time."""
    return mean_and_se(fold_scores(datasets, list(ABLATIONS), workers), ["dataset", "method"])


def accuracy(datasets: Sequence[str], workers: Workers = SERIAL) -> pd.DataFrame:
    """Accuracy over 5 × 10 folds, with its standard error, for the model and the baselines."""
    folds = fold_scores(datasets, ["recommended", *BASELINES], workers, ACCURACY_REPEATS)
    return (
        folds.groupby(["dataset", "method"], sort=False)["accuracy"]
        .agg(accuracy="mean", se="sem")
        .reset_index()
    )
