"""Fig. 2 of the second paper: the k-NN mixture classifier on the polygon, as α varies."""

from functools import partial
from itertools import product

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from milpaper.bags import Dataset
from milpaper.bags.arrays import take
from milpaper.datasets.synthetic import make_mixture_bags
from milpaper.evaluation import SEED, SERIAL, Rows, Workers, make_folds
from milpaper.experiments.running import Experiment
from milpaper.mixture.classifier import MixtureClassifier
from milpaper.mixture.combining import combine_instances
from milpaper.mixture.lopu import estimate_alpha, lopu_alpha
from milpaper.mixture.rule import is_concept

ALPHAS = [0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9]
REPEATS = 10
BAG_SIZE = 40
SMALL_KS = range(2, 21)
SMALL_ALPHA_DRAWS = {60: 300, 240: 30}  # for each number of bags
BOUNDARY_ALPHAS = [0.3, 0.4, 0.5]  # the first of `ALPHAS` at which the paper reports no error
DRAWS = 100
SCORES = ["alpha_robust", "alpha_lopu", "instance_error", "instance_error_plain", "bag_error"]


def simulate(alpha: float, repeat: int, n_bags: int, fixed_count: bool) -> Dataset:
    sizes = {"n_positive": n_bags // 2, "n_negative": n_bags // 2, "bag_size": BAG_SIZE}
    return make_mixture_bags(alpha, **sizes, fixed_count=fixed_count, random_state=SEED + repeat)


def score_repeat(alpha: float, repeat: int, k: int = BAG_SIZE // 2, fixed_count: bool = False) -> Rows:
    """Ten folds of a new sample. The plain rule is Eq. 9 with a weight of 1, which is its value at α = 1."""
    data = simulate(alpha, repeat, 60, fixed_count)
    truth = np.array(data.instance_y)
    rows = []
    for train, test in make_folds(data.y, repeats=1):
        model = MixtureClassifier(n_neighbors=k).fit(take(data.bags, train), data.y[train])
        # One search for neighbours serves both rules and the bags' labels.
        posteriors = np.array(model.predict_posteriors(take(data.bags, test)))
        weighted = is_concept(posteriors, model.alpha_, model.beta_)
        plain = is_concept(posteriors, 1, model.beta_)
        positive = combine_instances(list(weighted), model.alpha_, model.beta_) > 0
        rows.append(
            {
                "alpha_robust": model.alpha_,
                "alpha_lopu": lopu_alpha(model.theta_, model.beta_),
                "instance_error": np.mean(weighted != truth[test]),
                "instance_error_plain": np.mean(plain != truth[test]),
                "bag_error": np.mean(positive != data.y[test]),
            }
        )
    key = {"alpha": alpha, "repeat": repeat, "k": k, "fixed_count": fixed_count}
    return [key | pd.DataFrame(rows).mean().to_dict()]


def table(workers: Workers = SERIAL) -> pd.DataFrame:
    """The mean over ten folds, for each α and repeat."""
    repeats = workers.table(score_repeat, product(ALPHAS, range(REPEATS)), "samples")
    return repeats[["alpha", "repeat", *SCORES]]


def summarise(repeats: pd.DataFrame) -> pd.DataFrame:
    """The mean over the repeats, for each α."""
    return repeats.groupby("alpha")[SCORES].mean().reset_index()


def score_each_k(repeat: int, n_bags: int, fixed_count: bool) -> Rows:
    """The bag error of `score_repeat` at α = 0.05, for all of `SMALL_KS`. They share one search."""
    data = simulate(0.05, repeat, n_bags, fixed_count)
    errors = np.zeros(len(SMALL_KS))
    for train, test in make_folds(data.y, repeats=1):
        known, in_positive = np.vstack(take(data.bags, train)), data.y[train].repeat(BAG_SIZE)
        tree = KDTree(known)
        held_out = in_positive[tree.query(known, max(SMALL_KS) + 1)[1][:, 1:]]
        votes = in_positive[tree.query(take(data.bags, test), max(SMALL_KS))[1]]
        for i, k in enumerate(SMALL_KS):
            estimates = estimate_alpha(held_out[:, :k].mean(axis=1), in_positive), in_positive.mean()
            margins = combine_instances(list(is_concept(votes[..., :k].mean(axis=2), *estimates)), *estimates)
            errors[i] += np.sum((margins > 0) != data.y[test]) / n_bags
    return [
        {"bags": n_bags, "k": k, "repeat": repeat, "bag_error": each} for k, each in zip(SMALL_KS, errors)
    ]


def small_alpha(workers: Workers = SERIAL, fixed_count: bool = False) -> pd.DataFrame:
    """Every k on the paper's 60 bags, and on four times as many."""
    samples = [(repeat, n_bags) for n_bags, count in SMALL_ALPHA_DRAWS.items() for repeat in range(count)]
    return workers.table(partial(score_each_k, fixed_count=fixed_count), samples, "samples")


def draws_by_alpha(workers: Workers = SERIAL) -> pd.DataFrame:
    """A hundred repetitions at each α, with a binomial and with a fixed count of concept instances."""
    tasks = product(BOUNDARY_ALPHAS, range(DRAWS), [BAG_SIZE // 2], [False, True])
    draws = workers.table(score_repeat, tasks, "samples")
    return draws[["alpha", "fixed_count", "repeat", "alpha_robust", "bag_error"]]


EXPERIMENTS = [
    Experiment("mixture-synthetic", "second paper, Fig. 2", "20 s", table, summarise=summarise),
    Experiment("mixture-draws-by-alpha", "100 repetitions at each alpha", "1 min", draws_by_alpha),
    Experiment("mixture-small-alpha-draws", "smaller k, more bags", "1 min", small_alpha),
    Experiment(
        "mixture-small-alpha-fixed", "the same, fixed count", "1 min", partial(small_alpha, fixed_count=True)
    ),
]
