"""MI-SVM (Andrews, Tsochantaridis and Hofmann, 2003)."""

import numpy as np
from scipy.sparse import csr_array
from sklearn.base import BaseEstimator

from milpaper.bags.arrays import Bags, bag_sizes, stack_instances
from milpaper.rivals.instance_svm import (
    MAX_ROUNDS,
    BestInstance,
    InstanceSVM,
    WarmSVM,
    instance_weights,
    witnesses,
)
from milpaper.rivals.search import Setting


class WitnessChoice(BestInstance):
    """MI-SVM with a linear kernel."""

    def _train(self, bags: Bags, y: np.ndarray) -> WarmSVM:
        instances = stack_instances(bags)
        sizes = bag_sizes(bags)
        bag_of = np.repeat(np.arange(len(bags)), sizes)
        fractions = (1 / sizes[bag_of]).astype(instances.dtype)
        averaging = csr_array((fractions, (bag_of, np.arange(len(bag_of)))))
        # The first witness of a positive bag is its mean. Those get rows after all instances.
        means = averaging[y == 1] @ instances
        n_means = means.shape[0]
        negative = np.pad(instance_weights(bags, y) * (y[bag_of] == 0), (0, n_means))
        positive = np.pad(np.ones(n_means), (len(bag_of), 0))
        usual = negative + np.pad(fractions * y[bag_of], (0, n_means))
        svm = WarmSVM(stack_instances([instances, means]), usual, self.C)
        for _ in range(MAX_ROUNDS):
            scores = svm.fit(positive, negative)
            chosen = witnesses(scores, bags, y).astype(float)
            if np.array_equal(chosen, positive):
                break
            positive = chosen
        return svm


class WitnessSVM(InstanceSVM):
    """MI-SVM: fit an SVM on all negative instances and one witness from each positive bag, and repeat.

    Each round takes a bag's best instance as its witness. The rounds, loss, weights, kernel and search are
    those of :class:`~milpaper.rivals.relabel_svm.RelabelSVM`.
    """

    def _classifier(self, setting: Setting, y: np.ndarray) -> BaseEstimator:
        return WitnessChoice(setting["C"])
