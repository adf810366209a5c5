"""`PUClassifier` beside `pulearn`, with the same trees, on the same samples.

    python -m benchmarks.positive_unlabelled

pulearn is not a dependency of the package. Its form of Elkan and Noto's method also runs with a third of the
rows held out, since the default tenth holds few labelled ones. Its bagging draws as many unlabelled rows
as there are labelled ones, so that one half is a sensible threshold. Its WeightedElkanotoPuClassifier is
left out: given the true counts of rows, it scores as if unlabelled meant negative.
"""

from itertools import product
from pathlib import Path

import numpy as np
from pulearn import BaggingPuClassifier, ElkanotoPuClassifier
from sklearn.base import BaseEstimator
from sklearn.datasets import load_breast_cancer, load_digits
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.model_selection import train_test_split

from milpaper import PUClassifier
from milpaper.evaluation import Rows, Workers, auc
from milpaper.experiments.results import DECIMALS
from milpaper.saved import atomic

RESULT = Path(__file__).parents[1] / "data" / "benchmarks" / "positive_unlabelled.csv"
DRAWS = 10
LABELLED = 0.3  # the chance that a positive is labelled
#: The loader of each dataset, and its positive classes: the even digits, and the malignant tumours.
DATA = {"digits": (load_digits, [0, 2, 4, 6, 8]), "breast cancer": (load_breast_cancer, [0])}


def trees() -> ExtraTreesClassifier:
    """The default of `PUClassifier`."""
    return ExtraTreesClassifier(min_samples_leaf=5, random_state=0)


def models(s: np.ndarray) -> dict[str, BaseEstimator]:
    n_labelled = int(s.sum())
    few_trees = trees().set_params(n_estimators=10)  # in each of ten rounds of bagging
    return {
        "unlabelled as negative": trees(),
        "pulearn, Elkan and Noto": ElkanotoPuClassifier(trees(), random_state=0),
        "pulearn, a third held out": ElkanotoPuClassifier(trees(), 1 / 3, random_state=0),
        "pulearn, bagging": BaggingPuClassifier(
            few_trees, max_samples=n_labelled, oob_score=False, random_state=0
        ),
        "PUClassifier, Eq. 12": PUClassifier(prior="lopu"),
        "PUClassifier": PUClassifier(),
        "PUClassifier, retrained": PUClassifier(retrain=True),
    }


def score_draw(dataset: str, draw: int) -> Rows:
    """Train on two thirds of the rows, and test on the true classes of the rest."""
    load, positive_classes = DATA[dataset]
    X, classes = load(return_X_y=True)
    y = np.isin(classes, positive_classes)
    known, new, y_known, y_new = train_test_split(X, y, test_size=1 / 3, stratify=y, random_state=draw)
    s = y_known & (np.random.default_rng(draw).random(len(known)) < LABELLED)
    rows: Rows = []
    for method, model in models(s).items():
        model.fit(known, s.astype(int))
        margins = model.predict_proba(new)[:, 1] - 0.5
        prior = s.mean() / model.c if hasattr(model, "c") else getattr(model, "prior_", np.nan)
        scores = {"auc": auc(y_new, margins), "accuracy": 100 * np.mean((margins > 0) == y_new)}
        scores |= {"prior": prior, "true_prior": y_known.mean()}
        rows.append({"dataset": dataset, "draw": draw, "method": method, **scores})
    return rows


if __name__ == "__main__":
    table = Workers().table(score_draw, product(DATA, range(DRAWS)), "draws")
    with atomic(RESULT) as temporary:
        table.round(DECIMALS).to_csv(temporary, index=False, lineterminator="\n")
