"""The second test of each empirical claim, which changes one choice of ours.

    python -m benchmarks.second_tests

Each run gives a sample whose mean must exceed a value, or lie in a range. It takes about a minute.
"""

from collections.abc import Iterator
from itertools import product

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.stats import binomtest, pearsonr
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsClassifier

import milpaper as mp
from milpaper.datasets.raw import DATA
from milpaper.datasets.synthetic import in_concept
from milpaper.evaluation import make_folds, mean_interval
from milpaper.experiments import mixture_synthetic, stored
from milpaper.experiments.dissimilarity_synthetic import DRAWS, PROBLEMS
from milpaper.experiments.field import family_of
from milpaper.experiments.results import DECIMALS, table1_against_printed
from milpaper.mixture.lopu import lopu_alpha, robust_alpha
from milpaper.notebook.tables import spaces
from milpaper.notebook.verdicts import MARKS, Finding, above, within
from milpaper.saved import atomic

Run = tuple[str, str, float, float, float, Finding]  # claim, what was measured, estimate, interval, finding


def exceeds(claim: str, what: str, values: ArrayLike, value: float = 0) -> Run:
    interval = mean_interval(values)
    return claim, what, float(np.asarray(values).mean()), *interval, above(interval, value)


def by_family(table: pd.DataFrame) -> pd.DataFrame:
    return table.groupby(table.index.map(family_of)).mean()


def other_bag_sizes() -> Iterator[Run]:
    for size in (5, 30):
        leads: dict[str, list[float]] = {"concept": [], "distribution": [], "features": []}
        for problem, draw in product(PROBLEMS, range(DRAWS)):
            data = PROBLEMS[problem](bag_size=size, random_state=draw)
            folds = make_folds(data.y, repeats=1)
            model = mp.DissimilarityClassifier(measure="precomputed", direction="avg")
            pairs = [mp.precompute_dissimilarities(data.bags, measure=each) for each in ("minmin", "meanmin")]
            areas = [
                cross_val_score(model, each, data.y, cv=folds, scoring="roc_auc").mean() for each in pairs
            ]
            leads[problem].append(100 * (areas[0] - areas[1]))
            for train, test in folds if problem == "concept" else []:
                columns = pairs[0][:, train, 0]
                rules = [KNeighborsClassifier(1, metric=metric) for metric in ("euclidean", "precomputed")]
                right = [
                    rule.fit(columns[train], data.y[train]).score(columns[test], data.y[test])
                    for rule in rules
                ]
                leads["features"].append(100 * (right[0] - right[1]))
        yield exceeds("I, claim 1a", f"minmin − meanmin in bags of {size}", leads["concept"])
        yield exceeds(
            "I, claim 1b", f"meanmin − minmin in bags of {size}", np.negative(leads["distribution"])
        )
        gains = np.reshape(leads["features"], (DRAWS, -1)).mean(axis=1)
        yield exceeds("I, claim 2", f"features − distances in bags of {size}", gains)


def first_table() -> Iterator[Run]:
    ours = spaces()
    printed = table1_against_printed().pivot_table("auc_printed", "dataset", "direction")
    limit = (printed["cd"] - printed["to"]).mean()
    for direction in printed:
        gaps = by_family(printed.sub(ours[direction], axis=0).abs())
        rival = gaps.drop(columns=direction).mean().idxmin()
        yield exceeds(
            "I, Table 1",
            f"the margin of our {direction}",
            gaps[rival] - gaps[direction],
        )
    sival = ours.filter(like="sival", axis=0)
    yield exceeds("I, claim 3a", "from − to on SIVAL", sival["from positive"] - sival["to positive"])
    yield exceeds("I, claim 3b", "to − from on SIVAL", sival["to negative"] - sival["from negative"])
    yield exceeds("I, claim 4a", "cd − to", ours["cd"] - ours["to"])
    yield exceeds("I, claim 4b", "cd − from", ours["cd"] - ours["from"])
    run = exceeds("I, claim 5", "cd − avg", ours["cd"] - ours["avg"])
    yield *run[:5], within(run[3:5], -limit, limit)
    folds = (
        stored("dissimilarity_scenes")
        .query("prototypes == 'all'")
        .set_index(["dataset", "direction", "fold"])["auc"]
    )
    for name, ahead, behind in [("apple", "to", "from"), ("cardboardbox", "from", "to")]:
        yield exceeds(
            "I, claim 6",
            f"{ahead} − {behind} on {name}",
            folds.xs(f"sival/{name}").pipe(lambda each, a=ahead, b=behind: each[a] - each[b]),
        )
    thinned = stored("mechanism_imbalance").pivot_table("auc", ["dataset", "thinning"], "direction")
    gaps = (thinned["to"] - thinned["from"]).abs().unstack()
    for name, rows in gaps.groupby(gaps.index.map(family_of)):
        yield exceeds(
            "I, claim 7b", f"how much imbalance widens the gap on {name}", rows["control"] - rows["1:1"]
        )
    families = by_family(ours)
    r = pearsonr(families["to"] - families["from"], families["cd"] - families["avg"])
    low, high = r.confidence_interval()
    yield "I, claim 8", "the correlation", r.statistic, low, high, above((low, high))
    for space in ["from positive", "to positive", "from negative", "to negative"]:
        yield exceeds(
            "I, claim 9a", f"the change with {space}", families[space] - families[space.split()[0]], -limit
        )
    wins = families["from positive"] > families[list(printed)].max(axis=1)
    low, high = binomtest(int(wins.sum()), len(wins)).proportion_ci()
    yield "I, claim 9b", "the fraction of families", wins.mean(), low, high, bool(low <= 0.5 <= high)


def fixed_count() -> Iterator[Run]:
    tasks = product(mixture_synthetic.ALPHAS, range(mixture_synthetic.REPEATS))
    rows = pd.DataFrame([mixture_synthetic.score_repeat(*task, fixed_count=True)[0] for task in tasks])
    rows = rows.assign(
        under=rows["alpha"] - rows["alpha_robust"],
        saved=rows["instance_error_plain"] - rows["instance_error"],
    )
    saved = rows.pivot(index="repeat", columns="alpha", values="saved")
    yield exceeds("II, claim 5", "the underestimate", rows.groupby("repeat")["under"].mean())
    for alpha in (0.05, 0.1, 0.2):
        yield exceeds("II, claim 6a", f"the error saved at α = {alpha}", saved[alpha])
    for alpha in (0.8, 0.9):
        yield exceeds(
            "II, claim 6b", f"how much less is saved at α = {alpha} than at 0.5", saved[0.5] - saved[alpha]
        )
    errors = stored("mixture_draws_by_alpha").query("fixed_count and alpha == 0.3")["bag_error"]
    low, high = binomtest(int((errors == 0).sum()), len(errors)).proportion_ci()
    yield (
        "II, claim 7",
        "the fraction of perfect repetitions",
        (errors == 0).mean(),
        low,
        high,
        above((low, high), 0.5),
    )
    errors = (
        stored("mixture_small_alpha_fixed")
        .query("k == 20")
        .pivot_table("bag_error", "repeat", "bags")
        .dropna()
    )
    yield exceeds("II, claim 8b", "the error saved by more bags", errors[60] - errors[240])


def polygon() -> Iterator[Run]:
    points = np.random.default_rng(0).uniform(-3, 3, (3600, 2))
    gains, swings = [], []
    for draw in range(DRAWS):
        data = mp.make_mixture_bags(0.3, fixed_count=True, random_state=draw)
        model = mp.MixtureClassifier().fit(data.bags, data.y)
        [posteriors] = model.predict_posteriors([points])
        right = [
            np.mean(mp.is_concept(posteriors, a, model.beta_) == in_concept(points))
            for a in (model.alpha_, 1)
        ]
        gains.append(100 * (right[0] - right[1]))
        data = mp.make_mixture_bags(0.3, random_state=draw)
        model = mp.MixtureClassifier().fit(data.bags, data.y)
        in_positive = np.array(model.held_out_posteriors_)[data.y == 1].ravel()
        for error in (0.02, 0.1):
            thetas = model.theta_ + np.array([-error, error])
            formula = np.ptp([lopu_alpha(theta, model.beta_) for theta in thetas])
            swings.append(
                {
                    "error": error,
                    "more": formula - np.ptp([robust_alpha(in_positive, theta) for theta in thetas]),
                }
            )
    yield exceeds("II, Fig. 1", "the per cent of the square that the weight corrects", gains)
    for error, rows in pd.DataFrame(swings).groupby("error"):
        yield exceeds("II, claim 4", f"how much further an error of {error} moves Eq. 12", rows["more"])


def as_table(runs: Iterator[Run]) -> pd.DataFrame:
    table = pd.DataFrame(
        [(*run[:5], MARKS[run[5]]) for run in runs],
        columns=["item", "what", "estimate", "low", "high", "finding"],
    )
    return table.round(DECIMALS)


if __name__ == "__main__":
    parts = [as_table(part()) for part in (other_bag_sizes, first_table, fixed_count, polygon)]
    with atomic(DATA / "benchmarks" / "second_tests.csv") as temporary:
        pd.concat(parts).to_csv(temporary, index=False, lineterminator="\n")
