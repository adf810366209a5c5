"""Does the direction still matter under a trained classifier?

The design, fixed before the run: five spaces under three classifiers, on the real problems and the folds of
`benchmark`, so that SIVAL's scenes are held out. As in Table 1, the features are as given and the columns
are standardised. Each family of datasets has equal weight, and Newsgroups is left out.

We expect a trained classifier to make the choice needless. That is refuted if, under the ridge or the SVM,
the 95% confidence interval of cd's gain over "both" lies above zero, or if its gain over the mean of "to" and
"from" is no smaller than under the 1-NN.
"""

from typing import Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.linear_model import RidgeClassifierCV
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

from milpaper.datasets.catalogue import FIELD, load_dataset
from milpaper.datasets.rare import SIMULATED
from milpaper.dissimilarity import DissimilarityClassifier
from milpaper.dissimilarity.space import DIRECTIONS
from milpaper.evaluation import Rows, benchmark_folds, mean_and_se, score_models
from milpaper.experiments.field import SHORTCUT, family_of
from milpaper.experiments.running import Experiment, over_precomputed
from milpaper.multiview.ridge import PENALTIES

DATASETS = [name for name in FIELD if name not in SIMULATED and family_of(name) != SHORTCUT]


class Kernel(TransformerMixin, BaseEstimator):
    """The RBF kernel to the training rows, computed once for the whole search over C."""

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        self.rows_ = X
        return self

    def transform(self, X: np.ndarray) -> np.ndarray:
        return rbf_kernel(X, self.rows_)


SVM = GridSearchCV(SVC(kernel="precomputed"), {"C": [1, 10, 100]}, scoring="roc_auc", cv=3)
CLASSIFIERS = {"1-NN": None, "ridge": RidgeClassifierCV(PENALTIES), "SVM": make_pipeline(Kernel(), SVM)}


def score_space(name: str, direction: str, pairs: np.ndarray) -> Rows:
    """Each classifier's mean AUC over the folds."""
    models = {
        label: DissimilarityClassifier(classifier, measure="precomputed", direction=direction)
        for label, classifier in CLASSIFIERS.items()
    }
    folds = score_models(models, pairs, load_dataset(name).y, benchmark_folds(name))
    folds = folds.rename(columns={"method": "classifier"}).assign(dataset=name, direction=direction)
    return mean_and_se(folds, ["dataset", "direction", "classifier"]).to_dict("records")


table = over_precomputed(score_space, DIRECTIONS)
EXPERIMENTS = [
    Experiment("direction-classifiers", "five spaces, three classifiers", "6 min", table, DATASETS)
]
