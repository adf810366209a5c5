"""How accurately is α estimated where the truth is known?

The design, fixed before the run: real instances with known labels are assigned to bags at random, at seven
values of α and with three degrees of covariate shift between the classes' backgrounds. Each of three untuned
classifiers feeds three estimators. Birds and the hockey posts are also scored in their original bags. The
goal is a mean error under 0.05, or under half of α when α is below 0.1.

We expect best-bin estimation with trees to reach it from α = 0.05 upwards while the backgrounds are alike,
and every estimator to fail under a clear shift. The expectation is refuted if that method misses the goal in
over a quarter of those cases, or if an estimator's error does not grow with the shift.
"""

from collections.abc import Sequence
from itertools import product

import numpy as np
import pandas as pd
from sklearn.datasets import load_breast_cancer, load_digits
from sklearn.decomposition import PCA
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.preprocessing import scale
from sklearn.svm import SVC

from milpaper.bags import BagScaler, Dataset
from milpaper.bags.arrays import bag_sizes
from milpaper.datasets.catalogue import BIRDS, HOCKEY, load_dataset
from milpaper.datasets.synthetic import make_digit_bags, make_mixture_bags
from milpaper.evaluation import SEED, SERIAL, Rows, Workers, auc
from milpaper.experiments.running import Experiment, over
from milpaper.mixture.classifier import MixtureClassifier
from milpaper.mixture.lopu import ALPHA_METHODS, estimate_alpha

CLASSIFIERS = {
    "k-NN": None,
    "SVM": SVC(),
    "trees": ExtraTreesClassifier(50, min_samples_leaf=3, random_state=SEED),
}
#: The concepts are a 3, a malignant sample of cells, a post about hockey, and the first bird of the list.
SOURCES = ["digits", "cells", HOCKEY, BIRDS[0]]
ALPHAS = [0.005, 0.02, 0.05, 0.1, 0.3, 0.6, 0.9]
TILTS = [0, 0.2, 0.5]
DRAWS = 5
BAG_SIZE = 20
MAX_INSTANCES = 1000  # in each class of bags


def labelled_instances(source: str) -> tuple[np.ndarray, np.ndarray]:
    """Distinct real instances, and whether each is from the concept."""
    if source in ("digits", "cells"):
        instances, classes = (load_digits if source == "digits" else load_breast_cancer)(return_X_y=True)
        concept = classes == (3 if source == "digits" else 0)
    else:
        data = load_dataset(source)
        instances, concept = np.vstack(data.bags), np.concatenate(data.instance_y or []) == 1
    instances, first = np.unique(instances, axis=0, return_index=True)
    return instances, concept[first]


def deal(instances: np.ndarray, is_concept: np.ndarray, alpha: float, tilt: float, seed: int) -> Dataset:
    """Assign the instances to as many bags as they can fill, with none used twice.

    The background is split in half along its first principal component. Positive bags take
    a fraction (1 + tilt) / 2 of theirs from one half, and negative bags from the other.
    """
    rng = np.random.RandomState(seed)
    concept, background = (rng.permutation(instances[chosen]) for chosen in (is_concept, ~is_concept))
    along = PCA(1, svd_solver="full").fit_transform(scale(background)).ravel()
    for_positive = rng.random_sample(len(along)) < (1 + tilt * np.sign(along - np.median(along))) / 2
    supply = min(len(concept) / alpha, for_positive.sum() / (1 - alpha), MAX_INSTANCES)
    n_mixed = int(supply) // BAG_SIZE * BAG_SIZE
    n_pure = min((~for_positive).sum(), MAX_INSTANCES) // BAG_SIZE * BAG_SIZE
    truth = np.append(rng.permutation(n_mixed) < max(round(alpha * n_mixed), 1), np.zeros(n_pure, bool))
    rows = np.empty((len(truth), instances.shape[1]))
    rows[truth] = concept[: truth.sum()]
    rows[~truth] = np.vstack(
        [background[for_positive][: n_mixed - truth.sum()], background[~for_positive][:n_pure]]
    )
    y = np.repeat([1, 0], [n_mixed // BAG_SIZE, n_pure // BAG_SIZE])
    return Dataset(np.split(rows, len(y)), y, instance_y=np.split(truth.astype(int), len(y)))


def score_rules(data: Dataset) -> Rows:
    """α by each classifier and estimator. The instance labels are used only for evaluation.

    `background_auc` is 50 if the trees cannot tell the two classes' backgrounds apart, as Eq. 1 assumes.
    """
    bags = BagScaler().fit_transform(data.bags)
    concept = np.concatenate(data.instance_y or []) == 1
    in_positive = np.repeat(data.y == 1, bag_sizes(bags))
    posteriors = {  # which do not depend on `alpha`
        name: np.concatenate(
            MixtureClassifier(each, alpha=0.5, random_state=SEED).fit(bags, data.y).held_out_posteriors_
        )
        for name, each in CLASSIFIERS.items()
    }
    facts = {"truth": concept[in_positive].mean(), "mixed": in_positive.sum(), "background_auc": np.nan}
    if in_positive[~concept].any():
        facts["background_auc"] = auc(in_positive[~concept], posteriors["trees"][~concept].round(9))
    return [
        {"classifier": name, "method": method, "estimate": estimate_alpha(values, in_positive, method=method)}
        | facts
        for (name, values), method in product(posteriors.items(), ALPHA_METHODS)
    ]


def score_deal(source: str, alpha: float, tilt: float, draw: int) -> Rows:
    """The nine estimates on one random assignment of instances to bags."""
    data = deal(*labelled_instances(source), alpha, tilt, SEED + draw)
    return [
        {"dataset": source, "alpha": alpha, "tilt": tilt, "draw": draw} | row for row in score_rules(data)
    ]


def dealt(datasets: Sequence[str], workers: Workers = SERIAL) -> pd.DataFrame:
    """Every random assignment of the digits, the cells and `datasets`."""
    return workers.table(score_deal, product([*SOURCES[:2], *datasets], ALPHAS, TILTS, range(DRAWS)), "tasks")


def score_dataset(name: str) -> Rows:
    """The nine estimates on a dataset's original bags."""
    return [{"dataset": name} | row for row in score_rules(load_dataset(name))]


def score_intervals(source: str, alpha: float, draw: int) -> Rows:
    """The paper's k-NN with each estimator's 95% confidence interval. The concept digit is `draw` mod 10."""
    if source == "polygon":
        data = make_mixture_bags(alpha, random_state=SEED + draw)
    else:
        data = make_digit_bags(alpha, digit=draw % 10, n_positive=22, n_negative=44, random_state=SEED + draw)
    size = len(data.bags[0])
    truth = alpha + (1 - alpha) ** size / size  # a bag without a concept instance is given one
    rows: Rows = []
    for method in ALPHA_METHODS:
        model = MixtureClassifier(alpha=method, random_state=SEED)
        low, high = model.fit(BagScaler().fit_transform(data.bags), data.y).alpha_interval()
        key = {"source": source, "alpha": alpha, "draw": draw, "truth": truth, "method": method}
        rows.append(key | {"estimate": model.alpha_, "low": low, "high": high})
    return rows


coverage = over(score_intervals, ["polygon", "digits"], [0.2, 0.4, 0.6], range(30))
EXPERIMENTS = [
    Experiment("alpha-coverage", "confidence intervals for α", "1 min", coverage),
    Experiment("alpha-dealt", "α in bags built from real instances", "6 min", dealt, SOURCES[2:]),
    Experiment("alpha-recorded", "α in real bags", "1 min", over(score_dataset), [HOCKEY, *BIRDS]),
]
