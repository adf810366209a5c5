"""Where the papers meet: positive prototypes whose instances count by their probability of being concept."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import gen_batches

from milpaper.bags import BagScaler, split_like, validate_bags
from milpaper.dissimilarity.classifier import DissimilarityClassifier
from milpaper.dissimilarity.measures import bag_dissimilarities
from milpaper.dissimilarity.space import DissimilaritySpace
from milpaper.mixture.classifier import MixtureClassifier
from milpaper.mixture.lopu import elkan_noto_weights

DISTANCES_IN_BATCH = 5_000_000


def prototype_weights(posteriors: np.ndarray, alpha: float, beta: float) -> np.ndarray:
    """Elkan and Noto's weights, scaled to sum to one. A prototype that shows no concept gets equal ones."""
    weights = elkan_noto_weights(posteriors, alpha, beta)
    return weights / weights.sum() if weights.any() else np.full(len(weights), 1 / len(weights))


def nearest_distances(prototypes: list[np.ndarray], bags: list[np.ndarray]) -> list[np.ndarray]:
    """For each prototype, the squared distance from each of its instances to the nearest in each bag."""
    # With each instance as a bag of its own, any measure gives just that.
    return split_like(bag_dissimilarities(np.vstack(prototypes)[:, None], bags), prototypes)


class ConceptWeightedSpace(TransformerMixin, BaseEstimator):
    """meanmin from each positive prototype, with a weighted mean over the prototype's instances.

    The weights come from the k-NN :class:`MixtureClassifier`, on standardised features. The distances
    use the features as they are.

    Parameters
    ----------
    pos_label, max_prototypes, random_state
        As in :class:`DissimilaritySpace`.

    Attributes
    ----------
    prototypes_, weights_ : lists of arrays
        The bag behind each column, and the weights of its instances.
    """

    def __init__(
        self, *, pos_label: Any = None, max_prototypes: int | None = None, random_state: Any = 0
    ) -> None:
        self.pos_label = pos_label
        self.max_prototypes = max_prototypes
        self.random_state = random_state

    def fit(self, X: Any, y: ArrayLike) -> Self:
        """Choose the prototypes among the positive bags of `X`, and weigh their instances."""
        bags = validate_bags(self, X, reset=True)
        chosen = (
            DissimilaritySpace(prototypes="positive", **self.get_params()).fit(bags, y).prototype_indices_
        )
        mixture = MixtureClassifier(pos_label=self.pos_label).fit(BagScaler().fit_transform(bags), y)
        posteriors = mixture.held_out_posteriors_
        self.prototypes_ = [bags[i].copy() for i in chosen]
        self.weights_ = [prototype_weights(posteriors[i], mixture.alpha_, mixture.beta_) for i in chosen]
        return self

    def transform(self, X: Any) -> np.ndarray:
        """Return one row for each bag, and one column for each prototype."""
        bags = validate_bags(self, X, reset=False)
        rows = np.empty((len(bags), len(self.prototypes_)))
        for batch in gen_batches(len(bags), max(DISTANCES_IN_BATCH // sum(map(len, self.prototypes_)), 1)):
            nearest = nearest_distances(self.prototypes_, bags[batch])
            rows[batch] = np.column_stack(list(map(np.matmul, self.weights_, nearest)))
        return rows


class ConceptWeightedClassifier(DissimilarityClassifier):
    """A :class:`DissimilarityClassifier` in the :class:`ConceptWeightedSpace`. It is in neither paper.

    Parameters
    ----------
    estimator, pos_label, max_prototypes, random_state
        As in :class:`DissimilarityClassifier`.
    """

    measure = "meanmin"
    _space_class = ConceptWeightedSpace

    def __init__(
        self,
        estimator: Any = None,
        *,
        pos_label: Any = None,
        max_prototypes: int | None = None,
        random_state: Any = 0,
    ) -> None:
        self.estimator = estimator
        self.pos_label = pos_label
        self.max_prototypes = max_prototypes
        self.random_state = random_state
