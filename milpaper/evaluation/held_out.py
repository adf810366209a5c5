"""Folds and held-out scores, for both the commands and the experiments."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import product

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, clone
from sklearn.model_selection import LeaveOneGroupOut, RepeatedStratifiedKFold
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags

from milpaper.bags.arrays import Bags, BagsLike, take
from milpaper.bags.checks import as_list, check_training
from milpaper.bags.groups import Fold, check_groups, fit_model, group_folds, max_folds, with_copies
from milpaper.bags.labels import check_class_sizes, check_classes
from milpaper.bags.options import check_count
from milpaper.datasets.catalogue import FIELD, at_hand, collection_of, load_collection, load_dataset
from milpaper.evaluation.summary import SEED, auc, by_fold, score_table
from milpaper.evaluation.workers import SERIAL, Workers
from milpaper.methods import can_score_instances, score_instances
from milpaper.mixture.classifier import MixtureClassifier

N_FOLDS = 10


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
    return by_fold(_hold_out(models, X, y, folds, None, workers))


def held_out_scores(
    models: Mapping[str, BaseEstimator],
    X: BagsLike,
    y: ArrayLike,
    *,
    groups: ArrayLike | None = None,
    instance_y: Bags | None = None,
    n_folds: int = N_FOLDS,
    workers: Workers = SERIAL,
) -> pd.DataFrame:
    """Score each bag with each model, fitted on the other folds.

    With two classes, `y` is 1 or True for a positive bag. Three or more may have any labels.
    The folds are stratified, and fewer than `n_folds` if a class is that small. With `groups`, each group
    stays in one fold, also in the searches and the calibration inside the package's models. The bags of
    :func:`read_bags` carry their own groups. The copies of a bag are always held out together.

    Returns
    -------
    DataFrame
        A row for each method and bag, with the columns method, fold, bag (its position), group (a number),
        positive, score (above zero for a positive bag) and alpha (which only a mixture estimates).
        With three or more classes there is such a row for each class, named in the column class.
        With `instance_y`, which is 1 for a positive instance, instance_auc has the fold's AUC of instances.
    """
    check_count("n_folds", n_folds, minimum=2)
    if not isinstance(models, Mapping):
        raise ValueError("models must give each model a name, as in {'mine': model}.")
    check_training(X, y, groups)
    bags = list(np.asarray(X)) if np.size(getattr(X, "shape", ())) > 1 else as_list(X)  # perhaps precomputed
    classes, labels = np.unique(check_classes(y, len(bags)), return_inverse=True)
    if len(classes) == 2 and classes.tolist() != [0, 1]:
        raise ValueError("y must be 1 or True for a positive bag, and 0 or False otherwise: pass y == 'ill'.")
    check_class_sizes(classes[labels])
    groups = with_copies(bags, labels, groups)
    if groups is None:
        numbers, folds = None, make_folds(labels, repeats=1, n_folds=min(n_folds, np.bincount(labels).min()))
    else:
        numbers = check_groups(groups, len(X))
        folds = group_folds(labels, numbers, n_folds, SEED)
    scores = _hold_out(models, X, labels, folds, numbers, workers, instance_y)
    return scores.assign(**{"class": classes[scores["class"]]}) if len(classes) > 2 else scores


def _hold_out(
    models: Mapping[str, BaseEstimator],
    X: BagsLike,
    y: np.ndarray,
    folds: Sequence[Fold],
    groups: np.ndarray | None,
    workers: Workers,
    instance_y: Bags | None = None,
) -> pd.DataFrame:
    tasks = [(model, X, y, fold, groups, instance_y) for model in models.values() for fold in folds]
    tables = workers.map(_test_fold, tasks, "folds")
    scores = pd.concat(tables, keys=list(product(models, range(len(folds)))), names=["method", "fold"])
    return scores.reset_index(["method", "fold"]).reset_index(drop=True)


def _test_fold(
    model: BaseEstimator,
    X: BagsLike,
    y: np.ndarray,
    fold: Fold,
    groups: np.ndarray | None,
    instance_y: Bags | None,
) -> pd.DataFrame:
    train, test = fold
    train_bags = _select(model, X, train, train)
    test_bags = _select(model, X, test, train)
    inner = None if groups is None else groups[train]
    if inner is not None and max_folds(y[train], inner) < 2:  # as with two sites; the test fold is unseen
        inner = np.arange(len(train))
    model = clone(model)
    fit_model(model, train_bags, y[train], inner)
    if hasattr(model, "decision_function"):
        scores = model.decision_function(test_bags)
    else:
        scores = model.predict_proba(test_bags) - 0.5
        scores = scores[:, 1] if y.max() == 1 else scores
    last_step = model[-1] if isinstance(model, Pipeline) else model
    alpha = last_step.alpha_ if isinstance(last_step, MixtureClassifier) else np.nan
    table = score_table(test, test if groups is None else groups[test], y[test], scores).assign(alpha=alpha)
    if instance_y is not None and can_score_instances(model):
        truth = np.concatenate(take(instance_y, test))
        table["instance_auc"] = auc(truth, np.concatenate(score_instances(model, test_bags)))
    return table


def _select(model: BaseEstimator, X: BagsLike, rows: np.ndarray, train: np.ndarray) -> Bags | np.ndarray:
    """Some bags, or their precomputed dissimilarities to the training bags alone."""
    if get_tags(model).input_tags.pairwise:
        return np.asarray(X)[np.ix_(rows, train)]
    return take(as_list(X), rows)  # the folds already keep groups whole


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
        Names from :func:`list_datasets`. By default, the available ones among 40: each real dataset with
        bags of its own, three each of Corel, SIVAL and Birds, and eleven with a rare or a faint concept.
        Nothing is downloaded.
    n_jobs : int
        The number of folds to run at once.

    Returns
    -------
    DataFrame
        The columns are dataset, fold, auc and accuracy (× 100). For the accuracy, a bag is predicted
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
        raise ValueError("datasets is empty. Leave it out to run all available datasets.")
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
