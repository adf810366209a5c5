"""`mixture_accuracy.plain_svms`, with all distances between instances computed once for a fold."""

from collections.abc import Callable

import numpy as np
from sklearn.metrics.pairwise import euclidean_distances
from sklearn.svm import SVC
from sklearn.utils import gen_batches

from milpaper.bags import Bags, split_like
from milpaper.evaluation import take


def look_up_svms(bags: Bags, train: np.ndarray) -> tuple[Bags, Callable[[float, float], SVC]]:
    """The bags with a row number for each instance, and a maker of SVMs that look those numbers up."""
    instances = np.vstack(bags)
    # Numbered in sorted order, so that MixtureClassifier holds out what it would with the features.
    order = np.lexsort(instances.T)
    numbered = split_like(np.argsort(order)[:, None], bags)
    table = KernelTable(instances[order], known=np.concatenate(take(numbered, train)))
    return numbered, table.make_svm


class KernelTable:
    """The RBF kernel between all instances, for one γ at a time: Musk2's matrix takes 350 MB."""

    def __init__(self, instances: np.ndarray, known: np.ndarray) -> None:
        self.distances = euclidean_distances(instances, squared=True)
        self.kernel = np.empty_like(self.distances)
        self.gamma: float | None = None
        self.found = np.empty(self.distances.size)
        among_known = self._look_up(self.distances, known, known)
        self.median = float(np.median(among_known, overwrite_input=True))

    def make_svm(self, cost: float, gamma: float) -> SVC:
        """An SVM that is valid until one with another γ is made."""
        if gamma != self.gamma:
            np.multiply(self.distances, -gamma / self.median, out=self.kernel)
            np.exp(self.kernel, out=self.kernel)
            self.gamma = gamma
        # scikit-learn would copy a partial, and its matrix, for every fit. It does not copy a lambda.
        return SVC(C=cost, kernel=lambda a, b: self._look_up(self.kernel, a, b))

    def _look_up(self, matrix: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """`matrix[np.ix_(rows, columns)]`, several times faster, and valid until the next call."""
        rows = rows.ravel().astype(int)
        columns = columns.ravel().astype(int)
        found = self.found[: len(rows) * len(columns)].reshape(len(rows), len(columns))
        for batch in gen_batches(len(rows), 8):
            matrix[rows[batch]].take(columns, axis=1, out=found[batch], mode="clip")
        return found
