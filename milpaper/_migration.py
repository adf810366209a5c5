"""Opens what earlier releases pickled. A pickle names a class by its module, and some have moved."""

import sys
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import issparse
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from milpaper.bags.arrays import BagsLike
from milpaper.bags.checks import validate_bags
from milpaper.dissimilarity import DissimilarityClassifier, bag_dissimilarities
from milpaper.multiview import MultiViewClassifier
from milpaper.multiview.experts import Experts, ViewExperts
from milpaper.multiview.novelty import Novelty
from milpaper.multiview.prototypes import Distances, Prototypes
from milpaper.multiview.stacking import Stacking
from milpaper.multiview.views import View
from milpaper.multiview.whole_bags import LogColumns


class LogDissimilarity(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """A step of saved pipelines: log(1 + d / s), where s is `offset` times the mean training d."""

    def __init__(self, offset: float = 0.03) -> None:
        self.offset = offset

    def fit(self, X: np.ndarray, y: ArrayLike | None = None) -> Self:
        X = validate_data(self, X)
        unit = self.offset * float(np.mean(X))
        self.unit_ = unit if unit else 1.0
        return self

    def transform(self, X: np.ndarray) -> np.ndarray:
        check_is_fitted(self, "unit_")
        X = validate_data(self, X, reset=False)
        return np.log1p(X / self.unit_)


class ConceptWeightedSpace(TransformerMixin, BaseEstimator):
    """meanmin from each prototype, with a weight on each of its instances. It can no longer be fitted."""

    def fit(self, *_: object, **__: object) -> Self:
        raise TypeError("This method still scores, but is no longer fitted. Use MultiViewClassifier.")

    def transform(self, X: BagsLike) -> np.ndarray:
        bags = validate_bags(self, X, reset=False)
        pairs = zip(self.weights_, self.prototypes_)
        return np.column_stack([weights @ bag_dissimilarities(bag[:, None], bags) for weights, bag in pairs])


class ConceptWeightedClassifier(DissimilarityClassifier):
    """A classifier in that space."""

    measure, direction, prototypes = "meanmin", "from", "positive"
    fit = ConceptWeightedSpace.fit


class Neighbours(Novelty):
    """Format 3 also had a vote of the prototypes on each instance, in which the near ones count most."""

    own: np.ndarray
    rest: np.ndarray

    def score_instances(self, bag: Distances) -> dict[str, np.ndarray]:
        logs = np.log1p(bag.to_prototypes / self.unit)
        votes, both = np.exp(-4 * logs), (self.own + self.rest) / 2
        log_odds = np.log((votes @ self.own + 1e-30) / (votes @ self.rest + 1e-30))
        variance = logs**2 @ both - (logs @ both) ** 2
        return {"vote": log_odds / np.sqrt(variance.clip(min=0) + 1e-6)} | super().score_instances(bag)


class Parts:
    """Holds its pickled attributes until the classifier takes them."""


MultiViewSpace = CalibratedRidge = Panel = InstanceExperts = Parts
Jury = Stacking


def _open_format_2(state: dict[str, Any], experts: Experts) -> None:
    """It had the ridge alone, whose score the stacking passes on."""
    space, ridge = state.pop("space_"), state.pop("ridge_")
    first = space.prototypes_[0]
    for name, (logarithm, scaler) in space.rescalers_.items():
        factors = 1 / space.deviations_ if name == "standardised" else np.ones(first.shape[1])
        view = View(factors, name == "unit length", issparse(first))
        view = view if view.sparse else view.centred(first[0])
        experts.views[name] = ViewExperts(Prototypes(space.prototypes_, view))
        experts.views[name].columns = LogColumns(logarithm.unit_, scaler.mean_, scaler.scale_, np.inf)
    missing = len(ridge.classes_) - len(ridge.coef_)  # two classes had one row
    state["coef_"] = np.pad(ridge.coef_, [(missing, 0), (0, 0)])
    state["intercept_"] = np.pad(ridge.intercept_, (missing, 0))
    state.update(prototype_indices_=space.prototype_indices_, share_=1, jury_=Stacking(), panels_={})
    vars(state["jury_"]).update(mean=0, spread=1, weights=np.ones(1), offsets=0)


def _set_state(model: MultiViewClassifier, state: dict[str, Any]) -> None:
    """Formats 2 and 3 had no screen, no bag mean, and no average in the scores of instances."""
    experts = Experts()
    vars(experts).update(views={}, screens=[], mean=None)
    if "space_" in state:
        _open_format_2(state, experts)
    if "panels_" in state:
        for name, old in state.pop("panels_").items():
            experts.views[name] = new = ViewExperts(old.prototypes)
            vars(new).update(vars(old.experts or Parts()), columns=old.columns)
            if old.experts:
                new.novelty = vars(new).pop("neighbours")
                new.novelty.n_fits = new.novelty.own.shape[1]
                new.exemplars.positions = old.experts.stride * old.experts.exemplars.used
        state.update(experts_=experts, stacking_=(stacking := state.pop("jury_")))
        stacking.ridges = {("whole bags", "all"): [state.pop("coef_"), state.pop("intercept_")]}
        stacking.is_ridge = np.arange(len(stacking.weights))[:, None] == 0
        stacking.share, stacking.average = state.pop("share_"), 0
    BaseEstimator.__setstate__(model, {"verbose": False} | state)


MultiViewClassifier.__setstate__ = _set_state
MOVED = "weighted multiview.jury multiview.panel dissimilarity.multiview dissimilarity.recommended"
for module in [*MOVED.split(), "dissimilarity.ridge", "dissimilarity.views", "multiview.neighbours"]:
    sys.modules[f"milpaper.{module}"] = sys.modules[__name__]
