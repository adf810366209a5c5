"""From bags to what the stacking learns from: the instance experts' scores, and columns for two ridges."""

from math import ceil
from typing import TypeAlias

import numpy as np
from numpy.random import RandomState
from tqdm import tqdm

from milpaper.bags.arrays import Bag, Bags, bag_sizes, stack_instances, take
from milpaper.bags.threads import in_threads
from milpaper.multiview.direction import Direction, soft_maximum
from milpaper.multiview.exemplars import Exemplars
from milpaper.multiview.folds import Folds, over_folds
from milpaper.multiview.novelty import Novelty
from milpaper.multiview.prototypes import BUDGET, Limit, Prototypes, choose_prototypes
from milpaper.multiview.screen import Screen, screen
from milpaper.multiview.views import View, make_views
from milpaper.multiview.whole_bags import BagMean, LogColumns, bag_means, meanmins

Scores: TypeAlias = dict[str, np.ndarray]  # by expert, with a row for each bag or instance
Features: TypeAlias = dict[tuple[str, str], np.ndarray]  # the same, by expert and view
POOL_SIZE = 7500  # instances from which the centres and the anchors are found
PILOT_BAGS = 4  # of each class, in which the anchors are tried
FEWEST_SCREENED, SCREENED_VALUES = 192, 110_000  # of each bag, for its distances from the prototypes
DIRECTION_VALUES = 15_000_000  # of all bags together. The direction is cheaper, and so learns from more
OVERHEAD = 64  # an instance takes as much time as this many more features would
MAX_PAIRS = 20_000_000  # of a training bag and a candidate for an exemplar


class ViewExperts:
    """The experts of one view. "whole bags" gives columns for a ridge, and the others one for each class."""

    def __init__(self, prototypes: Prototypes, novelty: Novelty) -> None:
        self.prototypes = prototypes
        self.novelty = novelty

    def fit_score(
        self, bags: Bags, screened: Bags, sample: Bags, sources: np.ndarray, folds: Folds
    ) -> Scores:
        """Fit, and score the training bags as held out.

        The direction learns from the `sample` of each bag. `sources` has the bag behind each prototype.
        """
        prototypes = self.prototypes
        stride = ceil(len(prototypes.norms) / min(BUDGET, MAX_PAIRS / len(bags)))

        def measure(bag: Bag) -> tuple[np.ndarray, np.ndarray]:
            seen = prototypes.measure(prototypes.view(bag))
            return meanmins(seen, prototypes), seen.from_instances[::stride].copy()

        dissimilarities, nearest = map(np.vstack, zip(*in_threads(measure, screened)))
        is_own = np.tile(folds.groups[:, None] == folds.groups[sources], 2)
        self.columns = LogColumns.fit(dissimilarities, is_own)
        self.exemplars = Exemplars(sources.repeat(prototypes.sizes), stride, nearest, folds)
        self.direction = Direction(sample, prototypes.view, self.exemplars.means(prototypes), folds)
        scores = stack_rows(in_threads(self.search, bags))
        held_out = {name: folds.held_out(each) for name, each in scores.items()}
        return {"whole bags": self.columns(dissimilarities), **held_out}

    def score_bag(self, bag: Bag, screened: Bag) -> Scores:
        dissimilarities = meanmins(self.prototypes.measure(self.prototypes.view(screened)), self.prototypes)
        return {"whole bags": self.columns(dissimilarities), **over_folds(self.search(bag))}

    def score_instances(self, bag: Bag) -> Scores:
        seen = self.prototypes.measure(self.prototypes.view(bag))
        # In a bag of one, the instance is the nearest to all of a prototype.
        columns = self.columns.unlimited(np.hstack([seen.to_prototypes, seen.means]))
        return {"whole bags": columns, **over_folds(self.search(bag, pooled=False))}

    def search(self, bag: Bag, pooled: bool = True) -> Scores:
        """The instance experts' scores of a bag, or of each instance. They are cheap, and so see them all."""
        instances = self.prototypes.view(bag)
        scores, linear = self.novelty.score(instances), self.direction.score(instances)
        distances = self.prototypes.distances(instances, self.exemplars.positions)
        if pooled:
            scores = {name: each.max(axis=0, keepdims=True) for name, each in scores.items()}
            distances = distances.min(axis=0, keepdims=True)
            linear = soft_maximum(linear.T, bag_sizes([bag]))[0].T
        scores |= {"exemplars": self.exemplars.score(distances), "direction": linear}
        return {name: np.broadcast_to(each, linear.shape) for name, each in scores.items()}


class Experts:
    """All experts in all views."""

    def fit_score(
        self,
        bags: Bags,
        y: np.ndarray,
        groups: np.ndarray,
        limits: tuple[Limit, Limit],
        rng: RandomState,
        verbose: bool,
    ) -> tuple[Features, Folds]:
        """Fit, and return the held-out features of the training bags, in the order of the folds' rows."""
        views, means = make_views(bags), bag_means(bags)
        # Sorted by their own content, the bags meet the same folds in whatever order they come.
        order = np.argsort(means @ views["standardised"].factors, kind="stable")
        bags, folds, sizes = take(bags, order), Folds(y[order], groups[order]), bag_sizes(bags)[order]
        sources, count = choose_prototypes(sizes, folds.y, *limits, rng)
        self.prototype_indices = order[sources]
        standardised, width = views["standardised"], bags[0].shape[1] + OVERHEAD
        self.size = max(FEWEST_SCREENED, count, SCREENED_VALUES // width)
        # A centre lies nearer to its own instances. Drawn from the prototypes, it would betray a rare class.
        background, pool = (_sample(each, standardised, rng) for each in (bags, take(bags, sources)))
        novelty = {name: Novelty(background, view) for name, view in views.items()}
        pilot = take(bags, sources[: PILOT_BAGS * (y.max() + 1)])
        screened_in = ["standardised", "unit length"] if sizes.max() > count else []
        screens = [Screen(pool, pilot, novelty[name].centres) for name in screened_in]
        counts = count, self.size, max(self.size, DIRECTION_VALUES // len(bags) // width)
        smallest, screened, sample = map(
            list, zip(*in_threads(lambda bag: screen(bag, screens, *counts), bags))
        )
        kept = [standardised.compact(smallest[i]) for i in sources]
        self.screens = screens if sizes.max() > self.size else []

        self.mean = BagMean(means, standardised)
        self.views = {name: ViewExperts(Prototypes(kept, views[name]), novelty[name]) for name in views}
        shown = tqdm(self.views.values(), "views", leave=False, disable=not verbose)
        scores = [each.fit_score(bags, screened, sample, sources, folds) for each in shown]
        return self._joined(scores, means[order]), folds

    def score_bag(self, bag: Bag) -> Features:
        screened = screen(bag, self.screens, self.size)[0] if self.screens else bag
        return self._joined([each.score_bag(bag, screened) for each in self.views.values()], bag_means([bag]))

    def score_instances(self, bag: Bag) -> Features:
        return self._joined([each.score_instances(bag) for each in self.views.values()], bag, np.inf)

    def _joined(self, scores: list[Scores], means: Bag, limit: float = LogColumns.limit) -> Features:
        features = {("whole bags", "all"): np.hstack([each.pop("whole bags") for each in scores])}
        features |= {(name, view): each[name] for view, each in zip(self.views, scores) for name in each}
        return features | {("bag mean", "all"): self.mean(means, limit)} if self.mean else features


def _sample(bags: Bags, view: View, rng: RandomState) -> Bag:
    """Every instance has the same chance. Sorted before it is shuffled, small data may come in any order."""
    chance = POOL_SIZE / bag_sizes(bags).sum()
    rows = stack_instances([bag[rng.random_sample(bag.shape[0]) < chance] for bag in bags])
    return rows[np.argsort(rows @ view.factors)[rng.permutation(rows.shape[0])]]


def stack_rows(rows: list[dict]) -> dict:
    return {name: np.vstack([each[name] for each in rows]) for name in rows[0]}
