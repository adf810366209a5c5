"""Estimators from positive-unlabelled (PU) learning, which the second paper calls LOPU (Section 3)."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.stats import ecdf

from milpaper.bags.options import check_option
from milpaper.mixture.rule import TIE, check_posteriors, check_priors, concept_priors


def theta_from_priors(alpha: float, beta: float) -> float:
    """Eq. 10: θ, the probability that a non-concept instance is from a negative bag."""
    _, non_concept = concept_priors(alpha, beta)
    return (1 - beta) / non_concept


def concept_probability(posteriors: ArrayLike, alpha: float, beta: float) -> np.ndarray:
    """Elkan and Noto's lemma, ``P(concept|x) = 1 - P(-|x) / θ``, within [0, 1]. Eq. 7 compares it with ½."""
    return np.clip(1 - (1 - check_posteriors(posteriors)) / theta_from_priors(alpha, beta), 0, 1)


def elkan_noto_weights(posteriors: ArrayLike, alpha: float, beta: float) -> np.ndarray:
    """P(concept|x, x is in a positive bag): Elkan and Noto's weights, with θ from Eq. 10.

    An instance of a positive bag counts as concept with this weight, and as non-concept with the rest.
    """
    positive = check_posteriors(posteriors)
    concept = concept_probability(positive, alpha, beta)
    return np.divide(concept, positive, out=np.zeros_like(positive), where=positive > 0).clip(0, 1)


def estimate_theta(posteriors: ArrayLike, in_positive_bag: ArrayLike) -> float:
    """Eq. 11: the mean of ``P(-|x)`` over the instances of negative bags. Use held-out posteriors."""
    _, in_negative = _by_bag_label(posteriors, in_positive_bag)
    return float(1 - in_negative.mean())


def lopu_alpha(theta: float, beta: float) -> float:
    """Eq. 12: Eq. 10 solved for α. It is 0 where θ ≤ 1 - β, since the formula turns negative there."""
    check_priors(0, beta)
    excess = theta + beta - 1
    return min(excess / (theta * beta), 1.0) if excess > TIE else 0.0


def robust_alpha(in_positive: np.ndarray, theta: float) -> float:
    """Eq. 13: the fraction of posteriors in positive bags above τ, midway from 1 - θ to their maximum."""
    tau = (1 - theta + in_positive.max()) / 2
    return float(np.mean(in_positive > tau + TIE))


def best_bin_alpha(in_positive: np.ndarray, in_negative: np.ndarray, delta: float = 0.1) -> float:
    """Best-bin estimation (Garg et al. 2021), from the posteriors in positive and in negative bags.

    A bin of low posteriors contains only background, so instances of positive bags fall in it 1 - α times as
    often as those of negative bags. The best bin has the lowest upper confidence bound on that ratio.
    """
    edges = np.unique(in_negative)
    q_positive = ecdf(in_positive).cdf.evaluate(edges)
    q_negative = ecdf(in_negative).cdf.evaluate(edges)
    epsilon = np.sqrt(np.log(4 / delta) / 2) * (len(in_negative) ** -0.5 + len(in_positive) ** -0.5)
    best = np.argmin((q_positive + 1.01 * epsilon) / q_negative)
    return float(max(1 - q_positive[best] / q_negative[best], 0))


ALPHA_METHODS = ("robust", "lopu", "bbe")


def estimate_alpha(
    posteriors: ArrayLike, in_positive_bag: ArrayLike, *, method: str = "robust", beta: float | None = None
) -> float:
    """Estimate the witness rate α, the fraction of concept instances in a positive bag, from 0 to 1.

    Parameters
    ----------
    posteriors : array of shape (n_instances,)
        P(+|x), from a classifier that did not train on x.
    in_positive_bag : array of shape (n_instances,)
        Whether x is from a positive bag.
    method : {"robust", "lopu", "bbe"}
        Eq. 13, Eq. 12 or best-bin estimation. Without any sign of a concept, each gives 0.
    beta : float, optional
        P(+) for Eq. 12. By default, the fraction of instances that are from positive bags.
    """
    check_option("method", method, ALPHA_METHODS)
    in_positive, in_negative = _by_bag_label(posteriors, in_positive_bag)
    if method == "bbe":
        return best_bin_alpha(in_positive, in_negative)
    theta = estimate_theta(posteriors, in_positive_bag)
    if method == "robust":
        return robust_alpha(in_positive, theta)
    if beta is None:
        beta = len(in_positive) / np.size(posteriors)
    return lopu_alpha(theta, beta)


def _by_bag_label(posteriors: ArrayLike, in_positive_bag: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    values = check_posteriors(posteriors)
    labels = np.asarray(in_positive_bag)
    if values.ndim != 1 or values.shape != labels.shape:
        raise ValueError(
            f"Give a posterior and a flag for each instance; got shapes {values.shape} and {labels.shape}."
        )
    if np.unique(labels).tolist() not in ([0, 1], [-1, 1]):
        raise ValueError("in_positive_bag must be True for some instances and False for the others.")
    return values[labels == 1], values[labels != 1]
