"""Distances and RBF features of instances, for the baselines that use a kernel."""

from collections.abc import Iterator
from functools import reduce
from itertools import chain, islice
from typing import Self

import numpy as np
from scipy.sparse import csr_array, issparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.kernel_approximation import Nystroem
from sklearn.utils import gen_batches
from sklearn.utils.extmath import row_norms, safe_sparse_dot

from milpaper.bags.arrays import Bag, Bags, bag_sizes, split_instances, stack_instances
from milpaper.bags.options import Seed
from milpaper.rivals.search import rank_in_class

#: In exp(-γ d²), where the unit of d is the median distance between training instances.
GAMMAS = (2, 0.5, 8, 32)
LANDMARKS = 500
DISTANCES_IN_BATCH = 500_000


def sample_instances(bags: Bags, y: np.ndarray, limit: int, random_state: Seed) -> Bag:
    """All instances, or `limit` of them sampled as evenly as possible from the two classes."""
    ranks = rank_in_class(np.repeat(y, bag_sizes(bags)), random_state)
    chosen = np.argsort(ranks, kind="stable")[:limit]
    return stack_instances(bags)[np.sort(chosen)]


def squared_distances(bags: Bags, instances: Bag) -> Iterator[np.ndarray]:
    """For each bag, a row of distances from each of its instances to `instances`, in single precision."""
    columns = (-2 * instances).astype(np.float32).T
    columns = csr_array(columns) if issparse(columns) else np.ascontiguousarray(columns)
    norms = row_norms(instances, squared=True).astype(np.float32)
    # One product serves several small bags.
    bags_in_batch = 1 + int(DISTANCES_IN_BATCH / bag_sizes(bags).mean() / len(norms))
    for batch in gen_batches(len(bags), bags_in_batch):
        rows = stack_instances(bags[batch]).astype(np.float32)
        distances = safe_sparse_dot(rows, columns, dense_output=True)
        distances += norms
        distances += row_norms(rows, squared=True)[:, None]
        yield from split_instances(distances, bag_sizes(bags[batch]))


class RBFFeatures(TransformerMixin, BaseEstimator):
    """Give each instance features whose inner products approximate the RBF kernel, by ``Nystroem``.

    The approximation rests on `n_landmarks` training instances, and is exact if there are no more than that.
    """

    def __init__(self, gamma: float, n_landmarks: int = LANDMARKS, random_state: Seed = 0) -> None:
        self.gamma = gamma
        self.n_landmarks = n_landmarks
        self.random_state = random_state

    def fit(self, X: Bags, y: np.ndarray) -> Self:
        landmarks = sample_instances(X, y, self.n_landmarks, self.random_state)
        self.map_ = Nystroem(gamma=self.gamma, n_components=landmarks.shape[0], random_state=0).fit(landmarks)
        return self

    def transform(self, X: Bags) -> Bags:
        """Return bags with a feature for each landmark, in single precision."""
        features = self.map_.transform(stack_instances(X))
        return split_instances(features.astype(np.float32), bag_sizes(X))


def nearest_in_bags(bags: Bags, instances: Bag) -> Iterator[np.ndarray]:
    """For each bag, the squared distance from each of `instances` to its nearest there, in bounded memory."""
    size = 1 + 50 * DISTANCES_IN_BATCH // instances.shape[0]
    pieces = [[bag[rows] for rows in gen_batches(bag.shape[0], size)] for bag in bags]
    nearest = (distances.min(axis=0) for distances in squared_distances(list(chain(*pieces)), instances))
    return (reduce(np.minimum, islice(nearest, len(each))) for each in pieces)
