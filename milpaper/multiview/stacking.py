"""Stacking: a logistic regression on the experts' held-out scores, and whether those beat chance."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax
from sklearn.metrics import roc_auc_score

from milpaper.multiview.experts import Features
from milpaper.multiview.folds import Folds
from milpaper.multiview.ridge import fit_ridges

RIDGES = ("whole bags", "bag mean")  # these experts bring columns, and the others a score for each class
LIMIT = 4.0  # standard deviations of an instance expert, which one wild instance can sway
L2_PENALTY = 3.0
LEAST_WEIGHT = 0.01  # of the ridges, which so rank the bags if no expert has shown anything
LEAST_SLOPE = 0.1  # on noise, the best slope can be negative
CHANCE_GAIN = 3.0  # a gain in log-likelihood that held-out scores often reach on shuffled labels
REACH = 3.0  # standard errors. Held-out scores share their training bags, so 2 would be too few for 95%
FEWEST_FOR_INTERVAL = 5


class Stacking:
    """Fits the ridges, and weighs all experts. Their scores have the shape (bags, experts, classes)."""

    def fit_score(self, features: Features, folds: Folds) -> np.ndarray:
        """Fit, and return each bag's logits from weights that did not see its fold.

        Among a dozen experts, some fit by chance. So the certainty of the model is set by these logits.
        """
        members = np.eye(folds.y.max() + 1)[folds.y]
        self.is_ridge = np.array([[name in RIDGES] for name, _ in features])
        self.ridges, left_out = {}, {}
        for key in [key for key in features if key[0] in RIDGES]:
            *self.ridges[key], left_out[key] = fit_ridges(features[key], members, folds.groups)
        scores = np.stack(list((features | left_out).values()), axis=1)
        self.mean, self.spread = scores.mean(axis=0), scores.std(axis=0) + 1e-6
        self.spread[self.spread < 1.001e-6] = 1  # left-out scores are equal with one bag in each class
        inputs = self._limited((scores - self.mean) / self.spread)
        held_out = np.empty(members.shape)
        for fold in np.unique(folds.numbers):
            known = folds.numbers != fold
            held_out[~known] = (inputs[~known] * self._weigh(inputs[known], members[known])).sum(axis=1)
        slope, self.offsets = fit_curve(held_out, folds.y)
        self.weights = slope * self._weigh(inputs, members)
        return slope * held_out + self.offsets

    def _weigh(self, inputs: np.ndarray, members: np.ndarray) -> np.ndarray:
        """No weight is negative, and the L1 penalty is one standard error of the gradient on noise."""
        counts = members.sum(axis=0)
        l1_penalty = np.sqrt(counts * (1 - counts / max(len(members), 1)))
        lowest = np.tile(LEAST_WEIGHT * self.is_ridge, len(counts))
        return fit_logistic(inputs, members, lowest, None, l1_penalty, L2_PENALTY)[0]

    def score_bags(self, features: Features) -> np.ndarray:
        """A logit for each class."""
        return (self._limited(self.standardised(features)) * self.weights).sum(axis=1) + self.offsets

    def standardised(self, features: Features) -> np.ndarray:
        ridges = {key: features[key] @ coef.T + intercept for key, (coef, intercept) in self.ridges.items()}
        return (np.stack(list((features | ridges).values()), axis=1) - self.mean) / self.spread

    def _limited(self, inputs: np.ndarray) -> np.ndarray:
        return np.where(self.is_ridge, inputs, LIMIT * np.tanh(inputs / LIMIT))


def fit_logistic(
    X: np.ndarray,
    y: np.ndarray,
    lowest: np.ndarray,
    top: float | None,
    l1: np.ndarray | int = 0,
    l2: float = 0,
) -> tuple[np.ndarray, np.ndarray]:
    """The weights, from `lowest` to `top`, and the offsets that fit softmax(Σ weights × X + offsets) to `y`.

    `lowest` has a row for each expert, and a column for each class, or one that the classes share.
    """
    n = y.shape[1]

    def loss_and_gradient(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        weights = parameters[n:].reshape(lowest.shape)
        logs = log_softmax((X * weights).sum(axis=1) + parameters[:n], axis=1)
        errors = np.exp(logs) - y
        gradient = (errors[:, None] * X).sum(axis=0).reshape(*lowest.shape, -1).sum(axis=-1)
        loss = -(y * logs).sum() + (weights * (l1 + l2 / 2 * weights)).sum()
        return loss, np.append(errors.sum(axis=0), gradient + l1 + l2 * weights)

    bounds = [(None, None)] * n + [(each, top) for each in lowest.flat]
    best = minimize(loss_and_gradient, np.zeros(len(bounds)), jac=True, bounds=bounds, tol=1e-15).x
    return best[n:].reshape(lowest.shape), best[:n]


def fit_curve(scores: np.ndarray, y: np.ndarray) -> tuple[float, np.ndarray]:
    """The slope and the offsets for softmax(slope × scores + offsets). `scores` has a column for each class.

    As in Platt's scaling, a member of a class of n counts as (n + 1) / (n + 2) of one, so the likeliest
    slope is finite even without errors. It then shrinks, unless the scores gain far more than `CHANCE_GAIN`.
    That gain is a least-squares fit's, which tells a wide gap from a narrow one even among four bags.
    """
    n_classes = scores.shape[1]
    members, doubt = np.eye(n_classes)[y], 1 / (np.bincount(y)[y, None] + 2)
    targets = np.where(members, 1 - doubt, doubt / (n_classes - 1))
    likeliest = fit_logistic(scores[:, None], targets, np.zeros((1, 1)), None)[0].item()
    margins = scores - scores.mean(axis=1, keepdims=True)
    margins, members = margins - margins.mean(axis=0), members - members.mean(axis=0)
    explained = (margins * members).sum() ** 2 / ((margins**2).sum() * (members**2).sum() + 1e-12)
    gain = -len(y) * (n_classes - 1) / 2 * np.log(1 - min(explained, 0.9999))
    slope = max(LEAST_SLOPE, likeliest * gain**2 / (gain**2 + CHANCE_GAIN**2))
    return slope, fit_logistic(scores[:, None], targets, np.array([[slope]]), slope)[1]


class ChanceWarning(UserWarning):
    """A model has not shown that it learnt anything."""


def against_chance(held_out: np.ndarray, folds: Folds) -> tuple[float, tuple[float, float] | None, bool]:
    """The classes' mean AUC × 100, its interval if there is one, and whether each class's reaches 50."""
    true, rows = np.linspace(0, 1, 1001), []
    for number, scores in enumerate(log_softmax(held_out, axis=1).T):
        area = roc_auc_score(is_own := folds.y == number, scores)
        sizes = np.array([np.bincount(folds.groups, side) for side in (is_own, ~is_own)])
        # A group counts as one bag, or as more if many of both sides meet in it, as at a site.
        own, rest = (sizes > 0) @ np.sqrt(sizes.min(axis=0).clip(min=1))
        # Hanley and McNeil's variance, at each AUC that might be the true one.
        shared = ((own + rest) / 2 - 1) * ((1 - true) / (2 - true) + true / (1 + true))
        margin = REACH * np.sqrt(true * (1 - true) * (1 + shared) / (own * rest))
        low = true[true + margin >= area][0]
        # The final model learns from more bags than the held-out ones, and is seldom worse than chance.
        high = min(1, max(area, 0.5) + np.interp(max(low, 0.5), true, margin) * 2 / 3)
        rows.append((area, low, high, np.count_nonzero(sizes[0])))
    areas, lows, highs, counts = np.array(rows).T
    area, low, high = (float(100 * each.mean()) for each in (areas, lows, highs))
    return area, (low, high) if counts.min() >= FEWEST_FOR_INTERVAL else None, bool(lows.max() <= 0.5)
