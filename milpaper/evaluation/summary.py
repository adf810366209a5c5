"""From held-out scores to AUCs, recalls and their confidence intervals."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import stats

SEED = 0  # never tuned, so that no result depends on a favourable seed
FEWEST_FOR_INTERVAL = 5
INFLATION = 1.3  # on noise, a cross-validated AUC varies about this much more than the bootstrap shows
NO_INTERVAL = (
    f"A class has fewer than {FEWEST_FOR_INTERVAL} independent bags or groups: too few for an interval."
)


def auc(positive: np.ndarray, scores: np.ndarray) -> float:
    """100 × the area under the ROC curve, from ranks: roc_auc_score is too slow for every fold of Table 1."""
    n_positive = np.count_nonzero(positive)
    n_negative = len(positive) - n_positive
    rank_sum = stats.rankdata(scores)[positive == 1].sum()
    wins = rank_sum - n_positive * (n_positive + 1) / 2
    return float(100 * wins / (n_positive * n_negative or np.nan))


def mean_and_se(folds: pd.DataFrame, by: list[str], *, score: str = "auc") -> pd.DataFrame:
    """The mean score of each group, and its standard error over the folds."""
    groups = folds.groupby(by, sort=False)[score]
    return groups.agg(**{score: "mean", "se": "sem"}).reset_index()


def mean_interval(values: ArrayLike, confidence: float = 0.95) -> tuple[float, float]:
    """Student's t confidence interval for the mean of independent values, such as one for each repetition.

    Folds share their training bags, so an interval over folds is too narrow.

    Examples
    --------
    >>> low, high = mean_interval([1, 2, 3, 4])
    >>> round(low, 2), round(high, 2)
    (0.45, 4.55)
    """
    sample = np.asarray(values, dtype=float)
    if sample.ndim != 1 or len(sample) < 2 or not np.isfinite(sample).all():
        raise ValueError("An interval needs a flat list of at least 2 finite values.")
    if not 0 < confidence < 1:
        raise ValueError(f"confidence must be strictly between 0 and 1; got {confidence!r}.")
    margin = stats.t.ppf((1 + confidence) / 2, df=len(sample) - 1) * stats.sem(sample)
    return float(sample.mean() - margin), float(sample.mean() + margin)


def score_table(bags: ArrayLike, groups: np.ndarray, y: np.ndarray, scores: np.ndarray) -> pd.DataFrame:
    """The rows of :func:`held_out_scores` for one model and fold. `y` numbers the classes from zero."""
    table = pd.DataFrame({"bag": bags, "group": groups, "positive": y, "score": 0.0, "alpha": np.nan})
    if scores.ndim == 1:
        return table.assign(score=scores)
    by_class = [{"positive": 1 * (y == k), "score": each, "class": k} for k, each in enumerate(scores.T)]
    return pd.concat([table.assign(**columns) for columns in by_class])


def _auc_keys(scores: pd.DataFrame) -> list[str]:
    """The columns that identify one AUC: that of one class against the rest, in one fold."""
    return [name for name in ("method", "fold", "class") if name in scores]


def _predictions(scores: pd.DataFrame) -> pd.DataFrame:
    """A row for each method, fold and bag, with its true class, and whether it was predicted correctly."""
    if "class" not in scores:
        return scores.assign(truth=scores["positive"], correct=(scores["score"] > 0) == scores["positive"])
    scores = scores.reset_index(drop=True)  # joined tables repeat their index
    is_top = scores.index.isin(scores.groupby(["method", "fold", "bag"])["score"].idxmax())
    return scores.assign(truth=scores["class"], correct=is_top)[scores["positive"] == 1]


def by_fold(scores: pd.DataFrame) -> pd.DataFrame:
    """From :func:`held_out_scores` to the AUC, the accuracy and the alpha of each method and fold."""
    problems = scores.groupby(_auc_keys(scores), sort=False)[["positive", "score"]]
    areas = problems.apply(lambda rows: auc(*rows.to_numpy().T)).groupby(["method", "fold"], sort=False)
    folds = _predictions(scores).groupby(["method", "fold"], sort=False)
    accuracy = 100 * folds["correct"].mean()
    columns = {"auc": areas.mean(), "accuracy": accuracy, "alpha": folds["alpha"].first()}
    return pd.DataFrame(columns).reset_index()


def resampled_aucs(scores: pd.DataFrame, n_resamples: int = 2000, *, refitted: bool = True) -> pd.DataFrame:
    """Bootstrap the mean AUC over the folds of :func:`held_out_scores`, by resampling groups or else bags.

    There is a row for each resample and a column for each method. All methods get the same resamples, so the
    difference of two columns gives a confidence interval for their difference. A fold that is left with one
    class does not count in that resample.

    The plain bootstrap would be overconfident, for two reasons. It refits no model, so the resamples are
    spread 1.3 times as wide, unless `refitted` is False, as in a test of one fixed model. And it covers only
    the observed bags, so each resample is mixed with one unseen bag, which is ranked either perfectly or in
    reverse. With fewer than 5 groups in a class, this function raises an error.
    """
    if (fewest := _fewest_groups(scores)) < FEWEST_FOR_INTERVAL:
        raise ValueError(NO_INTERVAL)
    n_groups = scores["group"].max() + 1
    rng = np.random.default_rng(SEED)
    counts = rng.multinomial(n_groups, np.ones(n_groups) / n_groups, n_resamples)
    areas = {}
    for key, fold in scores.groupby(_auc_keys(scores), sort=False):
        positive, negative = (fold[fold["positive"] == label] for label in (1, 0))
        wins = (1 + np.sign(positive["score"].to_numpy()[:, None] - negative["score"].to_numpy())) / 2
        positives = counts[:, positive["group"]]
        negatives = counts[:, negative["group"]]
        pairs = pd.Series(positives.sum(axis=1) * negatives.sum(axis=1))
        areas[key] = 100 * (positives @ wins * negatives).sum(axis=1) / pairs
    seen = pd.DataFrame(areas).T.groupby(level=0, sort=False).mean().T
    unseen, weight = rng.choice([0, 100], (n_resamples, 1)), rng.beta(1, fewest, (n_resamples, 1))
    seen = seen.mean() + (INFLATION if refitted else 1) * (seen - seen.mean())
    return (seen + weight * (unseen - seen)).clip(0, 100).dropna()


def _fewest_groups(scores: pd.DataFrame) -> int:
    counts = _predictions(scores).groupby("truth")["group"].nunique()
    return counts.min() if len(counts) > 1 else 0


def summarise_scores(scores: pd.DataFrame, *, refitted: bool = True) -> pd.DataFrame:
    """For each method of :func:`held_out_scores`: its means over the folds, and their standard errors.

    The columns auc_low and auc_high hold the 95% confidence interval from :func:`resampled_aucs`, unless a
    column no_interval says why there is none. Then comes each class's recall: the percentage of its bags that
    are predicted correctly. With three or more classes, the AUC is the mean of each against the rest.
    """
    by_method = by_fold(scores).groupby("method", sort=False)
    summary = by_method.agg(
        auc=("auc", "mean"),
        auc_se=("auc", "sem"),
        accuracy=("accuracy", "mean"),
        accuracy_se=("accuracy", "sem"),
        alpha=("alpha", "mean"),
    )
    if _fewest_groups(scores) < FEWEST_FOR_INTERVAL:
        summary = summary.assign(auc_low=np.nan, auc_high=np.nan, no_interval=NO_INTERVAL)
    else:
        summary[["auc_low", "auc_high"]] = (
            resampled_aucs(scores, refitted=refitted).quantile([0.025, 0.975]).T
        )
    if "instance_auc" in scores:
        of_folds = scores.groupby(["method", "fold"])["instance_auc"].first()
        summary["instance_auc"] = of_folds.groupby("method").mean()
    recalls = 100 * _predictions(scores).pivot_table("correct", "method", "truth")
    return summary.join(recalls.add_prefix("recall_")).reset_index()
