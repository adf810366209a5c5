"""The stored results of the chapter on pooling. The classifiers are read from its notebook.

    python -m benchmarks.pooling [digits] [birds]

"digits" trains each pooling function on 30 samples of four problems. "birds" needs `milpaper fetch birds`,
and estimates α for each species from held-out scores. Its control is the same classifier on the same features
and folds, trained on labels that are copied from the bags. The labels of instances are used only for
evaluation.
"""

import json
from argparse import ArgumentParser
from collections.abc import Callable
from functools import cache, partial
from itertools import product
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit, logit
from sklearn.kernel_approximation import Nystroem
from sklearn.model_selection import StratifiedKFold
from sklearn.preprocessing import scale

from milpaper.bags.arrays import Bags, bag_sizes, split_instances, take
from milpaper.datasets.catalogue import BIRDS, load_dataset
from milpaper.evaluation import SEED, Rows, auc
from milpaper.experiments.instance_ranking import ranking_aucs
from milpaper.experiments.results import DECIMALS
from milpaper.mixture.lopu import estimate_alpha
from milpaper.saved import atomic

ROOT = Path(__file__).parents[1]
CHAPTER = ROOT / "book" / "beyond" / "pooling.ipynb"
RESULTS = ROOT / "data" / "benchmarks"
DRAWS = 30  # each digit is the concept in three
FOLDS = 5
LANDMARKS = 100

#: From parameters and bags: the bags' log-odds, the instances' weights, and the log-odds' gradients.
Model = Callable[[np.ndarray, Any], tuple]
#: From new bags: their log-odds, and their instances' scores.
Scorer = Callable[[Bags], tuple[np.ndarray, Bags]]


@cache
def chapter() -> SimpleNamespace:
    """What the chapter defines in the cells whose id starts with "code-"."""
    names: dict[str, Any] = {}
    for cell in json.loads(CHAPTER.read_text("utf-8"))["cells"]:
        if cell["id"].startswith("code-"):
            exec("".join(cell["source"]), names)
    return SimpleNamespace(**names)


def score_draw(problem: str, draw: int) -> Rows:
    """Every pooling function on one sample. Weights and scores are ranked within the positive bags."""
    page = chapter()
    train, validation, test = page.deal(draw % 10, SEED + draw, **page.PROBLEMS[problem])
    rows: Rows = []
    for name, model in page.MODELS.items():
        params = page.tune(model, train, validation)
        log_odds, weights, _ = model(params, test.bags)
        row = {
            "bag_auc": auc(test.y, log_odds),
            "weight_auc": ranking_aucs(test.is_digit, weights)["auc"],
            "score_auc": ranking_aucs(test.is_digit, test.bags @ params[0])["auc"],
        }
        rows.append({"problem": problem, "draw": draw, "pool": name} | row)
    return rows


def digits() -> pd.DataFrame:
    cases = product(chapter().PROBLEMS, range(DRAWS))
    return pd.DataFrame([row for case in cases for row in score_draw(*case)])


def with_constant(bags: Bags) -> Bags:
    """The chapter's last feature is always one."""
    return [np.column_stack([bag, np.ones(len(bag))]) for bag in bags]


def fit_pool(model: Model, bags: Bags, y: np.ndarray, penalty: float) -> Scorer:
    """The chapter's `fit`, for bags of any sizes. Its models take bags of one size, so we stack by size."""

    def stacked(bags: Bags) -> tuple[Model, np.ndarray]:
        sizes = bag_sizes(bags)
        stacks = [np.stack(take(bags, np.flatnonzero(sizes == size))) for size in np.unique(sizes)]

        def on_all(params: np.ndarray, _: Any) -> tuple:
            log_odds, _, gradients = zip(*(model(params, stack) for stack in stacks))
            return np.concatenate(log_odds), None, np.concatenate(gradients, axis=1)

        return on_all, np.argsort(sizes, kind="stable")

    on_known, order = stacked(bags)
    params = chapter().fit(on_known, bags, y[order], penalty)

    def score(new: Bags) -> tuple[np.ndarray, Bags]:
        return np.concatenate([model(params, bag[None])[0] for bag in new]), [bag @ params[0] for bag in new]

    return score


def likelihood(prior: float, params: np.ndarray, bags: np.ndarray) -> tuple:
    """The whole of log L, with the prior log-odds. The last parameter learns the charge for each instance."""
    s, size = bags @ params[0], bags.shape[1]
    slopes = np.zeros((2, len(bags), bags.shape[2]))
    slopes[0], slopes[1, :, -1] = chapter().weighted_sum(expit(s), bags), size
    return prior + np.logaddexp(0, s).sum(axis=1) + size * params[1, -1], expit(s), slopes


def fit_likelihood(bags: Bags, y: np.ndarray, penalty: float) -> Scorer:
    return fit_pool(partial(likelihood, logit(y.mean())), bags, y, penalty)


def fit_copied(bags: Bags, y: np.ndarray, penalty: float) -> Scorer:
    """No pooling: each instance is a bag of one, with its bag's label. A new bag gets its mean posterior."""
    page = chapter()
    params = page.fit(page.MODELS["mean"], np.vstack(bags)[:, None], np.repeat(y, bag_sizes(bags)), penalty)

    def score(new: Bags) -> tuple[np.ndarray, Bags]:
        scores = [bag @ params[0] for bag in new]
        return np.array([np.log(expit(s).sum() / expit(-s).sum()) for s in scores]), scores

    return score


def cross_validate(
    fit: Callable[[Bags, np.ndarray, float], Scorer], bags: Bags, y: np.ndarray
) -> tuple[float, Bags]:
    """The penalty that the chapter's rule picks from the held-out bags, and their instances' scores."""
    page = chapter()
    folds = list(StratifiedKFold(FOLDS, shuffle=True, random_state=SEED).split(y, y))
    back = np.argsort(np.concatenate([test for _, test in folds]))
    tried = []
    for penalty in page.PENALTIES:
        parts = [fit(take(bags, train), y[train], penalty)(take(bags, test)) for train, test in folds]
        log_odds = np.concatenate([part[0] for part in parts])[back]
        scores = take([each for part in parts for each in part[1]], back)
        tried.append((page.merit(log_odds, y), penalty, scores))
    return max(tried, key=lambda each: each[0])[1:]


def with_landmarks(bags: Bags) -> Bags:
    """Standardised features, and an RBF kernel's, so that a linear score can curve. No label is used."""
    plain = scale(np.vstack(bags))
    curved = Nystroem(n_components=LANDMARKS, random_state=SEED).fit_transform(plain)
    return with_constant(split_instances(np.hstack([plain, scale(curved)]), bag_sizes(bags)))


def score_species(name: str, training: str) -> Rows:
    """Three estimates of α. "mean" is the mean probability of the concept in the positive bags."""
    data = load_dataset(name)
    noisy_or = partial(fit_pool, chapter().MODELS["noisy-or"])
    fit: Any = {"copied": fit_copied, "noisy-or": noisy_or, "log L": fit_likelihood}[training]
    penalty, scores = cross_validate(fit, with_landmarks(data.bags), data.y)
    probabilities = expit(np.concatenate(scores))
    in_positive = np.repeat(data.y == 1, bag_sizes(data.bags))
    estimates = {rule: estimate_alpha(probabilities, in_positive, method=rule) for rule in ("robust", "bbe")}
    if training != "copied":
        estimates["mean"] = probabilities[in_positive].mean()
    facts = {
        "truth": np.concatenate(data.instance_y or [])[in_positive].mean(),
        "penalty": penalty,
        "instance_auc": ranking_aucs(data.instance_y or [], scores)["auc"],
    }
    return [
        {"dataset": name, "training": training, "method": rule, "estimate": estimate} | facts
        for rule, estimate in estimates.items()
    ]


def birds() -> pd.DataFrame:
    cases = product(BIRDS, ["noisy-or", "copied", "log L"])
    return pd.DataFrame([row for case in cases for row in score_species(*case)])


def save(name: str, table: pd.DataFrame) -> None:
    with atomic(RESULTS / f"{name}.csv") as temporary:
        table.round(DECIMALS).to_csv(temporary, index=False, lineterminator="\n")


if __name__ == "__main__":
    tables = {"digits": digits, "birds": birds}
    parser = ArgumentParser(description="Recompute the stored results of the chapter on pooling.")
    parser.add_argument("tables", nargs="*", metavar="TABLE", help="digits or birds. By default, both.")
    chosen = parser.parse_args().tables or list(tables)
    if set(chosen) - set(tables):
        parser.error("The tables are digits and birds.")
    for name in chosen:
        save(f"pooling_{name}", tables[name]())
