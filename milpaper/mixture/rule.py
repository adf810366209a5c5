"""The mixture model and its Bayes rule for instances (second paper, Section 2).

Throughout, `alpha` is the witness rate (the fraction of concept instances in a positive bag), `beta` is
the prior P(+), and a posterior is P(+|x): the probability that the instance x came from a positive bag.
"""

import numpy as np
from numpy.typing import ArrayLike

# A fraction of votes can equal a threshold exactly, so any difference below this counts as a tie.
TIE = 1e-12


def check_priors(alpha: float, beta: float) -> None:
    """Reject an `alpha` outside [0, 1] or a `beta` outside (0, 1)."""
    if not 0 <= alpha <= 1:
        raise ValueError(f"alpha must be between 0 and 1; got {alpha!r}.")
    if not 0 < beta < 1:
        raise ValueError(f"beta must be strictly between 0 and 1; got {beta!r}.")


def check_posteriors(posteriors: ArrayLike) -> np.ndarray:
    """Return the posteriors as an array, after checking that they are probabilities."""
    values = np.asarray(posteriors, dtype=float)
    if not ((values >= -TIE) & (values <= 1 + TIE)).all():
        raise ValueError("Posteriors must lie between 0 and 1, with no NaN.")
    return values.clip(0, 1)


def concept_priors(alpha: float, beta: float) -> tuple[float, float]:
    """Eq. 3: the prior probabilities of the concept and of the non-concept."""
    check_priors(alpha, beta)
    return alpha * beta, 1 - alpha * beta


def concept_weight(alpha: float, beta: float) -> float:
    """The factor in Eq. 7: how many times ``P(+|x)`` must outweigh ``P(-|x)``.

    Examples
    --------
    >>> concept_weight(alpha=0.25, beta=0.5)
    2.5
    """
    check_priors(alpha, beta)
    return (1 + beta - 2 * alpha * beta) / (1 - beta)


def is_concept(posteriors: ArrayLike, alpha: float, beta: float) -> np.ndarray:
    """Eq. 7, the Bayes rule for instances. A tie goes to the concept."""
    positive = check_posteriors(posteriors)
    return positive >= concept_weight(alpha, beta) * (1 - positive) - TIE


def is_concept_by_votes(
    k_positive: ArrayLike, k_negative: ArrayLike, alpha: float, beta: float
) -> np.ndarray:
    """Eq. 9: Eq. 7 for the counts of neighbours from positive and from negative bags."""
    k = np.add(k_positive, k_negative)
    if not (k > 0).all():
        raise ValueError("Each instance needs at least one neighbour.")
    return is_concept(np.divide(k_positive, k), alpha, beta)
