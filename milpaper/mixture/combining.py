"""From instances to a bag label (second paper, Section 4)."""

from collections.abc import Sequence
from math import fsum

import numpy as np
from numpy.typing import ArrayLike

from milpaper.bags.arrays import bag_sizes
from milpaper.mixture.rule import TIE, check_posteriors, check_priors, concept_priors


def large_bag_threshold(alpha: float, beta: float) -> float:
    """αβ, the concept's prior in Eq. 3: the limit of :func:`bag_threshold` for large bags (Section 4)."""
    return concept_priors(alpha, beta)[0]


def bag_threshold(alpha: float, beta: float, bag_size: ArrayLike) -> np.ndarray | float:
    """The fraction of concept instances that a bag must exceed to be positive (Section 4).

    For a small bag and a β far from ½ it can fall outside [0, 1]. The prior alone then decides.

    Examples
    --------
    >>> float(bag_threshold(alpha=0.5, beta=0.25, bag_size=7))
    0.16666666666666666
    """
    size = np.asarray(bag_size)
    limit = large_bag_threshold(alpha, beta)
    if not (size >= 1).all():
        raise ValueError(f"bag_size must be at least 1; got {bag_size!r}.")
    return (1 - limit) * (1 - 2 * beta) / (2 * (1 - beta) * size) + limit


def combine_instances(instance_labels: Sequence[np.ndarray], alpha: float, beta: float) -> np.ndarray:
    """Each bag's fraction of concept instances, minus its threshold (Section 4).

    A bag is positive if this is above zero. A tie gives exactly zero, and so a negative bag.
    """
    fractions = np.array([np.mean(labels) for labels in instance_labels])
    margin = fractions - bag_threshold(alpha, beta, bag_sizes(instance_labels))
    return _zero_at_ties(margin)


def sum_rule(posteriors_of_each_bag: Sequence[ArrayLike], beta: float) -> np.ndarray:
    """Each bag's mean posterior, minus the threshold that the sum rule sets for it.

    The sum rule calls a bag of J instances positive if
    ``(1 - J) β + Σ P(+|x) > (1 - J)(1 - β) + Σ P(-|x)``, that is, if its mean posterior exceeds
    ``β + (1 - 2β) / 2J``. :func:`bag_threshold` is the same rule for ideal posteriors.
    A tie gives exactly zero, and so a negative bag.

    Examples
    --------
    >>> sum_rule([[0.9], [0.5, 0.25]], beta=0.25)
    array([0.4, 0. ])
    """
    check_priors(0, beta)
    posteriors = [check_posteriors(values) for values in posteriors_of_each_bag]
    if not all(values.ndim == 1 and values.size for values in posteriors):
        raise ValueError("Give a 1-D array of at least one posterior for each bag.")
    thresholds = beta + (1 - 2 * beta) / (2 * bag_sizes(posteriors))
    return _zero_at_ties(np.round(bag_means(posteriors) - thresholds, 12))


def bag_means(values: Sequence[np.ndarray]) -> np.ndarray:
    """The mean of each bag's values. An exact sum keeps equal bags tied, in any order of their instances."""
    return np.array([fsum(each) for each in values]) / bag_sizes(values)


def _zero_at_ties(margin: np.ndarray) -> np.ndarray:
    return np.where(np.abs(margin) > TIE, margin, 0.0)
