"""What the estimators share."""

from collections.abc import Callable, Collection
from functools import wraps
from inspect import signature
from typing import Concatenate, ParamSpec, TypeVar

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags

from milpaper.bags.arrays import BagsLike
from milpaper.bags.labels import Label, check_labels
from milpaper.bags.leaks import check_columns, check_paired, untraced

Seed = int | np.random.RandomState | None
Model = TypeVar("Model", bound=BaseEstimator)
Arguments = ParamSpec("Arguments")


def check_option(name: str, value: object, options: Collection[str]) -> None:
    """Refuse a value that is not one of the options."""
    if not isinstance(value, str) or value not in options:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, options))}; got {value!r}.")


def check_count(name: str, value: object, minimum: int = 1) -> None:
    """Refuse a value that is not a whole number of at least `minimum`."""
    if not isinstance(value, int | np.integer) or value < minimum:
        raise ValueError(f"{name} must be a whole number of at least {minimum}; got {value!r}.")


def all_or_nothing(
    fit: Callable[Concatenate[Model, Arguments], Model],
) -> Callable[Concatenate[Model, Arguments], Model]:
    """Check what a `fit` is given. If it fails, the estimator is unfitted, and not half new and half old."""
    parameters = signature(fit)

    @wraps(fit)
    def guarded(estimator: Model, /, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Model:
        try:
            call = parameters.bind(estimator, *args, **kwargs)
            X, y, groups = call.arguments["X"], call.arguments.get("y"), call.arguments.get("groups")
            check_paired(X, y, groups)
            check_columns(X, y)
            if groups is not None:  # they replace those that the bags bring
                call.arguments["X"] = untraced(X)
            return fit(*call.args, **call.kwargs)
        except BaseException:
            for name in [name for name in vars(estimator) if name.endswith("_")]:
                delattr(estimator, name)
            raise

    return guarded


class GroupAware(BaseEstimator):
    """An estimator whose `fit` takes `groups`, and asks scikit-learn's metadata routing for them."""

    __metadata_request__fit = {"groups": True}


class BagClassifier(ClassifierMixin, GroupAware):
    """The label handling that the two-class methods share. Subclasses think in positive and negative only."""

    pos_label: Label

    def _fit_labels(self, y: ArrayLike, n_bags: int) -> np.ndarray:
        self.classes_, positive = check_labels(y, n_bags, self.pos_label)
        self.pos_label_ = np.asarray(y).ravel()[positive.argmax()]
        return positive

    def _positive_margin(self, X: BagsLike) -> np.ndarray:
        raise NotImplementedError

    @property
    def _positive_is_second(self) -> bool:
        return bool(self.classes_[1] == self.pos_label_)

    def decision_function(self, X: BagsLike) -> np.ndarray:
        """One score for each bag, above zero for ``classes_[1]`` as everywhere in scikit-learn."""
        margin = self._positive_margin(X)
        return margin if self._positive_is_second else -margin

    def predict(self, X: BagsLike) -> np.ndarray:
        """One label for each bag. A score of exactly zero gives the negative class."""
        positive = self._positive_margin(X) > 0
        is_second = positive == self._positive_is_second
        return self.classes_[is_second.astype(int)]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags
