"""Solutions to Assignment 1. `%run -i` this file after the last task, then run the marking cells again.

The paragraph. The concept's instances are among the worst matches. The other distances mostly measure how
far two bags are shifted from each other, so both curves fall as more of them enter the mean. An outlier
matches nothing either, and every bag has two. So a count of 1 or 2 sees mostly outliers, and the count must
be large enough to reach the concept behind them. With four outliers the curve starts lower, and rises later.
Report the ringed point. The highest one was picked on the test bags, so its AUC is optimistic.
"""

from collections.abc import Callable, Sequence

import numpy as np


def worst_matches(distances: np.ndarray, count: int) -> float:
    return np.sort(distances)[-count:].mean()


def auc(y: np.ndarray, scores: np.ndarray) -> float:
    leads = scores[y == 1][:, None] - scores[y == 0]
    return 100 * np.mean((leads > 0) + (leads == 0) / 2)


def choose_count(score: Callable, y: np.ndarray, counts: Sequence[int]) -> int:
    folds = np.arange(len(y)) % 4

    def held_out_auc(count: int) -> float:
        scores = np.empty(len(y))
        for fold in range(4):
            scores[folds == fold] = score(count, np.flatnonzero(folds != fold), np.flatnonzero(folds == fold))
        return auc(y, scores)

    return max(counts, key=held_out_auc)  # the first, if several tie
