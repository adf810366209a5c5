"""The multi-view model's held-out scores, and an ablation of its parts."""

from collections.abc import Sequence
from itertools import product

import numpy as np
import pandas as pd
from numpy.random import RandomState

from milpaper.bags.arrays import Bags, constant_features, take, without_features
from milpaper.bags.threads import in_threads
from milpaper.datasets.catalogue import load_dataset
from milpaper.datasets.rare import SIMULATED
from milpaper.evaluation import (
    N_FOLDS,
    SERIAL,
    Rows,
    Workers,
    auc,
    benchmark_folds,
    held_out_scores,
    mean_and_se,
)
from milpaper.experiments.running import Experiment, over
from milpaper.multiview import MultiViewClassifier
from milpaper.multiview.experts import Experts, Features, stack_rows
from milpaper.multiview.stacking import RIDGES, Stacking

#: Molecules, images, tissue, text and birdsong. In the last two, positive bags are rare.
DATASETS = ["musk1", "elephant", "tiger", "fox", "ucsb-breast", "trec/4", "trec/7", "birds/winter-wren"]
DATASETS += ["protein", "corel/beach"]
VIEWS = ["standardised", "as given", "unit length"]
INSTANCE_EXPERTS = ["novelty", "exemplars", "direction"]
ABLATED = [*SIMULATED, "musk1", "elephant", "protein", "ucsb-breast", "web", "trec/2", "birds/hermit-thrush"]


def score_bags(name: str) -> Rows:
    """The label and the log-odds of each bag of one dataset."""
    data = load_dataset(name)
    scores = held_out_scores({name: MultiViewClassifier()}, data.bags, data.y)
    return scores.assign(dataset=name)[["dataset", "bag", "positive", "score"]].to_dict("records")


def without(features: Features, *parts: str) -> Features:
    """The features, less those of some experts or views. Each view has a third of the columns of meanmin."""
    kept = {key: each for key, each in features.items() if not set(key) & set(parts)}
    if (key := ("whole bags", "all")) in kept:
        thirds = zip(VIEWS, np.split(kept[key], len(VIEWS), axis=1))
        kept[key] = np.hstack([columns for view, columns in thirds if view not in parts])
    return kept


def ablate(known: Bags, y: np.ndarray, new: Bags) -> dict[str, np.ndarray]:
    """The log-odds of new bags without each part. The variants share the experts."""
    experts = Experts()
    constant = constant_features(known)
    known, new = without_features(known, constant), without_features(new, constant)
    features, folds = experts.fit_score(known, y, np.arange(len(y)), ("auto", "auto"), RandomState(0), False)
    new_features = stack_rows(in_threads(experts.score_bag, new))
    variants = {part: [part] for part in ["nothing", *RIDGES, *INSTANCE_EXPERTS, *VIEWS]}
    scores = {}
    for name, parts in (variants | {"all instance experts": INSTANCE_EXPERTS}).items():
        stacking = Stacking()
        stacking.fit_score(without(features, *parts), folds)
        scores[name] = np.diff(stacking.score_bags(without(new_features, *parts)))[:, 0].round(9)
    return scores


def ablate_fold(name: str, number: int) -> Rows:
    """Each variant on one fold."""
    data, (train, test) = load_dataset(name), benchmark_folds(name)[number]
    scores = ablate(take(data.bags, train), data.y[train], take(data.bags, test))
    return [{"dataset": name, "method": part, "auc": auc(data.y[test], scores[part])} for part in scores]


def ablation(datasets: Sequence[str], workers: Workers = SERIAL) -> pd.DataFrame:
    """The AUC on the field's folds, without the part that the column "method" names."""
    folds = workers.table(ablate_fold, product(datasets, range(N_FOLDS)), "folds")
    return mean_and_se(folds, ["dataset", "method"])


EXPERIMENTS = [
    Experiment("multiview-scores", "held-out scores of each bag", "2 min", over(score_bags), DATASETS),
    Experiment("multiview-ablation", "the model without each part", "3 min", ablation, ABLATED),
]
