"""What the estimators share."""

from collections.abc import Callable
from functools import wraps
from typing import Concatenate, ParamSpec, TypeVar

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags

from milpaper.bags.arrays import BagsLike
from milpaper.bags.labels import Label, check_labels

Model = TypeVar("Model", bound=BaseEstimator)
Arguments = ParamSpec("Arguments")


def all_or_nothing(
    fit: Callable[Concatenate[Model, Arguments], Model],
) -> Callable[Concatenate[Model, Arguments], Model]:
    """If a `fit` fails, restore the estimator's previous state."""

    @wraps(fit)
    def guarded(estimator: Model, /, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Model:
        before = dict(vars(estimator))
        try:
            return fit(estimator, *args, **kwargs)
        except BaseException:
            estimator.__dict__ = before
            raise

    return guarded


class GroupAware(BaseEstimator):
    """An estimator whose `fit` takes `groups`, and asks scikit-learn's metadata routing for them."""

    __metadata_request__fit = {"groups": True}


class BagClassifier(ClassifierMixin, GroupAware):
    """Label handling for the binary classifiers. Subclasses see only positive and negative."""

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
