"""An expert for witnesses that are unlike the background, even if they are unlike each other too."""

import numpy as np

from milpaper.bags.arrays import Bag
from milpaper.multiview.prototypes import Prototypes
from milpaper.multiview.views import View
from milpaper.multiview.whole_bags import NEAR, bag_means

MAX_ROWS, MAX_CENTRES, ROWS_PER_CENTRE, K_MEANS_STEPS = 3000, 64, 30, 4
FEWEST_ROWS = 6  # of a cluster of the background. A few witnesses must not get their own centre


class Novelty:
    """How much farther an instance is from the nearest k-means centre than the others of its bag are."""

    def __init__(self, rows: Bag, view: View) -> None:
        pool = Prototypes([rows := rows[:MAX_ROWS]], view)
        centres = rows[: min(MAX_CENTRES, 1 + rows.shape[0] // ROWS_PER_CENTRE)]
        for _ in range(K_MEANS_STEPS):  # scikit-learn's KMeans varies with the number of threads
            distances = pool.distances(view(centres)).round(9)
            clusters = distances.argmin(axis=0)
            sizes = np.bincount(clusters)
            common = np.flatnonzero(sizes >= min(FEWEST_ROWS, sizes.max()))
            centres = bag_means([rows[clusters == each] for each in common])
        self.centres = Prototypes([view.compact(centres)], view)
        self.unit = NEAR * abs(float(distances.mean())) or 1.0

    def score(self, instances: Bag) -> dict[str, np.ndarray]:
        logs = np.log1p(self.centres.distances(instances).min(axis=1, keepdims=True).clip(min=0) / self.unit)
        return {"novelty": logs - logs.mean()}
