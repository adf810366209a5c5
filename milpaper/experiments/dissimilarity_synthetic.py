"""The three measures on a tight concept, and on classes that differ in distribution (Section 3)."""

from collections.abc import Callable
from itertools import product

import pandas as pd
from sklearn.model_selection import cross_val_score

from milpaper.datasets.synthetic import make_concept_bags, make_distribution_bags
from milpaper.dissimilarity.classifier import DissimilarityClassifier
from milpaper.dissimilarity.measures import MEASURES, precompute_dissimilarities
from milpaper.evaluation import SEED, SERIAL, Rows, Workers, make_folds

PROBLEMS: dict[str, Callable] = {"concept": make_concept_bags, "distribution": make_distribution_bags}
DRAWS = 20


def score_draw(problem: str, draw: int) -> Rows:
    """The 1-NN's AUC over ten folds, with each measure averaged over its two directions."""
    data, rows = PROBLEMS[problem](random_state=SEED + draw), []
    model = DissimilarityClassifier(measure="precomputed", direction="avg")
    for measure in MEASURES:
        pairs = precompute_dissimilarities(data.bags, measure=measure)
        scores = cross_val_score(model, pairs, data.y, cv=make_folds(data.y, 1), scoring="roc_auc")
        rows.append({"problem": problem, "draw": draw, "measure": measure, "auc": 100 * scores.mean()})
    return rows


def table(workers: Workers = SERIAL) -> pd.DataFrame:
    return workers.table(score_draw, product(PROBLEMS, range(DRAWS)), "draws")
