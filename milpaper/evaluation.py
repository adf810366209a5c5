"""Folds, scores and intervals: the one road for the commands and the experiments."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import product

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import stats
from sklearn.base import BaseEstimator, clone
from sklearn.model_selection import LeaveOneGroupOut, RepeatedStratifiedKFold
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags

from milpaper.bags.arrays import Bags, BagsLike, take
from milpaper.bags.base import check_count
from milpaper.bags.checks import as_list
from milpaper.bags.groups import Fold, check_groups, copies_of, fit_model, group_folds, groups_of, most_folds
from milpaper.bags.labels import check_classes
from milpaper.bags.leaks import check_paired, untraced
from milpaper.datasets.catalogue import FIELD, at_hand, collection_of, load_collection, load_dataset
from milpaper.mixture.classifier import MixtureClassifier
from milpaper.workers import SERIAL
from milpaper.workers import Workers as Workers

SEED = 0  # never tuned, so that no result owes anything to a lucky seed
N_FOLDS = 10
FEWEST_FOR_INTERVAL = 5
REFITTING = 1.3  # on noise, the AUC of cross-validation varies about this much more than resampling shows
NO_INTERVAL = (
    f"A class has fewer than {FEWEST_FOR_INTERVAL} independent bags or groups: too few for an interval."
)


def make_folds(classes: np.ndarray, repeats: int, *, n_folds: int = N_FOLDS) -> list[Fold]:
    """`repeats` × `n_folds` stratified folds. Fewer repeats give the first of the same folds."""
    splitter = RepeatedStratifiedKFold(n_splits=n_folds, n_repeats=repeats, random_state=SEED)
    return list(splitter.split(classes, classes))


def paper_folds(name: str, repeats: int) -> list[Fold]:
    """The random folds with which we reproduce the papers' tables.

    They are stratified by the classes of a dataset's collection, so that Corel's problems share their folds,
    and so do SIVAL's. A bird recording has no single class, so each species gets folds of its own.
    """
    classes = load_collection(collection_of(name)).y
    return make_folds(load_dataset(name).y if classes is None else classes, repeats)


def benchmark_folds(name: str) -> list[Fold]:
    """The ten folds on which methods are compared: SIVAL's ten scenes, and otherwise random ones."""
    if (groups := load_dataset(name).groups) is None:
        return paper_folds(name, repeats=1)
    return list(LeaveOneGroupOut().split(groups, groups=groups))


def auc(positive: np.ndarray, scores: np.ndarray) -> float:
    """100 × the area under the ROC curve, from ranks: roc_auc_score is too slow for every fold of Table 1."""
    n_positive = np.count_nonzero(positive)
    n_negative = len(positive) - n_positive
    rank_sum = stats.rankdata(scores)[positive == 1].sum()
    wins = rank_sum - n_positive * (n_positive + 1) / 2
    return float(100 * wins / (n_positive * n_negative))


def mean_and_se(folds: pd.DataFrame, by: list[str], *, score: str = "auc") -> pd.DataFrame:
    """The mean score of each group, and its standard error over the folds."""
    groups = folds.groupby(by, sort=False)[score]
    return groups.agg(**{score: "mean", "se": "sem"}).reset_index()


def mean_interval(values: ArrayLike, confidence: float = 0.95) -> tuple[float, float]:
    """Student's t interval for the mean of independent values, such as one from each draw of the data.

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


def score_models(
    models: Mapping[str, BaseEstimator],
    X: BagsLike,
    y: np.ndarray,
    folds: Sequence[Fold],
    workers: Workers = SERIAL,
) -> pd.DataFrame:
    """Fit and test each model on each fold. `X` holds bags or precomputed dissimilarities, and `y` 0 and 1.

    The columns are method, fold, auc and accuracy (× 100), and alpha, which only a mixture estimates.
    """
    return _by_fold(_hold_out(models, X, y, folds, None, workers))


def held_out_scores(
    models: Mapping[str, BaseEstimator],
    X: BagsLike,
    y: ArrayLike,
    *,
    groups: ArrayLike | None = None,
    n_folds: int = N_FOLDS,
    workers: Workers = SERIAL,
) -> pd.DataFrame:
    """Score each bag with each model, fitted on the other folds.

    With two classes, `y` is 1 or True for a positive bag. Three or more may have any labels.
    The folds are stratified, and fewer than `n_folds` if a class is that small. With `groups`, each group
    stays in one fold, also in the searches and the calibration inside the package's models. The bags of
    :func:`read_bags` bring their own groups. Without any, the copies of a bag are held out together.

    Returns
    -------
    DataFrame
        A row for each method and bag, with the columns method, fold, bag (its position), group (a number),
        positive, score (above zero for a positive bag) and alpha (which only a mixture estimates).
        With three or more classes there is such a row for each class, named in the column class.
    """
    check_count("n_folds", n_folds, minimum=2)
    if not isinstance(models, Mapping):
        raise ValueError("models must give each model a name, as in {'mine': model}.")
    check_paired(X, y, groups)
    bags = list(np.asarray(X)) if np.size(getattr(X, "shape", ())) > 1 else as_list(X)  # perhaps precomputed
    classes, labels = np.unique(check_classes(y, len(bags)), return_inverse=True)
    if len(classes) == 2 and classes.tolist() != [0, 1]:
        raise ValueError("y must be 1 or True for a positive bag, and 0 or False otherwise: pass y == 'ill'.")
    if (counts := np.bincount(labels)).min() < 2:
        raise ValueError(
            f"Cross-validation needs at least 2 bags of each class, but {classes[counts.argmin()]} has 1."
        )
    if (groups := groups_of(bags, groups)) is None:
        groups = copies_of(bags, labels)
    if groups is None:
        numbers, folds = None, make_folds(labels, repeats=1, n_folds=min(n_folds, counts.min()))
    else:
        numbers = check_groups(groups, len(X))
        folds = group_folds(labels, numbers, n_folds, SEED)
    scores = _hold_out(models, X, labels, folds, numbers, workers)
    return scores.assign(**{"class": classes[scores["class"]]}) if len(classes) > 2 else scores


def _hold_out(
    models: Mapping[str, BaseEstimator],
    X: BagsLike,
    y: np.ndarray,
    folds: Sequence[Fold],
    groups: np.ndarray | None,
    workers: Workers,
) -> pd.DataFrame:
    tasks = [(model, X, y, fold, groups) for model in models.values() for fold in folds]
    tables = workers.map(_test_fold, tasks, "folds")
    scores = pd.concat(tables, keys=list(product(models, range(len(folds)))), names=["method", "fold"])
    return scores.reset_index(["method", "fold"]).reset_index(drop=True)


def _test_fold(
    model: BaseEstimator, X: BagsLike, y: np.ndarray, fold: Fold, groups: np.ndarray | None
) -> pd.DataFrame:
    train, test = fold
    known = _cut(model, X, train, train)
    unknown = _cut(model, X, test, train)
    inner = None if groups is None else groups[train]
    if inner is not None and most_folds(y[train], inner) < 2:  # as with two sites. The test is still fair
        inner = np.arange(len(train))
    model = clone(model)
    fit_model(model, known, y[train], inner)
    if hasattr(model, "decision_function"):
        scores = model.decision_function(unknown)
    else:
        scores = model.predict_proba(unknown) - 0.5
        scores = scores[:, 1] if y.max() == 1 else scores
    last_step = model[-1] if isinstance(model, Pipeline) else model
    alpha = last_step.alpha_ if isinstance(last_step, MixtureClassifier) else np.nan
    group = test if groups is None else groups[test]
    table = pd.DataFrame({"bag": test, "group": group, "positive": y[test], "score": 0.0, "alpha": alpha})
    if scores.ndim == 1:
        return table.assign(score=scores)
    by_class = [
        {"positive": 1 * (y[test] == k), "score": each, "class": k} for k, each in enumerate(scores.T)
    ]
    return pd.concat([table.assign(**columns) for columns in by_class])


def _cut(model: BaseEstimator, X: BagsLike, rows: np.ndarray, train: np.ndarray) -> Bags | np.ndarray:
    """Some bags, or their precomputed dissimilarities to the training bags alone."""
    if get_tags(model).input_tags.pairwise:
        return np.asarray(X)[np.ix_(rows, train)]
    return untraced(take(as_list(X), rows))  # the folds have seen to the groups


def _contests(scores: pd.DataFrame) -> list[str]:
    """The columns that mark out one AUC: that of one class against the rest, in one fold."""
    return [name for name in ("method", "fold", "class") if name in scores]


def _calls(scores: pd.DataFrame) -> pd.DataFrame:
    """A row for each method, fold and bag, with its true class, and whether it was called right."""
    if "class" not in scores:
        return scores.assign(truth=scores["positive"], right=(scores["score"] > 0) == scores["positive"])
    scores = scores.reset_index(drop=True)  # joined tables repeat their index
    is_top = scores.index.isin(scores.groupby(["method", "fold", "bag"])["score"].idxmax())
    return scores.assign(truth=scores["class"], right=is_top)[scores["positive"] == 1]


def _by_fold(scores: pd.DataFrame) -> pd.DataFrame:
    """From :func:`held_out_scores` to the AUC, the accuracy and the alpha of each method and fold."""
    contests = scores.groupby(_contests(scores), sort=False)[["positive", "score"]]
    areas = contests.apply(lambda rows: auc(*rows.to_numpy().T)).groupby(["method", "fold"], sort=False)
    calls = _calls(scores).groupby(["method", "fold"], sort=False)
    columns = {"auc": areas.mean(), "accuracy": 100 * calls["right"].mean(), "alpha": calls["alpha"].first()}
    return pd.DataFrame(columns).reset_index()


def resampled_aucs(scores: pd.DataFrame, n_resamples: int = 2000) -> pd.DataFrame:
    """The mean AUC of the folds of :func:`held_out_scores`, when the groups are drawn again with replacement.

    Without groups, the bags are drawn. There is a row for each draw and a column for each method. All
    methods meet the same draws, so the difference of two columns gives an interval for their difference.
    A fold that a draw leaves with one class does not count in it.

    Plain resampling would be too sure, for two reasons. No model is refitted, so the draws are spread 1.3
    times as wide. And it knows only the bags that were seen, so each draw is mixed with one unseen bag, which
    is ranked all right or all wrong. With fewer than 5 groups in a class, it raises an error instead.
    """
    if (fewest := _fewest_groups(scores)) < FEWEST_FOR_INTERVAL:
        raise ValueError(NO_INTERVAL)
    n_groups = scores["group"].max() + 1
    rng = np.random.default_rng(SEED)
    counts = rng.multinomial(n_groups, np.ones(n_groups) / n_groups, n_resamples)
    areas = {}
    for key, fold in scores.groupby(_contests(scores), sort=False):
        positive, negative = (fold[fold["positive"] == label] for label in (1, 0))
        wins = (1 + np.sign(positive["score"].to_numpy()[:, None] - negative["score"].to_numpy())) / 2
        positives = counts[:, positive["group"]]
        negatives = counts[:, negative["group"]]
        pairs = pd.Series(positives.sum(axis=1) * negatives.sum(axis=1))
        areas[key] = 100 * (positives @ wins * negatives).sum(axis=1) / pairs
    seen = pd.DataFrame(areas).T.groupby(level=0, sort=False).mean().T
    unseen, share = rng.choice([0, 100], (n_resamples, 1)), rng.beta(1, fewest, (n_resamples, 1))
    seen = seen.mean() + REFITTING * (seen - seen.mean())
    return (seen + share * (unseen - seen)).clip(0, 100).dropna()


def _fewest_groups(scores: pd.DataFrame) -> int:
    return _calls(scores).groupby("truth")["group"].nunique().min()


def summarise_scores(scores: pd.DataFrame) -> pd.DataFrame:
    """For each method of :func:`held_out_scores`: its means over the folds, and their standard errors.

    The columns auc_low and auc_high hold the middle 95% of :func:`resampled_aucs`, unless a column
    no_interval says why not. Then comes each class's recall: the share of its bags that are called right.
    With three or more classes, the AUC is the mean of each against the rest.
    """
    by_method = _by_fold(scores).groupby("method", sort=False)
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
        summary[["auc_low", "auc_high"]] = resampled_aucs(scores).quantile([0.025, 0.975]).T
    recalls = 100 * _calls(scores).pivot_table("right", "method", "truth")
    return summary.join(recalls.add_prefix("recall_")).reset_index()


def benchmark(
    estimator: BaseEstimator, datasets: Iterable[str] | None = None, *, n_jobs: int = 1
) -> pd.DataFrame:
    """Fit and test a classifier of bags on the book's own ten folds of each dataset.

    Each fold of SIVAL holds out one scene. The other datasets' folds are random.

    Parameters
    ----------
    estimator : scikit-learn classifier
        It gets a list of bags with labels 0 and 1, and needs ``decision_function`` or ``predict_proba``.
        The features come as they are stored, so put any scaling into a pipeline. The bags of "web" and
        of TREC are sparse.
    datasets : list of str, optional
        Names from :func:`list_datasets`. By default, those at hand among 38: each real dataset with
        bags of its own, three each of Corel, SIVAL and Birds, and nine drawn ones with a rare witness.
        Nothing is downloaded.
    n_jobs : int
        The number of folds to run at once.

    Returns
    -------
    DataFrame
        The columns are dataset, fold, auc and accuracy (× 100). For the accuracy, a bag is called
        positive if its score is above zero, or its probability above one half.

    Examples
    --------
    >>> from milpaper import DissimilarityClassifier
    >>> benchmark(DissimilarityClassifier(), ["musk1"]).shape
    (10, 4)
    """
    if isinstance(datasets, str):
        raise ValueError(f"datasets must be a list of names, such as [{datasets!r}].")
    names = at_hand(FIELD) if datasets is None else list(dict.fromkeys(datasets))
    if not names:
        raise ValueError("datasets is empty. Leave it out to run all that are at hand.")
    # A wrong name or a missing file stops the run now, and not after minutes.
    loaded = {name: load_dataset(name) for name in names}
    tables = []
    for name, data in loaded.items():
        folds = benchmark_folds(name)
        try:
            scores = score_models({name: estimator}, data.bags, data.y, folds, Workers(n_jobs))
        except Exception as error:
            error.add_note(f"This happened on the dataset {name}.")
            raise
        tables.append(scores.assign(dataset=name))
    return pd.concat(tables, ignore_index=True)[["dataset", "fold", "auc", "accuracy"]]
