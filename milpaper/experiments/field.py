"""The package's methods and the baselines, on the same ten folds of real and simulated datasets."""

import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_selection import VarianceThreshold
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import Normalizer

from milpaper import methods
from milpaper.datasets.catalogue import BENCHMARKS, FIELD, datasets_under
from milpaper.datasets.rare import RARE, SIMULATED
from milpaper.evaluation import SEED, SERIAL, Workers, benchmark, mean_and_se
from milpaper.experiments.baselines import Longest, MixtureSVM, make_trees
from milpaper.experiments.running import CellExperiment
from milpaper.methods import make_model
from milpaper.rivals.scaling import Instancewise

BASELINES = {"trees": make_trees, "longest": Longest, "mixture-svm": MixtureSVM}
#: Without the two directions that "cd" combines, and two slow baselines that have experiments of their own.
METHODS = [name for name in methods.METHODS if name not in ("to", "from", "alp-svm", "svr-svm")]
METHODS += ["cd-scaled", *BASELINES]

#: The length of one instance solves this family, so it says nothing about a method and is left out of means.
SHORTCUT = "newsgroups"
#: The datasets on which the multi-view model was developed. The others are a fairer test of it.
DEVELOPED_ON = [
    *(name for name in BENCHMARKS if "/" not in name),
    *["ucsb-breast", "web", *datasets_under(SHORTCUT), *datasets_under("birds"), *SIMULATED],
    *["trec/1", "trec/2", "trec/3", "trec/9", "corel/dogs", "corel/desserts", "corel/beach"],
    *["sival/apple", "sival/banana", "sival/largespoon"],
]
SPARSE = ["web", *datasets_under("trec")]
TOPICS = 100
KERNELS = ["mi-kernel", "miles", "mi-svm", "witness-svm", "mixture-svm"]
# Newsgroups' longest instances are thousands of median distances out, where the usual kernels vanish.
# A faint concept needs a nearly linear kernel too.
WIDE_GAMMAS = (0.0001, 0.01, 0.5, 2)
# A tight concept is a small fraction of the median distance across.
SHARP_GAMMAS = (2, 0.5, 8, 32, 128, 512)


def model_for(name: str, method: str) -> BaseEstimator:
    """A method, set up for a dataset as a careful user would.

    The first paper's methods get the features as given, as in its table. "cd-scaled" and the second paper's
    get standardised ones. But that would exaggerate rare words, so on sparse text they and the bag summaries
    get instances of unit length instead. Those that need dense bags get them reduced to 100 dimensions, as
    does the mixture's k-NN on Newsgroups. All other methods do their own scaling.
    """
    is_text = name in SPARSE or (family_of(name) == SHORTCUT and method in ("mixture", "mixture-mean"))
    if method in ("cd", "avg"):
        return make_model(method)
    if method in BASELINES:
        model = Pipeline([("model", BASELINES[method]())])
    else:
        model = make_model(method.removesuffix("-scaled"), scale=not is_text)
    if method in KERNELS and (name in SIMULATED or family_of(name) == SHORTCUT):
        return model.set_params(model__grid={"gamma": SHARP_GAMMAS if name in RARE else WIDE_GAMMAS})
    if not is_text:
        return model
    if method in ("mean", "minmax"):
        model.set_params(model__scale="passthrough")
    if method in ("mean", "minmax", "trees"):
        steps = [Normalizer(), VarianceThreshold()]  # the columns of unused words would only cost time
    elif method.startswith("mixture"):
        steps = [Normalizer(), VarianceThreshold(), TruncatedSVD(TOPICS, random_state=SEED), Normalizer()]
    elif method == "cd-scaled":
        steps = [Normalizer()]
    else:
        return model
    return make_pipeline(Instancewise(make_pipeline(*steps)), model)


def score_cell(name: str, method: str, workers: Workers = SERIAL) -> pd.DataFrame:
    """The AUC and the accuracy of one method on one dataset, for each fold."""
    folds = benchmark(model_for(name, method), [name], n_jobs=workers.jobs)
    folds.insert(1, "method", method)
    return folds


def summarise(folds: pd.DataFrame) -> pd.DataFrame:
    """The mean AUC of each dataset and method, and its standard error over the folds."""
    return mean_and_se(folds, ["dataset", "method"])


def family_of(name: str) -> str:
    """Related datasets are one family, and any other is a family of its own."""
    return "mutagenesis" if name.startswith("mutagenesis") else name.split("/")[0]


def family_means(table: pd.DataFrame, simulated: bool = False) -> pd.DataFrame:
    """From rows of dataset, method and auc to a row for each real family, and a column for each method.

    Newsgroups is left out. With `simulated`, the rows are the simulated families instead.
    """
    rows = table.assign(family=table["dataset"].map(family_of))
    rows = rows[(rows["dataset"].isin(SIMULATED) == simulated) & (rows["family"] != SHORTCUT)]
    return rows.pivot_table("auc", "family", "method", sort=False)


EXPERIMENTS = [
    CellExperiment("field-auc", "all methods and baselines", "90 min", score_cell, FIELD, summarise, METHODS)
]
