"""Solutions to Assignment 2. `%run -i` this file after the last task, then run the marking cells again.

The paragraph. The instances of a bag are not independent. With one instance held out, the rest of its bag
votes, and leaks the bag's label. That looks like a concept, so α climbs, and the training bags stay easy to
label while new ones get harder. With its bag held out there is no leak, and the estimated accuracy follows
the true one. But the three useless features now choose the neighbours, so a vote comes from a few bags, and
concept instances vote on background. The estimate of α becomes noisy, and too low. Report that one, with a
confidence interval from resampling bags, and give the gap between the two as a sign of dependence.
"""

import numpy as np


def held_out_votes(X: np.ndarray, in_positive: np.ndarray, groups: np.ndarray, k: int) -> np.ndarray:
    distances = np.where(groups[:, None] == groups, np.inf, ((X[:, None] - X) ** 2).sum(axis=2))
    return in_positive[distances.argsort(axis=1)[:, :k]].mean(axis=1)


def alpha_from_theta(posteriors: np.ndarray, in_positive: np.ndarray) -> float:
    theta, beta = np.mean(1 - posteriors[~in_positive]), in_positive.mean()
    return max((theta + beta - 1) / (theta * beta), 0)


def concept_probability(posteriors: np.ndarray, alpha: float, beta: float) -> np.ndarray:
    theta = (1 - beta) / (1 - alpha * beta)
    return np.maximum(1 - (1 - posteriors) / theta, 0)


def is_positive(posteriors: np.ndarray, alpha: float, beta: float) -> bool:
    fraction = np.mean(concept_probability(posteriors, alpha, beta) >= 0.5)
    threshold = alpha * beta + (1 - alpha * beta) * (1 - 2 * beta) / (2 * (1 - beta) * len(posteriors))
    return bool(fraction > threshold)
