"""How rare can the concept be? Each method against the Bayes-optimal score.

The design, fixed before the run: bags follow the second paper's Eq. 1 exactly, so a positive bag may have no
concept instance. The background is a standard Gaussian in four features. The concept lies at its rim, or is a
tight cluster inside it. Each method trains on 60 bags and is tested on 200, five times over.

We expect the multi-view model to stay within 10 points of the best score wherever that exceeds 90, and
methods that average to fall behind as the bags grow. That is refuted by any such case that it misses, or by
any baseline that is closer to the best on average.
"""

import numpy as np
from scipy.stats import multivariate_normal

from milpaper.evaluation import SEED, Rows, auc, score_models
from milpaper.experiments.field import model_for
from milpaper.experiments.running import Experiment, over

BACKGROUND = multivariate_normal(np.zeros(4))
CONCEPTS = {"rim": multivariate_normal([1.75] * 4), "inside": multivariate_normal([0.5] * 4, 0.2**2)}
ALPHAS = [0.005, 0.015, 0.05, 0.15, 0.45]
SIZES = [10, 50, 250]
METHODS = ["multiview", "miles", "trees", "mixture", "mixture-mean", "cd", "mean"]
DRAWS = 5
N_TRAIN = 60
N_TEST = 200


def draw_bags(world: str, alpha: float, size: int, count: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Bags of shape (count, size, 4), and their labels. Every second one is positive."""
    rng = np.random.RandomState(seed)
    y = np.arange(count) % 2
    from_concept = rng.random_sample((count, size, 1)) < alpha * y[:, None, None]
    concept, background = (
        each.rvs(count * size, rng).reshape(count, size, 4) for each in (CONCEPTS[world], BACKGROUND)
    )
    return np.where(from_concept, concept, background), y


def best_score(bags: np.ndarray, world: str, alpha: float) -> np.ndarray:
    """The logarithm of each bag's likelihood ratio."""
    ratios = np.exp(CONCEPTS[world].logpdf(bags) - BACKGROUND.logpdf(bags))
    return np.log1p(alpha * (ratios.reshape(len(bags), -1) - 1)).sum(axis=1)


def score_draw(world: str, alpha: float, size: int, draw: int) -> Rows:
    """The AUC of the best score and of each method, on the same test bags."""
    bags, y = draw_bags(world, alpha, size, N_TRAIN + N_TEST, SEED + draw)
    train, test = np.split(np.arange(len(y)), [N_TRAIN])
    models = {method: model_for("rare-points/10", method) for method in METHODS}  # set up for simulated bags
    areas = score_models(models, list(bags), y, [(train, test)]).set_index("method")["auc"]
    best = auc(y[test], best_score(bags[test], world, alpha))
    return [{"world": world, "alpha": alpha, "size": size, "draw": draw, "best": best, **areas}]


table = over(score_draw, CONCEPTS, ALPHAS, SIZES, range(DRAWS))
EXPERIMENTS = [Experiment("rarity", "methods against the Bayes optimum", "9 min", table)]
