"""ALP-SVM (Gehler and Chapelle, 2007)."""

import numpy as np
from scipy.special import entr, expit, log_expit
from sklearn.base import BaseEstimator

from milpaper.bags.arrays import Bags, bag_sizes, stack_instances
from milpaper.rivals.instance_svm import (
    MAX_ROUNDS,
    BestInstance,
    InstanceSVM,
    WarmSVM,
    instance_weights,
    squared_hinge,
)
from milpaper.rivals.search import Setting

# In units of C. The penalty towards p* can keep a belief between 0 and 1 for ever, so the list is finite.
TEMPERATURES = 10 / 1.5 ** np.arange(20)
CONVERGED = 0.01  # the mean change of a belief
NO_ENTROPY = 0.001  # the mean entropy of a belief
PRECISION = 0.001  # of the logit of a belief


def update_beliefs(
    costs: np.ndarray, sizes: np.ndarray, temperature: float, C2: float, share: float
) -> np.ndarray:
    """For each bag of m instances, the p that minimises Σ p cost - T entropy + C₂ (Σ p - m share)².

    `costs` runs over the instances of all positive bags. If a bag's beliefs would sum to less than one,
    they are sigmoid(-cost / T) instead, scaled to sum to one.
    """
    starts = np.cumsum(sizes) - sizes
    logits = -costs / temperature
    pull = 2 * C2 / temperature
    # At the minimum, a bag's logits all fall by pull × (Σ p - m share). Bisection finds that shift.
    shift = pull * sizes * (0.5 - share)
    step = pull * sizes / 2
    while step.max() > PRECISION:
        beliefs = expit(logits - shift.repeat(sizes))
        wanted = pull * (np.add.reduceat(beliefs, starts) - sizes * share)
        step = step / 2
        shift += np.copysign(step, wanted - shift)
    beliefs = expit(logits - shift.repeat(sizes))

    too_few = np.add.reduceat(beliefs, starts) < 1
    logs = log_expit(logits)
    summing_to_one = np.exp(logs - np.logaddexp.reduceat(logs, starts).repeat(sizes))
    return np.where(too_few.repeat(sizes), summing_to_one, beliefs)


class Annealing(BestInstance):
    """ALP-SVM with a linear kernel."""

    def __init__(self, C: float, C2: float, share: float) -> None:
        self.C = C
        self.C2 = C2
        self.share = share

    def _train(self, bags: Bags, y: np.ndarray) -> WarmSVM:
        weights = instance_weights(bags, y)
        svm = WarmSVM(stack_instances(bags), weights, self.C)
        sizes = bag_sizes(bags)
        in_positive_bag = np.repeat(y == 1, sizes)
        beliefs = np.where(in_positive_bag, 0.5, 0)
        for temperature in self.C * TEMPERATURES:
            for _ in range(MAX_ROUNDS):
                scores = svm.fit(weights * beliefs, weights * (1 - beliefs))[in_positive_bag].astype(float)
                costs = self.C * (squared_hinge(scores) - squared_hinge(-scores))
                updated = update_beliefs(costs, sizes[y == 1], temperature, self.C2, self.share)
                change = np.abs(updated - beliefs[in_positive_bag]).mean()
                beliefs[in_positive_bag] = updated
                if change < CONVERGED:
                    break
            if np.mean(entr(updated) + entr(1 - updated)) < NO_ENTROPY:
                break
        return svm


class ALPSVM(InstanceSVM):
    """ALP-SVM: each instance of a positive bag has a belief of being positive, annealed to 0 or 1.

    The weight C₂ pulls the fraction of positive instances in each such bag towards `share`, the authors' p*.
    The grid is theirs: widths of 1, ½ and 2 median distances, on standardised features. The loss is the
    squared hinge, and the two classes of bags have equal weight. The RBF kernel is scikit-learn's
    ``Nystroem`` approximation on 500 training instances, and sparse bags get an exact linear kernel.
    The parameters and attributes are those of :class:`~milpaper.rivals.search.Rival`.
    """

    #: The keys of `grid`, and the values that the search tries.
    GRID = {
        "scaling": ("standardised",),
        "gamma": (0.5, 2, 0.125),
        "share": (0.5, 0.1, 0.2, 0.3, 0.4, 0.6, 0.7, 0.8, 0.9, 1),
        "C": (10, 1),
        "C2": (10, 1),
    }

    def _classifier(self, setting: Setting, y: np.ndarray) -> BaseEstimator:
        return Annealing(setting["C"], setting["C2"], setting["share"])
