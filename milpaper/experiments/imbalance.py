"""The first paper's conjecture that rare positive bags drive `to` and `from` apart (Section 6)."""

import numpy as np

from milpaper.datasets.catalogue import COLLECTIONS, load_dataset
from milpaper.dissimilarity.classifier import DissimilarityClassifier
from milpaper.evaluation import SEED, Rows, mean_and_se, paper_folds, score_models
from milpaper.experiments.dissimilarity_auc import REPEATS
from milpaper.experiments.running import Experiment, over_precomputed

IMAGES = COLLECTIONS["corel"] + COLLECTIONS["sival"]
#: Negative training bags that are kept for each positive one.
NEGATIVES_PER_POSITIVE = [6, 3, 1]
#: As few training bags as at one to one, with the imbalance left as it was.
CONTROL = "control"
THINNINGS = [*(f"1:{count}" for count in NEGATIVES_PER_POSITIVE), CONTROL]


def thin(train: np.ndarray, y: np.ndarray, thinning: str, rng: np.random.RandomState) -> np.ndarray:
    """The training bags that one of `THINNINGS` keeps."""
    positive = rng.permutation(train[y[train] == 1])
    negative = rng.permutation(train[y[train] == 0])
    if thinning == CONTROL:
        n_positive = round(2 * len(positive) * y[train].mean())
        n_negative = 2 * len(positive) - n_positive
    else:
        n_positive = len(positive)
        n_negative = n_positive * NEGATIVES_PER_POSITIVE[THINNINGS.index(thinning)]
    return np.concatenate([positive[:n_positive], negative[:n_negative]])


def score_thinning(name: str, thinning: str, pairs: np.ndarray) -> Rows:
    """`to` and `from` on the folds of Table 1. Only the training bags are subsampled, anew in each fold."""
    y = load_dataset(name).y
    rng = np.random.RandomState(SEED)
    folds = [(thin(train, y, thinning, rng), test) for train, test in paper_folds(name, REPEATS)]
    models = {each: DissimilarityClassifier(measure="precomputed", direction=each) for each in ("to", "from")}
    scores = score_models(models, pairs, y, folds).rename(columns={"method": "direction"})
    scores = scores.assign(dataset=name, thinning=thinning)
    return mean_and_se(scores, ["dataset", "thinning", "direction"]).to_dict("records")


table = over_precomputed(score_thinning, THINNINGS)
EXPERIMENTS = [Experiment("mechanism-imbalance", "fewer negative bags", "6 min", table, IMAGES)]
