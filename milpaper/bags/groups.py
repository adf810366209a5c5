"""Groups of bags that share a patient, a site or a photograph, and so must be held out together."""

from collections.abc import Hashable, Sequence

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.sparse import coo_array, issparse
from scipy.sparse.csgraph import connected_components
from sklearn import config_context
from sklearn.base import BaseEstimator
from sklearn.utils import check_random_state
from sklearn.utils.metadata_routing import MetadataRouter, get_routing_for_object
from sklearn.utils.validation import has_fit_parameter

from milpaper.bags.arrays import BagLike, BagsLike
from milpaper.bags.checks import check_training
from milpaper.bags.names import BagList, columns_of, group_of, named
from milpaper.bags.options import Seed

Fold = tuple[np.ndarray, np.ndarray]  # the positions to train on, and those to test on


def check_groups(groups: ArrayLike, n_bags: int, labels: np.ndarray | None = None) -> np.ndarray:
    """Number the groups from zero, in the order in which they appear. Each of the `labels` needs two."""
    names = np.asarray(groups, dtype=object)
    if names.shape != (n_bags,):
        raise ValueError(f"There are {n_bags} bags, but groups has shape {names.shape}. Give one for each.")
    numbers, distinct = pd.factorize(names)
    if numbers.min() < 0:
        raise ValueError(f"bag {numbers.argmin()} has no group.")
    if len(distinct) < 2:
        raise ValueError(f"Every bag is in the group {distinct[0]!r}, so no group can be held out.")
    if labels is not None and (spans := pd.Series(numbers).groupby(labels).nunique()).min() < 2:
        raise ValueError(
            f"All bags of the class {spans.idxmin()!s} are in one group, so the class is confounded with "
            "that group. Each class must occur in at least 2 groups."
        )
    return numbers


def groups_of(X: BagsLike, groups: ArrayLike | None) -> ArrayLike | None:
    """The given groups, or else those that the bags carry. A bag without one forms a group of its own."""
    if groups is not None or not BagList(X).shared_groups():
        return groups
    return np.fromiter((object() if group is None else group for group in map(group_of, X)), dtype=object)


def copies_of(bags: Sequence, y: np.ndarray) -> np.ndarray | None:
    """If some bags are copies of others, as after oversampling, a group for each original.

    Bags may be equal by chance if they have under ten non-zero values, or if a class has under five distinct
    bags. Those do not count as copies.
    """

    def content(position: int, bag: BagLike) -> Hashable:
        if not (issparse(bag) or isinstance(bag, np.ndarray | pd.DataFrame)):
            return id(bag)
        parts = [coo_array(bag).data, *coo_array(bag).coords] if issparse(bag) else [np.asarray(bag)]
        return hash(tuple(part.tobytes() for part in parts)) if np.count_nonzero(parts[0]) >= 10 else position

    numbers = pd.factorize(np.array([content(*each) for each in enumerate(bags)]))[0]
    return numbers if numbers.max() + 1 < len(bags) and max_folds(y, numbers) >= 5 else None


def with_copies(bags: Sequence, y: np.ndarray, groups: ArrayLike | None) -> ArrayLike | None:
    """:func:`groups_of`, where groups that hold copies of one bag are joined."""
    groups, copies = groups_of(bags, groups), copies_of(bags, y)
    if groups is None or copies is None:
        return copies if groups is None else groups
    holds = coo_array((np.ones(len(bags)), (numbers := check_groups(groups, len(bags)), copies)))
    return connected_components(holds @ holds.T)[1][numbers]


def max_folds(y: np.ndarray, groups: np.ndarray) -> int:
    """The smallest number of groups that any class occurs in. `y` numbers the classes from zero."""
    return min(len(set(groups[y == label])) for label in range(max(2, y.max() + 1)))


def group_folds(y: np.ndarray, groups: np.ndarray, n_folds: int, random_state: Seed) -> list[Fold]:
    """At most `n_folds` folds that keep each group whole, and that each hold every class, numbered from 0.

    The groups are sorted by their mean class number, and assigned to the folds in turn. scikit-learn's
    ``StratifiedGroupKFold`` can leave a fold without a class, and so without an AUC.
    """
    n_folds = min(n_folds, max_folds(y, groups))
    if n_folds < 2:
        raise ValueError("Holding out groups needs each class to occur in at least 2 groups, and in 2 folds.")
    means = pd.Series(y).groupby(groups).mean()
    ordered = means.sample(frac=1, random_state=check_random_state(random_state)).sort_values(kind="stable")
    tests = [np.isin(groups, ordered.index[number::n_folds]) for number in range(n_folds)]
    if any(len(set(y[test])) <= y.max() for test in tests):  # groups that mix three classes can do that
        return group_folds(y, groups, n_folds - 1, random_state)
    return [(np.flatnonzero(~test), np.flatnonzero(test)) for test in tests]


def fit_model(
    model: BaseEstimator, X: BagsLike, y: ArrayLike, groups: ArrayLike | None = None
) -> BaseEstimator:
    """``model.fit(X, y)``, with `groups` passed to each part of the model that asks for them.

    They travel by scikit-learn's metadata routing, through pipelines and searches, and no global setting is
    changed. The package's estimators ask for them, and so does a splitter such as ``GroupKFold``.
    """
    check_training(X, y, groups)
    if groups is not None and groups_of(X, None) is not None:  # they replace those that the bags carry
        bags = [named(bag, columns_of(bag), own) for bag, own in zip(X, check_groups(groups, len(X)))]
        X = BagList(bags) if isinstance(X, BagList) else bags
    if (groups := groups_of(X, groups)) is None:
        return model.fit(X, y)
    with config_context(enable_metadata_routing=True):
        routing = get_routing_for_object(model)
        if isinstance(routing, MetadataRouter):
            # This rejects a step that takes groups, but has not said whether it wants them.
            routing.route_params(caller="fit", params={"groups": groups})
        if routing.consumes("fit", ["groups"]) or has_fit_parameter(model, "groups"):
            return model.fit(X, y, groups=groups)
    return model.fit(X, y)
