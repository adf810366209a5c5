"""The recommended model on the benchmarks, with two cheap baselines and an ablation.

`plain_scores` defines each number. The tables get the same numbers from a shortcut.
"""

from collections.abc import Sequence

import pandas as pd

from milpaper.datasets.catalogue import COLLECTIONS, load_dataset
from milpaper.dissimilarity.classifier import NearestNeighbour
from milpaper.dissimilarity.recommended import make_recommended_classifier
from milpaper.evaluation import SERIAL, Workers, benchmark_folds, mean_and_se, score_models
from milpaper.experiments._shortcuts import shared_features
from milpaper.rivals.summaries import make_summary_classifier

#: The datasets on which the recipe was chosen.
DEVELOPMENT = ["musk1", "elephant", "protein", *COLLECTIONS["corel"][:5], *COLLECTIONS["sival"][:5]]
MODELS = {
    "recommended": make_recommended_classifier(),
    "bag mean": make_summary_classifier("mean"),
    "bag min and max": make_summary_classifier("minmax"),
    "unscaled features": make_recommended_classifier().set_params(scale="passthrough"),
    "to only": make_recommended_classifier().set_params(space__direction="to"),
    "from only": make_recommended_classifier().set_params(space__direction="from"),
    "no logarithm": make_recommended_classifier().set_params(log="passthrough"),
    "1-NN for ridge": make_recommended_classifier().set_params(ridge=NearestNeighbour()),
}
BASELINES = ["bag mean", "bag min and max"]
ABLATIONS = ["recommended", "unscaled features", "to only", "from only", "no logarithm", "1-NN for ridge"]
ACCURACY_REPEATS = 5


def plain_scores(name: str, methods: Sequence[str], repeats: int = 1) -> pd.DataFrame:
    """Some of `MODELS` on one dataset. The folds are those of the first paper's Table 1."""
    data = load_dataset(name)
    models = {method: MODELS[method] for method in methods}
    return score_models(models, data.bags, data.y, benchmark_folds(name, repeats))


def fold_scores(
    datasets: Sequence[str], methods: Sequence[str], workers: Workers = SERIAL, repeats: int = 1
) -> pd.DataFrame:
    """`plain_scores` for many datasets, by the shortcut."""
    models = {method: MODELS[method] for method in methods}
    return shared_features.fold_scores(datasets, models, repeats, workers)


def table(datasets: Sequence[str], workers: Workers = SERIAL) -> pd.DataFrame:
    """The recommended model's AUC on each of 10 folds."""
    return fold_scores(datasets, ["recommended"], workers)[["dataset", "fold", "auc"]]


def summarise(folds: pd.DataFrame) -> pd.DataFrame:
    """Each dataset's mean AUC, with its standard error."""
    return mean_and_se(folds, ["dataset"])


def baselines(datasets: Sequence[str], workers: Workers = SERIAL) -> pd.DataFrame:
    """The same ridge classifier on two summaries of the bag, on the same folds."""
    return mean_and_se(fold_scores(datasets, BASELINES, workers), ["dataset", "method"])


def ablation(datasets: Sequence[str], workers: Workers = SERIAL) -> pd.DataFrame:
    """The recipe with one step undone at a time."""
    return mean_and_se(fold_scores(datasets, ABLATIONS, workers), ["dataset", "method"])


def accuracy(datasets: Sequence[str], workers: Workers = SERIAL) -> pd.DataFrame:
    """Accuracy over 5 × 10 folds, with its standard error, for the model and the baselines."""
    folds = fold_scores(datasets, ["recommended", *BASELINES], workers, ACCURACY_REPEATS)
    return mean_and_se(folds, ["dataset", "method"], score="accuracy")
