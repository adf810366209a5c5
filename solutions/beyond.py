"""Solutions to Assignment 3. `%run -i` this file after the last task, then run the marking cells again.

The page. Every positive form of the first office has the speck, so each fold has it on both sides. Only
another office, or a look at the features, can expose it. Without the speck, the bag's mean still dilutes one
digit among ten, so the model must score single instances. The concept is the digit 3, which `score_instances`
ranks first in most positive forms. A concept that filled half of a form would move the mean too, so Task 2 is
a warning only because we were told that the digit occurs once.
"""

import numpy as np

from milpaper import MultiViewClassifier
from milpaper.evaluation import auc


def fold_of_each_bag(y: np.ndarray, n_folds: int) -> np.ndarray:
    folds = np.empty(len(y), dtype=int)
    for label in (0, 1):
        folds[y == label] = np.arange(np.sum(y == label)) % n_folds
    return folds


def most_suspicious(bags: list[np.ndarray], y: np.ndarray) -> int:
    means = np.array([bag.mean(axis=0) for bag in bags])
    return int(np.argmax([abs(auc(y, feature) - 50) for feature in means.T]))


def score_new_bags(bags: list[np.ndarray], y: np.ndarray, new: list[np.ndarray]) -> np.ndarray:
    speck = most_suspicious(bags, y)
    bags, new = ([np.delete(bag, speck, axis=1) for bag in each] for each in (bags, new))
    return MultiViewClassifier().fit(bags, y).decision_function(new)
