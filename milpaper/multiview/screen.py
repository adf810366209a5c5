"""One cheap pass over a large bag, which picks the instances that are compared with the prototypes."""

from math import ceil

import numpy as np

from milpaper.bags.arrays import Bag, Bags, stack_instances
from milpaper.bags.threads import in_threads
from milpaper.multiview.prototypes import Prototypes
from milpaper.multiview.views import View
from milpaper.multiview.whole_bags import bag_means

N_CENTRES, N_ANCHORS, N_CANDIDATES = 64, 64, 3000
K_MEANS_STEPS = 4
MOST_RANKED = 32  # from one ranking. More would distort the proportions in the bag


class Screen:
    """Ranks a bag's instances in one view, in three ways that use no label, and that keep a rare witness.

    - Few others lie at its distance from the nearest k-means centre. Many artefacts cannot crowd these out,
      as they could the farthest.
    - That centre is hardly nearer than the others. Noise of any strength adds alike to all the distances, so
      a noisy instance still belongs to its cluster, and a new kind of instance to none.
    - It is the nearest to an anchor: an instance to which some of the `pilot` bags come far closer than
      others, as they do to a tight concept inside the background.
    """

    def __init__(self, bags: Bags, pilot: Bags, view: View, rng: np.random.RandomState) -> None:
        samples = [bag[rng.randint(bag.shape[0], size=ceil(N_CANDIDATES / len(bags)))] for bag in bags]
        pool = stack_instances(samples)[rng.permutation(len(bags) * samples[0].shape[0])[:N_CANDIDATES]]
        candidates = Prototypes([pool], view)
        nearest = np.sort(in_threads(lambda bag: candidates.measure(bag).from_instances, pilot), axis=0)
        # The nearest bag may be the candidate's own, so the second nearest counts.
        anchors = np.argsort(nearest[:2].max(axis=0) / (nearest[-1] + 1e-9), kind="stable")[:N_ANCHORS]
        self.farthest = nearest[-1, anchors] + 1e-9
        centres = pool[:N_CENTRES]
        for _ in range(K_MEANS_STEPS):  # scikit-learn's KMeans varies with the number of threads
            clusters = candidates.distances(view(centres)).argmin(axis=0)
            centres = bag_means([pool[clusters == each] for each in np.unique(clusters)])
        self.rows = Prototypes([view.compact(pool[anchors]), centres], view)

    def rank(self, bag: Bag) -> tuple[np.ndarray, ...]:
        """Positions in the bag, in order of their distance from a centre, and then in the three rankings."""
        distances = self.rows.distances(self.rows.view(bag)).clip(min=1e-9)
        to_anchors, to_centres = distances[:, :N_ANCHORS], distances[:, N_ANCHORS:]
        order = np.argsort(nearest := to_centres.min(axis=1), kind="stable")
        padded = np.pad(np.log(nearest[order]), 3, constant_values=(-np.inf, np.inf))
        return (
            order,
            order[np.argsort(padded[:-6] - padded[6:], kind="stable")],
            np.argsort(to_centres.mean(axis=1) - nearest, kind="stable"),
            to_anchors.argmin(axis=0)[np.argsort(to_anchors.min(axis=0) / self.farthest, kind="stable")],
        )


def screen(bag: Bag, screens: list[Screen], *counts: int) -> Bags:
    """For each count, at most so many instances: those that rank first, then quantiles of the distance."""
    if bag.shape[0] <= min(counts):
        return [bag] * len(counts)
    ranked = [each.rank(bag) for each in screens]
    order = ranked[0][0]

    def keep(count: int) -> Bag:
        top = min(count // 7, MOST_RANKED)
        chosen = np.unique(np.hstack([ranking[:top] for each in ranked for ranking in each[1:]]))
        others, n_more = order[~np.isin(order, chosen)], count - len(chosen)
        return bag[np.r_[chosen, others[(2 * np.arange(n_more) + 1) * len(others) // (2 * n_more)]]]

    return [keep(count) if count < bag.shape[0] else bag for count in counts]
