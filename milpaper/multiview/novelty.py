"""An expert for witnesses that are unlike each other, and unlike the background."""

import numpy as np

from milpaper.multiview.prototypes import Distances
from milpaper.multiview.whole_bags import NEAR


class Novelty:
    """How much farther an instance is from most prototypes than the other instances of its bag are.

    It needs no label, so all fits get the same. The `pilot` shows what a typical distance is.
    """

    def __init__(self, n_fits: int, pilot: Distances) -> None:
        self.n_fits = n_fits
        self.unit = NEAR * float(pilot.to_prototypes.mean()) or 1.0

    def score_bag(self, bag: Distances) -> dict[str, np.ndarray]:
        return {name: scores.max(axis=0, keepdims=True) for name, scores in self.score_instances(bag).items()}

    def score_instances(self, bag: Distances) -> dict[str, np.ndarray]:
        median = np.sort(bag.to_prototypes, axis=1)[:, [bag.to_prototypes.shape[1] // 2]]
        logs = np.log1p(median / self.unit)
        return {"novelty": (logs - logs.mean()).repeat(self.n_fits, axis=1)}
