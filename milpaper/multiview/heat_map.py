"""The scores of single instances: the stacked experts, and a linear score that learns from them."""

import numpy as np

from milpaper.bags.arrays import Bag, stack_instances
from milpaper.multiview.direction import soft_maximum
from milpaper.multiview.experts import Experts
from milpaper.multiview.folds import over_folds, shares
from milpaper.multiview.stacking import Stacking

LEAST_WEIGHT = 0.03  # an expert that is too weak to label bags can still rank their instances
RIDGE_PART, LINEAR_PART, SHARPNESS = 0.4, 0.3, 1.5


class HeatMap:
    """The experts' sum for single instances. They are noisy on a faint witness, so a linear score is added.

    For that, the instance experts' scores become attention within each prototype. Its direction is the
    classes' difference in the attended instances.
    """

    def __init__(self, experts: Experts, stacking: Stacking, y: np.ndarray) -> None:
        self.experts, self.stacking = experts, stacking
        prototypes, searches = experts.views["standardised"].prototypes, ~stacking.is_ridge[:, 0]
        self.view, rows = prototypes.view, stack_instances(prototypes.bags)
        sample = stacking.standardised(experts.score_instances(rows[:: 1 + rows.shape[0] // 256]))
        for_ridges = RIDGE_PART * stacking.weights / (sample.std(axis=0) + 1e-3)
        self.weights = np.where(stacking.is_ridge, for_ridges, stacking.weights + LEAST_WEIGHT)

        found = [over_folds(each.search(rows, pooled=False)) for each in experts.views.values()]
        scores = np.stack([scores for each in found for scores in each.values()], axis=1)
        inputs = (scores - stacking.mean[searches]) / stacking.spread[searches]
        evidence = (np.logaddexp(0, inputs) * self.weights[searches]).sum(axis=1)
        spread = evidence.std(axis=0).max() + 1e-9
        attention = soft_maximum(SHARPNESS * evidence.T / spread, prototypes.sizes)[1].T
        members = np.eye(y.max() + 1)[y[experts.prototype_indices]]
        sides, instances = shares(members) - shares(1 - members), self.view(rows)
        self.coef = instances.T @ (attention * sides.repeat(prototypes.sizes, axis=0))
        self.coef *= LINEAR_PART * spread / ((instances @ self.coef).std(axis=0).mean() + 1e-9)
        self.offsets = stacking.offsets - (instances @ self.coef).mean(axis=0)

    def __call__(self, bag: Bag) -> np.ndarray:
        """A logit for each instance and class.

        A ridge averages. The others take a maximum, so an instance counts only near a typical bag's best.
        """
        inputs = self.stacking.standardised(self.experts.score_instances(bag))
        parts = np.where(self.stacking.is_ridge, inputs, np.logaddexp(0, inputs))
        return (parts * self.weights).sum(axis=1) + self.view(bag) @ self.coef + self.offsets
