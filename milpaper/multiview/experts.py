"""From bags to what the stacking learns from: the instance experts' scores, and columns for two ridges."""

from math import ceil
from typing import TypeAlias

import numpy as np
from numpy.random import RandomState
from tqdm import tqdm

from milpaper.bags.arrays import Bag, Bags, bag_sizes, stack_instances, take
from milpaper.bags.threads import in_threads
from milpaper.multiview.direction import Direction
from milpaper.multiview.exemplars import Exemplars
from milpaper.multiview.folds import Folds, over_folds
from milpaper.multiview.novelty import Novelty
from milpaper.multiview.prototypes import BUDGET, Limit, Prototypes, choose_prototypes
from milpaper.multiview.screen import Screen, screen
from milpaper.multiview.views import make_views
from milpaper.multiview.whole_bags import BagMean, LogColumns, bag_means, meanmins

Scores: TypeAlias = dict[str, np.ndarray]  # by expert, with a row for each bag or instance
Features: TypeAlias = dict[tuple[str, str], np.ndarray]  # the same, by expert and view
PILOT_BAGS = 8
FEWEST_SCREENED, SCREENED_VALUES = 192, 110_000
OVERHEAD = 64  # an instance takes as much time as this many more features would
# At unit length, noisy instances cannot dominate the direction, which there gains from seeing many more.
UNIT_LENGTH_VALUES = 25_000_000  # in all bags together
MAX_PAIRS = 20_000_000  # of a training bag and a candidate for an exemplar


class ViewExperts:
    """The experts of one view. "whole bags" gives columns for a ridge, and the others one for each class."""

    def __init__(self, prototypes: Prototypes) -> None:
        self.prototypes = prototypes
        self.novelty: Novelty | None = None

    def fit_score(
        self, bags: Bags, screened: Bags, sample: Bags, sources: np.ndarray, folds: Folds
    ) -> Scores:
        """Fit, and score the training bags as held out.

        The direction learns from the `sample` of each bag. `sources` has the bag behind each prototype.
        """
        prototypes = self.prototypes
        pilot = prototypes.measure(stack_instances(prototypes.bags[:PILOT_BAGS]))
        self.novelty = novelty = Novelty(folds.own.shape[1], pilot)
        stride = ceil(len(prototypes.norms) / min(BUDGET, MAX_PAIRS / len(bags)))

        def measure(bag: Bag) -> Scores:
            seen = prototypes.measure(bag)
            nearest = seen.from_instances[None, ::stride].copy()
            return {"meanmins": meanmins(seen, prototypes), "nearest": nearest, **novelty.score_bag(seen)}

        scores = stack_rows(in_threads(measure, screened))
        dissimilarities = scores.pop("meanmins")
        is_own = np.tile(folds.groups[:, None] == folds.groups[sources], 2)
        self.columns = LogColumns.fit(dissimilarities, is_own)
        self.exemplars = Exemplars(sources.repeat(prototypes.sizes), stride, scores.pop("nearest"), folds)
        self.direction = Direction(sample, prototypes.view, self.exemplars.means(prototypes), folds)
        scores |= stack_rows(in_threads(self._search, bags))
        held_out = {name: folds.held_out(each) for name, each in scores.items()}
        return {"whole bags": self.columns(dissimilarities), **held_out}

    def score_bag(self, bag: Bag, screened: Bag) -> Scores:
        seen = self.prototypes.measure(screened)
        scores = self.novelty.score_bag(seen) | self._search(bag) if self.novelty else {}
        return {"whole bags": self.columns(meanmins(seen, self.prototypes)), **over_folds(scores)}

    def _search(self, bag: Bag) -> Scores:
        """These two experts are cheap, and so see every instance."""
        instances = self.prototypes.view(bag)
        nearest = self.prototypes.distances(instances, self.exemplars.positions).min(axis=0, keepdims=True)
        return {"exemplars": self.exemplars.score(nearest), "direction": self.direction.score_bag(instances)}

    def score_instances(self, bag: Bag) -> Scores:
        seen, scores = self.prototypes.measure(bag), {}
        if self.novelty:
            distances = self.prototypes.distances(seen.instances, self.exemplars.positions)
            scores = self.novelty.score_instances(seen)
            scores["exemplars"] = self.exemplars.score(distances)
            scores["direction"] = self.direction.score_instances(seen.instances)
        # In a bag of one, the instance is the nearest to all of a prototype.
        columns = self.columns.unlimited(np.hstack([seen.to_prototypes, seen.means]))
        return {"whole bags": columns, **over_folds(scores)}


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
        # With few features distances are cheap, and a bag keeps more.
        self.size = max(FEWEST_SCREENED, count, SCREENED_VALUES // (bags[0].shape[1] + OVERHEAD))
        screens = []
        if sizes.max() > count:
            pilot = take(bags, sources[:PILOT_BAGS])
            screens = [Screen(bags, pilot, views[name], rng) for name in ("standardised", "unit length")]
        more = max(self.size, UNIT_LENGTH_VALUES // len(bags) // (bags[0].shape[1] + OVERHEAD))
        picked = in_threads(lambda bag: screen(bag, screens, count, self.size, more), bags)
        smallest, screened, largest = map(list, zip(*picked))
        kept = [views["standardised"].compact(smallest[i]) for i in sources]
        samples = dict.fromkeys(views, screened) | {"unit length": largest}
        self.screens = screens if sizes.max() > self.size else []

        self.mean = BagMean(means, views["standardised"])
        self.views = {name: ViewExperts(Prototypes(kept, view)) for name, view in views.items()}
        shown = tqdm(views, "views", leave=False, disable=not verbose)
        scores = [self.views[name].fit_score(bags, screened, samples[name], sources, folds) for name in shown]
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


def stack_rows(rows: list[dict]) -> dict:
    return {name: np.vstack([each[name] for each in rows]) for name in rows[0]}
