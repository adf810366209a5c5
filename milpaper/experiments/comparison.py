"""The package's methods by name, cross-validated side by side on any bags."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.model_selection import StratifiedKFold
from sklearn.pipeline import Pipeline

from milpaper.bags import Bags, BagScaler
from milpaper.dissimilarity.classifier import DissimilarityClassifier
from milpaper.dissimilarity.recommended import make_recommended_classifier
from milpaper.evaluation import SEED, SERIAL, Fold, Rows, Workers, auc, take
from milpaper.experiments.dissimilarity_auc import TABLE_DIRECTIONS
from milpaper.mixture.classifier import MixtureClassifier

METHODS = [*TABLE_DIRECTIONS, "mixture", "recommended"]


def make_model(method: str, scale: bool = False, max_prototypes: int | None = None) -> Pipeline:
    """One of `METHODS`, for labels 0 and 1. The recommended model always scales."""
    if method == "recommended":
        return make_recommended_classifier(**{"max_prototypes": max_prototypes} if max_prototypes else {})
    model: Any = MixtureClassifier(random_state=SEED)
    if method != "mixture":
        model = DissimilarityClassifier(direction=method, max_prototypes=max_prototypes)
    return Pipeline([("scale", BagScaler() if scale else "passthrough"), ("model", model)])


def _score(method: str, model: Pipeline, bags: Bags, y: np.ndarray, fold: Fold) -> Rows:
    train, test = fold
    model = clone(model).fit(take(bags, train), y[train])
    scores = model.decision_function(take(bags, test))
    accuracy = 100 * np.mean((scores > 0) == y[test])
    alpha = model[-1].alpha_ if method == "mixture" else np.nan
    return [{"method": method, "auc": auc(y[test], scores), "accuracy": accuracy, "alpha": alpha}]


def compare(
    models: dict[str, Pipeline], bags: Bags, y: np.ndarray, n_folds: int, workers: Workers = SERIAL
) -> pd.DataFrame:
    """The AUC and accuracy (× 100) of each model on the same stratified folds, with standard errors."""
    folds = list(StratifiedKFold(n_folds, shuffle=True, random_state=SEED).split(y, y))
    tasks = [(method, model, bags, y, fold) for method, model in models.items() for fold in folds]
    return (
        workers.table(_score, tasks, "folds")
        .groupby("method", sort=False)
        .agg(
            auc=("auc", "mean"),
            auc_se=("auc", "sem"),
            accuracy=("accuracy", "mean"),
            accuracy_se=("accuracy", "sem"),
            alpha=("alpha", "mean"),
        )
        .reset_index()
    )
