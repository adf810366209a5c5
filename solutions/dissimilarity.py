"""Solutions to Assignment 1. `%run -i` this file after the last task, then run the marking cells again.

The paragraph. The concept's instances are the poor matches, and the other distances only add noise to their
mean. Turned round, the arrows start in a bag without a concept, so its worst matches are chance background.
A count of 1 would suffer if bags held stray instances, which match nothing either.
The best count was picked on the test bags, so its AUC is too high: choose it on the training bags.
"""

from collections.abc import Sequence

import numpy as np


def nearest(A: np.ndarray, B: np.ndarray) -> np.ndarray:
    # The same as ((A[:, None] - B) ** 2).sum(axis=2), with the square multiplied out, which is far faster.
    squared = (A**2).sum(axis=1)[:, None] - 2 * A @ B.T + (B**2).sum(axis=1)
    return squared.min(axis=1)


def worst_matches(A: np.ndarray, B: np.ndarray, count: int) -> float:
    return np.sort(nearest(A, B))[-count:].mean()


def describe(bags: Sequence, prototypes: Sequence, labels: Sequence, count: int) -> np.ndarray:
    def measure(bag: np.ndarray, prototype: np.ndarray, label: int) -> float:
        return worst_matches(prototype, bag, count) if label == 1 else worst_matches(bag, prototype, count)

    return np.array([[measure(bag, *each) for each in zip(prototypes, labels)] for bag in bags])


def auc(y: np.ndarray, scores: np.ndarray) -> float:
    leads = scores[y == 1][:, None] - scores[y == 0]
    return 100 * np.mean((leads > 0) + (leads == 0) / 2)
