"""From instance labels to a bag label (second paper, Section 4)."""

import numpy as np
from numpy.typing import ArrayLike

from milpaper.bags import Bags, bag_sizes
from milpaper.mixture.rule import TIE, concept_priors


def large_bag_threshold(alpha: float, beta: float) -> float:
    """αβ, the concept's prior in Eq. 3: the limit of :func:`bag_threshold` for large bags (Section 4)."""
    return concept_priors(alpha, beta)[0]


def bag_threshold(alpha: float, beta: float, bag_size: ArrayLike) -> np.ndarray | float:
    """The share of concept instances that a bag must exceed to be positive (Section 4).

    For a small bag and a lopsided β it can leave [0, 1]. The prior alone then decides.

    Examples
    --------
    >>> float(bag_threshold(alpha=0.5, beta=0.25, bag_size=7))
    0.16666666666666666
    """
    size, limit = np.asarray(bag_size), large_bag_threshold(alpha, beta)
    if not (size >= 1).all():
        raise ValueError(f"bag_size must be at least 1; got {bag_size!r}.")
    return (1 - limit) * (1 - 2 * beta) / (2 * (1 - beta) * size) + limit


def combine_instances(instance_labels: Bags, alpha: float, beta: float) -> np.ndarray:
    """Each bag's share of concept instances, less its threshold (Section 4).

    A bag is positive if this is above zero. A tie gives exactly zero, and so a negative bag.
    """
    shares = np.array([np.mean(labels) for labels in instance_labels])
    margin = shares - bag_threshold(alpha, beta, bag_sizes(instance_labels))
    return np.where(np.abs(margin) > TIE, margin, 0.0)
