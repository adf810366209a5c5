"""mi-SVM (Andrews, Tsochantaridis and Hofmann, 2003)."""

from typing import Self

import numpy as np
from sklearn.base import BaseEstimator

from milpaper.bags.arrays import Bags, bag_sizes, stack_instances
from milpaper.rivals.instance_svm import (
    MAX_ROUNDS,
    BestInstance,
    InstanceSVM,
    WarmSVM,
    best_threshold,
    instance_weights,
    witnesses,
)
from milpaper.rivals.search import Setting


class Relabelling(BestInstance):
    """mi-SVM with a linear kernel."""

    def fit(self, X: Bags, y: np.ndarray) -> Self:
        """Fit, and move the threshold to where it classifies the most training bags correctly.

        The SVM's own threshold is for instances. Among many, nearly every bag has one above it.
        """
        threshold = best_threshold(super().fit(X, y).decision_function(X), y)
        self.intercept_ -= threshold
        return self

    def _train(self, bags: Bags, y: np.ndarray) -> WarmSVM:
        weights = instance_weights(bags, y)
        svm = WarmSVM(stack_instances(bags), weights, self.C)
        in_positive_bag = np.repeat(y == 1, bag_sizes(bags))
        positive = in_positive_bag
        for _ in range(MAX_ROUNDS):
            scores = svm.fit(weights * positive, weights * ~positive)
            relabelled = (in_positive_bag & (scores > 0)) | witnesses(scores, bags, y)
            if np.array_equal(relabelled, positive):
                break
            positive = relabelled
        return svm


class RelabelSVM(InstanceSVM):
    """mi-SVM: start from the bags' labels, fit an SVM, relabel the instances by its sign, and repeat.

    Only instances of positive bags change their label, and each such bag keeps its best one positive.
    There are at most ten rounds. The loss is the squared hinge, and the two classes of bags have equal
    weight. The RBF kernel is scikit-learn's ``Nystroem`` approximation on 500 training instances, and text
    (over 500 features, 95% zeros) gets an exact linear kernel. The threshold is set on the training bags. The
    search chooses the scaling, then γ, then C. The parameters and attributes are those of
    :class:`~milpaper.rivals.search.Rival`.
    """

    def _classifier(self, setting: Setting, y: np.ndarray) -> BaseEstimator:
        return Relabelling(setting["C"])
