"""One cheap pass over a large bag, which picks the instances that are compared with the prototypes."""

import numpy as np

from milpaper.bags.arrays import Bag, Bags, stack_instances
from milpaper.bags.threads import in_threads
from milpaper.multiview.prototypes import Prototypes
from milpaper.multiview.views import View
from milpaper.multiview.whole_bags import bag_means

N_SHORTLISTED, N_ANCHORS = 500, 64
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

    def __init__(self, pool: Bag, pilot: Bags, centres: Prototypes) -> None:
        view = centres.view
        shortlist, _ = _most_uneven(pool, pilot[: len(pilot) // 2 or 1], view, N_SHORTLISTED)
        best, self.farthest = _most_uneven(shortlist, pilot, view, N_ANCHORS)
        # An anchor is the mean of the two rows nearest to its candidate, so that no row is stored twice.
        distances = Prototypes([best], view).distances
        near = stack_instances([bag[np.unique(distances(view(bag)).argmin(axis=0))] for bag in pilot])
        pairs = np.argsort(distances(view(near)), axis=0)[:2].T
        anchors = view.compact(bag_means([near[pair] for pair in pairs]))
        self.rows = Prototypes([anchors, *centres.bags], view)

    def rank(self, bag: Bag) -> tuple[np.ndarray, ...]:
        """Positions in the bag, in order of their distance from a centre, and then in the three rankings."""
        distances = self.rows.distances(self.rows.view(bag)).clip(min=1e-9)
        to_anchors, to_centres = np.hsplit(distances, [len(self.farthest)])
        order = np.argsort(nearest := to_centres.min(axis=1), kind="stable")
        padded = np.pad(np.log(nearest[order]), 3, constant_values=(-np.inf, np.inf))
        return (
            order,
            order[np.argsort(padded[:-6] - padded[6:], kind="stable")],
            np.argsort(to_centres.mean(axis=1) - nearest, kind="stable"),
            to_anchors.argmin(axis=0)[np.argsort(to_anchors.min(axis=0) / self.farthest, kind="stable")],
        )


def _most_uneven(rows: Bag, bags: Bags, view: View, count: int) -> tuple[Bag, np.ndarray]:
    """The rows to which two bags, of which one may be their own, come far closer than the farthest."""
    measure = Prototypes([rows], view).measure
    nearest = np.sort(in_threads(lambda bag: measure(view(bag)).from_instances, bags), axis=0) + 1e-9
    best = np.argsort(nearest[:2].max(axis=0) / nearest[-1], kind="stable")[:count]
    return rows[best], nearest[-1, best]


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
