"""Opens what earlier releases pickled. A pickle names a class by its module, and some have moved."""

import sys
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import issparse
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from milpaper.bags.arrays import Bag, BagsLike
from milpaper.bags.checks import validate_bags
from milpaper.dissimilarity import DissimilarityClassifier, bag_dissimilarities
from milpaper.multiview import MultiViewClassifier
from milpaper.multiview.experts import Experts, Scores, ViewExperts
from milpaper.multiview.heat_map import HeatMap
from milpaper.multiview.prototypes import Prototypes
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


class Neighbours:
    """Format 3 took novelty from the prototypes, which also voted on each instance."""

    own: np.ndarray
    rest: np.ndarray
    unit: float
    prototypes: Prototypes

    def score(self, instances: Bag) -> Scores:
        logs = np.log1p(self.prototypes.measure(instances).to_prototypes / self.unit)
        votes, both = np.exp(-4 * logs), (self.own + self.rest) / 2
        log_odds = np.log((votes @ self.own + 1e-30) / (votes @ self.rest + 1e-30))
        variance = logs**2 @ both - (logs @ both) ** 2
        median = np.sort(logs, axis=1)[:, [logs.shape[1] // 2]]
        return {"vote": log_odds / np.sqrt(variance.clip(min=0) + 1e-6), "novelty": median - median.mean()}


class RidgeOnly(ViewExperts):
    """A view without instance experts, as in format 2."""

    def __init__(self, prototypes: Prototypes, columns: LogColumns) -> None:
        self.prototypes, self.columns = prototypes, columns

    def search(self, bag: Bag, pooled: bool = True) -> Scores:
        return {}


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
        columns = LogColumns(logarithm.unit_, scaler.mean_, scaler.scale_, np.inf)
        experts.views[name] = RidgeOnly(Prototypes(space.prototypes_, view), columns)
    missing = len(ridge.classes_) - len(ridge.coef_)  # two classes had one row
    state["coef_"] = np.pad(ridge.coef_, [(missing, 0), (0, 0)])
    state["intercept_"] = np.pad(ridge.intercept_, (missing, 0))
    state.update(prototype_indices_=space.prototype_indices_, share_=1, jury_=Stacking(), panels_={})
    vars(state["jury_"]).update(mean=0, spread=1, weights=np.ones(1), offsets=0)


def _set_state(model: MultiViewClassifier, state: dict[str, Any]) -> None:
    """Formats 2 and 3 had no screen, no bag mean, and no linear score in the heat map."""
    experts = Experts()
    vars(experts).update(views={}, screens=[], mean=None)
    if "space_" in state:
        _open_format_2(state, experts)
    if "panels_" in state:
        for name, old in state.pop("panels_").items():
            experts.views[name] = RidgeOnly(old.prototypes, old.columns)
            if parts := old.experts:
                experts.views[name] = new = ViewExperts(old.prototypes, parts.neighbours)
                new.columns, new.exemplars, new.direction = old.columns, parts.exemplars, parts.direction
                parts.neighbours.prototypes = old.prototypes
                new.exemplars.positions = parts.stride * parts.exemplars.used
        state.update(experts_=experts, stacking_=(stacking := state.pop("jury_")))
        stacking.ridges = {("whole bags", "all"): [state.pop("coef_"), state.pop("intercept_")]}
        stacking.is_ridge = np.arange(len(stacking.weights))[:, None] == 0
        state["heat_map_"] = heat_map = object.__new__(HeatMap)
        vars(heat_map).update(experts=experts, stacking=stacking, offsets=stacking.offsets)
        heat_map.view = experts.views["standardised"].prototypes.view
        heat_map.coef = np.zeros((len(heat_map.view.factors), 1))
        heat_map.weights = stacking.weights * np.where(stacking.is_ridge, state.pop("share_"), 1)
    BaseEstimator.__setstate__(model, {"verbose": False} | state)


MultiViewClassifier.__setstate__ = _set_state
MOVED = "weighted multiview.jury multiview.panel dissimilarity.multiview dissimilarity.recommended"
for module in [*MOVED.split(), "dissimilarity.ridge", "dissimilarity.views", "multiview.neighbours"]:
    sys.modules[f"milpaper.{module}"] = sys.modules[__name__]
