"""The hyperparameter search that each baseline runs on its training bags."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import compress
from math import ceil
from numbers import Real
from typing import Any, ClassVar, Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array, issparse
from sklearn import config_context
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.utils import check_random_state

from milpaper.bags.arrays import Bags, BagsLike, mostly_zeros
from milpaper.bags.base import BagClassifier, all_or_nothing
from milpaper.bags.checks import check_training, validate_bags
from milpaper.bags.groups import Fold, check_groups, group_folds, groups_of, max_folds
from milpaper.bags.labels import Label
from milpaper.bags.options import Seed
from milpaper.rivals.scaling import make_scaler

Setting: TypeAlias = dict[str, Any]  # one value for each hyperparameter
Grid: TypeAlias = Mapping[str, Sequence[str | float]]
Described: TypeAlias = Bags | np.ndarray

INNER_FOLDS = 3
ENOUGH_HELD_OUT = 100  # bags
SEARCH_RATIO = 3


def coordinate_search(grid: Grid, score: Callable[[Setting], float]) -> Setting:
    """Coordinate search: start from the first value of each hyperparameter, and tune one at a time.

    A tie goes to the earlier value. No setting is scored twice.

    Examples
    --------
    >>> coordinate_search({"a": [0, 1, 2], "b": [5, 7]}, lambda setting: setting["b"] - abs(setting["a"] - 1))
    {'a': 1, 'b': 7}
    """
    score_once = cache(lambda *values: round(score(dict(zip(grid, values))), 9))
    best = {name: values[0] for name, values in grid.items()}
    for name, values in grid.items():
        if len(values) > 1:
            candidates = [best | {name: value} for value in values]
            best = max(candidates, key=lambda setting: score_once(*setting.values()))
    return best


def rank_in_class(y: np.ndarray, random_state: Seed) -> np.ndarray:
    """Number the members of each class from zero, in a random order. Low ranks make a balanced sample."""
    rng = check_random_state(random_state)
    ranks = np.empty(len(y), dtype=int)
    for label in np.unique(y):
        members = y == label
        ranks[members] = rng.permutation(members.sum())
    return ranks


def negative_weight(y: np.ndarray) -> float:
    """The weight that makes the negative bags count as much as the positive ones, which have weight one."""
    return float(np.sum(y == 1) / np.sum(y == 0))


def inner_folds(y: np.ndarray, random_state: Seed, groups: np.ndarray | None = None) -> list[Fold]:
    """Of three stratified folds, as many as it takes to hold out a hundred bags. There may be none."""
    n_folds = min(INNER_FOLDS, max_folds(y, np.arange(len(y)) if groups is None else groups))
    if n_folds < 2:
        return []
    if groups is None:
        folds = list(StratifiedKFold(n_folds, shuffle=True, random_state=random_state).split(y, y))
    else:
        folds = group_folds(y, groups, n_folds, random_state)
    return folds[: ceil(ENOUGH_HELD_OUT * n_folds / len(y))]


class Margin(ClassifierMixin, BaseEstimator):
    """The last step of a baseline. It predicts 1 where its `decision_function` is above zero, and else 0."""

    classes_ = np.array([0, 1])

    def predict(self, X: Described) -> np.ndarray:
        return (self.decision_function(X) > 0).astype(int)


class TrainingBags:
    """Bags with labels 0 and 1, with a cache of their scaled and transformed forms."""

    def __init__(self, bags: Bags, y: np.ndarray, groups: np.ndarray | None) -> None:
        self.bags = bags
        self.y = y
        self.groups = groups
        self._scaled: dict[str, tuple[BaseEstimator, Bags]] = {}
        self._described: dict[tuple[str, str], tuple[Pipeline, Described]] = {}

    def part(self, chosen: np.ndarray) -> "TrainingBags":
        """The bags under a mask."""
        groups = None if self.groups is None else self.groups[chosen]
        return TrainingBags(list(compress(self.bags, chosen)), self.y[chosen], groups)

    def describe(self, scaling: str, describer: BaseEstimator) -> tuple[Pipeline, Described]:
        """The fitted scaler and describer, and their output for these bags."""
        if scaling not in self._scaled:
            new = make_scaler(scaling, self.bags)
            self._scaled[scaling] = new, new.fit_transform(self.bags)
        key = scaling, repr(describer)
        if key not in self._described:
            scaler, scaled = self._scaled[scaling]
            described = describer.fit_transform(scaled, self.y)
            self._described[key] = make_pipeline(scaler, describer), described
        return self._described[key]


@dataclass(eq=False, repr=False, kw_only=True)
class Rival(BagClassifier):
    """The base class of the baselines: scale the instances, describe the bags, and classify them.

    Hyperparameters are tuned one at a time, by their mean score over the :func:`inner_folds` of the training
    bags. These folds share one description of the bags. The search uses at most three times as many bags of
    the larger class as of the smaller, and the final fit uses all. If a class has only one bag or one group,
    the grid's first values are used.

    Parameters
    ----------
    grid : dict, optional
        Lists of values that replace those in the class's ``GRID``. A list of one value fixes a parameter.
        The keys are "scaling" ("standardised", "unit length" or "as given"), and those that each method has
        of "gamma", "C", "C2", "share" and "references". "gamma" is γ times the median squared distance.
    scoring : str
        The scikit-learn scorer that the search maximises.
    pos_label : label, optional
        The positive class. Needed unless the labels are 0/1, -1/1 or booleans.
    random_state : int, RandomState or None
        The seed of the inner folds and of all samples.

    Attributes
    ----------
    best_params_ : dict
        The chosen hyperparameters.
    classes_ : array of shape (2,)
        The two labels, sorted.
    pos_label_ : label
        The positive one.
    """

    GRID: ClassVar[Grid]
    #: The parameters whose best value depends on the number of bags. They are chosen again on all bags.
    CHOSEN_ON_ALL: ClassVar[tuple[str, ...]] = ()

    grid: Grid | None = None
    scoring: str = "roc_auc"
    pos_label: Label = None
    random_state: Seed = 0

    def _describer(self, setting: Setting, *, final: bool) -> BaseEstimator:
        raise NotImplementedError

    def _classifier(self, setting: Setting, y: np.ndarray) -> BaseEstimator:
        raise NotImplementedError

    @all_or_nothing
    @config_context(transform_output="default")  # the steps inside pass arrays, whatever the user has set
    def fit(self, X: BagsLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Tune the hyperparameters on the training bags, then fit on all of them. No fold splits a group."""
        check_training(X, y, groups)
        bags = validate_bags(self, X, reset=True, accept_sparse=True)
        labels = self._fit_labels(y, len(bags)).astype(int)
        self.sparse_ = bags[0].shape[1] > 500 and mostly_zeros(bags)  # text, whether dense or sparse
        bags = self._match_sparsity(bags)
        grid = self._whole_grid()
        groups = groups_of(X, groups)
        everything = TrainingBags(bags, labels, None if groups is None else check_groups(groups, len(bags)))
        in_sample = rank_in_class(labels, self.random_state) < SEARCH_RATIO * np.bincount(labels).min()
        if in_sample.all():
            best = self._search(grid, everything)
        else:
            best = self._search(grid, everything.part(in_sample))
            remaining = {name: grid[name] if name in self.CHOSEN_ON_ALL else [best[name]] for name in grid}
            best = self._search(remaining, everything)
        self.best_params_ = best
        self.describer_, described = everything.describe(best["scaling"], self._describer(best, final=True))
        self.classifier_ = self._classifier(best, labels).fit(described, labels)
        return self

    def _search(self, grid: Grid, bags: TrainingBags) -> Setting:
        folds = inner_folds(bags.y, self.random_state, bags.groups)
        if not folds:
            return {name: values[0] for name, values in grid.items()}

        def score(setting: Setting) -> float:
            _, X = bags.describe(setting["scaling"], self._describer(setting, final=False))
            model = self._classifier(setting, bags.y)
            scores = cross_val_score(model, X, bags.y, scoring=self.scoring, cv=folds, error_score="raise")
            return scores.mean()

        return coordinate_search(grid, score)

    def _whole_grid(self) -> Grid:
        given = self.grid or {}
        for name, values in given.items():
            if name not in self.GRID:
                raise ValueError(f"grid has {name!r}, but the parameters are {', '.join(self.GRID)}.")
            if np.ndim(values) != 1 or not len(values):
                raise ValueError(f"grid needs a list of values for {name!r}; got {values!r}.")
            are_positive = all(isinstance(value, Real) and 0 < float(value) < np.inf for value in values)
            if name != "scaling" and not are_positive:
                raise ValueError(f"grid needs numbers above zero for {name!r}; got {values!r}.")
        return {**self.GRID, **given}

    @config_context(transform_output="default")
    def _describe(self, X: BagsLike) -> Described:
        bags = validate_bags(self, X, reset=False, accept_sparse=True)
        return self.describer_.transform(self._match_sparsity(bags))

    def _match_sparsity(self, bags: Bags) -> Bags:
        if issparse(bags[0]) == self.sparse_:
            return bags
        return [csr_array(bag) if self.sparse_ else csr_array(bag).toarray() for bag in bags]

    def _positive_margin(self, X: BagsLike) -> np.ndarray:
        described = self._describe(X)
        return self.classifier_.decision_function(described)
