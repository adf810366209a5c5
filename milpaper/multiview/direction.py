"""An expert that learns one direction, along which a bag's highest instances tell its class.

Distances weigh all features alike. A direction can find the few that matter.
"""

import numpy as np
from scipy.special import expit
from sklearn.preprocessing import StandardScaler

from milpaper.bags.arrays import Bag, Bags, bag_sizes, stack_instances
from milpaper.multiview.folds import Folds, shares
from milpaper.multiview.prototypes import BUDGET
from milpaper.multiview.views import View

PENALTY = 0.01
STEPS = 40
FIRST_LENGTH = 2.0
FIRST_STEP = 0.6
MOMENTUM = 0.8


def soft_maximum(scores: np.ndarray, sizes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """log(mean(exp(score))) for each bag, and each instance's weight in that, which is also its derivative.

    The instances run along the last axis.
    """
    starts = np.cumsum(sizes) - sizes
    highest = np.maximum.reduceat(scores, starts, axis=-1)
    weights = np.exp((scores - highest.repeat(sizes, axis=-1)).clip(min=-40))  # tiny numbers are slow
    totals = np.add.reduceat(weights, starts, axis=-1)
    return highest + np.log(totals / sizes), weights / totals.repeat(sizes, axis=-1)


class Direction:
    """A logistic regression on the :func:`soft_maximum` of a linear score, for each class and fold.

    With one witness in a hundred, the loss is flat and has many false minima. So the descent starts from
    the direction of the `guesses`, a column for each fit.
    """

    def __init__(self, bags: Bags, view: View, guesses: np.ndarray, folds: Folds) -> None:
        instances, sizes = view(stack_instances(bags)), bag_sizes(bags)
        sample = instances[:: 1 + sizes.sum() // BUDGET].astype(np.float64)
        features = StandardScaler(with_mean=False).fit(sample)
        # The standard deviation of a typical feature, among those that make up the distances.
        unit = np.sqrt(features.var_ @ features.var_ / features.var_.sum()) if features.var_.any() else 1.0
        balance = (shares(folds.own) + shares(folds.rest)) / 2

        def forward(weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            scores = (weights / unit).astype(instances.dtype).T @ instances.T
            pooled, attention = soft_maximum(np.ascontiguousarray(scores), sizes)
            return pooled.T, attention

        weights = FIRST_LENGTH * _unit_columns((guesses - features.mean_[:, None]) / unit)
        velocity = np.zeros_like(weights)
        for step in np.linspace(FIRST_STEP, 0, STEPS, endpoint=False):
            scores, attention = forward(weights)
            # Centring the scores stands in for an intercept.
            errors = balance * (expit(scores - (balance * scores).sum(axis=0)) - folds.own)
            errors -= balance * errors.sum(axis=0)
            gradient = (attention * errors.T.astype(instances.dtype).repeat(sizes, axis=1)) @ instances
            velocity = MOMENTUM * velocity + gradient.T / unit + PENALTY * weights
            weights -= step * _unit_columns(velocity)
        self.weights = (weights / unit).astype(instances.dtype)
        self.offset = -(balance * forward(weights)[0]).sum(axis=0)

    def score(self, instances: Bag) -> np.ndarray:
        """The linear score of instances that are already in the view."""
        return instances @ self.weights + self.offset


def _unit_columns(columns: np.ndarray) -> np.ndarray:
    return columns / (np.linalg.norm(columns, axis=0) + 1e-9)
