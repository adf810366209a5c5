"""Finding the witnesses: instance scores in held-out bags, against the true instance labels of Birds."""

from collections.abc import Sequence

import numpy as np

from milpaper.bags.arrays import take
from milpaper.datasets.catalogue import BIRDS, load_dataset
from milpaper.evaluation import Rows, auc, benchmark_folds
from milpaper.experiments.running import Experiment, over
from milpaper.methods import make_model, score_instances

METHODS = ["multiview", "mixture", "mi-svm"]


def ranking_aucs(instance_y: Sequence[np.ndarray], scores: Sequence[np.ndarray]) -> dict[str, float]:
    """How well the scores find the positive instances of the positive bags, as AUCs × 100.

    `auc` compares instances of the same bag, and is the mean over the `bags` that hold both kinds.
    `pooled_auc` ranks the instances of all positive bags together. Without such a bag, both are missing.
    """
    positive = [i for i, labels in enumerate(instance_y) if labels.any()]
    mixed = [i for i in positive if not instance_y[i].all()]
    if not mixed:
        return {"bags": 0, "auc": np.nan, "pooled_auc": np.nan}
    within = [auc(instance_y[i], scores[i]) for i in mixed]
    pooled_labels = np.concatenate([instance_y[i] for i in positive])
    pooled_scores = np.concatenate([scores[i] for i in positive])
    return {
        "bags": len(mixed),
        "auc": float(np.mean(within)),
        "pooled_auc": auc(pooled_labels, pooled_scores),
    }


def score_species(name: str, method: str) -> Rows:
    """Each positive recording is scored by the model of the fold that holds it out."""
    data = load_dataset(name)
    instance_y = []
    scores = []
    for train, test in benchmark_folds(name):
        positive = test[data.y[test] == 1]
        if len(positive):
            model = make_model(method, scale=True).fit(take(data.bags, train), data.y[train])
            instance_y += take(data.instance_y or [], positive)
            scores += score_instances(model, take(data.bags, positive))
    return [{"dataset": name, "method": method, **ranking_aucs(instance_y, scores)}]


table = over(score_species, METHODS)
EXPERIMENTS = [Experiment("instances-birds", "instance scores against true labels", "3 min", table, BIRDS)]
