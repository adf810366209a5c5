"""Detecting undeclared groups: is a bag's nearest neighbour in its own set more often than by chance?"""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.stats import binom
from sklearn.metrics.pairwise import euclidean_distances
from sklearn.preprocessing import StandardScaler

from milpaper.bags import Dataset
from milpaper.bags.arrays import thinned
from milpaper.bags.names import plain
from milpaper.bags.options import option

LEVEL = 0.001
MAX_BAGS = 500  # to test. This bounds the time, and keeps a tiny effect in a huge study from counting
MAX_INSTANCES = 1000  # for the mean of a bag
#: An id is split into words, numbers and runs of letters. Each kind has a pattern, and one for its gaps.
RUNS = {r"[^\W_]": r"[\W_]", r"\d": r"\D", r"[^\W\d_]": r"[\W\d_]"}
MAX_RUNS = 8


class Candidate(NamedTuple):
    """A possible grouping of the bags, with the option that would make it the group."""

    what: str
    advice: str
    sets: np.ndarray


def group_leaks(data: Dataset, classes: np.ndarray, names: list[str], kept: set[str]) -> Iterator[str]:
    """A message for each candidate whose bags look alike, beyond what their class and group explain."""
    bags = [thinned(bag, MAX_INSTANCES) for bag in data.bags]
    varies = np.zeros(len(data.feature_names), dtype=bool)
    for bag in data.bags:
        varies[~varies] = np.ptp(np.asarray(bag)[:, ~varies], axis=0) > 0
        if varies.all():
            break
    varies |= not varies.any()  # in bags of one instance, all features describe the bag
    features = {names[i]: pd.Series([bag[0, i] for bag in bags]) for i in np.flatnonzero(~varies)}
    others = {} if data.bag_info is None else dict(data.bag_info.items())
    candidates, seen = [], set()
    for each in _candidates(data, features, others, kept):
        sets = _numbered(each.sets)
        # With a class in one set, as the healthy are in one grade, no set could be held out.
        can_split = pd.Series(each.sets).groupby(classes).nunique().min() > 1 and sets.max() < len(bags) - 1
        if can_split and sets.tobytes() not in seen:
            seen.add(sets.tobytes())
            candidates.append(each._replace(sets=sets))
    if not candidates:
        return
    means = StandardScaler().fit_transform([bag.mean(axis=0, dtype=float)[varies] for bag in bags])
    tested = np.random.default_rng(0).permutation(len(bags))[:MAX_BAGS]
    distances = euclidean_distances(means[tested], means)
    distances[classes[tested, None] != classes] = np.inf
    known = np.arange(len(bags)) if data.groups is None else _numbered(data.groups)
    while True:  # patients can hide a site, so what was found is set aside, and the rest is tested again
        distances[known[tested, None] == known] = np.inf
        p_values = [neighbour_p_value(distances, tested, each.sets) for each in candidates]
        if min(p_values) >= LEVEL:
            return
        what, advice, known = candidates[np.argmin(p_values)]
        otherwise = (
            option("independent", True) if data.groups is None else option("group", data.roles["group"])
        )
        yield (
            f"Bags that share {what} look alike, as those of one patient or site would. "
            f"To hold them out together, set {advice}. If that is not needed, set {otherwise}."
        )


def neighbour_p_value(distances: np.ndarray, tested: np.ndarray, sets: np.ndarray) -> float:
    """The binomial p-value that so many of the `tested` bags have their nearest bag in their own set.

    `distances` has a row for each, and is infinite for bags that do not count. Neighbours come in pairs, so
    the counts are halved.
    """
    is_other, in_same_set = np.isfinite(distances), sets[tested, None] == sets
    by_chance = (is_other & in_same_set).sum(axis=1) / is_other.sum(axis=1).clip(min=1)
    informative = (by_chance > 0) & (by_chance < 1)
    hits = np.count_nonzero((sets[distances.argmin(axis=1)] == sets[tested])[informative])
    return binom.sf(hits // 2 - 1, informative.sum() // 2, by_chance[informative].mean()) if hits else 1.0


def part_of(bag_id: str, pattern: str) -> str | None:
    """What a regular expression finds in an id: its first capture group, or else all of it."""
    match = re.search(pattern, bag_id)
    return match and next(filter(None, match.groups()), match[0])


def _candidates(data: Dataset, features: dict, others: dict, kept: set[str]) -> Iterator[Candidate]:
    """Each column with one value in a bag, then the parts of the ids, then the parts of the other columns."""
    columns = {
        name: cells.to_numpy()
        for name, cells in (features | others).items()
        if plain(name) not in kept and name != data.roles.get("label")
    }
    for name, cells in columns.items():
        yield Candidate(f"column {name!r}", option("group", name), cells)
    yield from _parts_of(data.bag_ids, "their ids", "")
    for name in others:
        if name in columns and others[name].notna().all():
            yield from _parts_of(list(columns[name]), f"column {name!r}", f"{option('group', name)} and ")


def _parts_of(texts: list[str], source: str, advice: str) -> Iterator[Candidate]:
    sample = list(np.random.default_rng(0).permutation(texts)[:MAX_BAGS])
    distinct: dict[tuple, str] = {}
    for pattern in _patterns(sample):
        distinct.setdefault(tuple(part_of(text, pattern) for text in sample), pattern)
    for pattern in distinct.values():
        parts = [part_of(text, pattern) for text in texts]
        for part, text in [pair for pair in zip(parts, texts) if pair[0]][:1]:
            yield Candidate(
                f"a part of {source}, such as {part!r} in {text!r},",
                advice + option("group_pattern", pattern if all(parts) else f"{pattern}|.+"),
                np.array([part or text for part, text in zip(parts, texts)]),
            )


def _patterns(texts: list[str]) -> Iterator[str]:
    """Each start of the texts, and each single run, counted from the front or from the back."""
    for run, gap in RUNS.items():
        one = f"0*({run}+)" if run == r"\d" else f"({run}+)"  # P7 is P07
        for count in range(min(MAX_RUNS, max(len(re.findall(f"{run}+", text)) for text in texts))):
            before, after = f"^{gap}*" + f"{run}+{gap}+" * count, f"{gap}+{run}+" * count + f"{gap}*$"
            yield from (f"{before}{run}+", before + one, f"^.*?{one}{after}")
    # In 10101 and 10102, a few distinct endings number each patient's slides. Serial numbers use all ten.
    yield from (f"^(.+){'.' * cut}$" for cut in (1, 2) if len({text[-cut:] for text in texts}) < 10)


def _numbered(values: object) -> np.ndarray:
    """A number for each value. Each missing value gets a number of its own."""
    numbers = pd.factorize(np.asarray(values, dtype=object))[0]
    return np.where(numbers < 0, numbers.max() + np.cumsum(numbers < 0), numbers)
