"""The second paper's method, from training bags to bag labels (Section 4)."""

import warnings
from dataclasses import KW_ONLY, dataclass
from numbers import Real
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from milpaper.bags.arrays import Bags, BagsLike, bag_sizes, split_instances
from milpaper.bags.base import BagClassifier, all_or_nothing
from milpaper.bags.checks import check_training, validate_bags
from milpaper.bags.groups import check_groups, group_folds, groups_of
from milpaper.bags.labels import Label
from milpaper.bags.options import Seed, check_count, check_option
from milpaper.mixture.combining import bag_means, bag_threshold, combine_instances, sum_rule
from milpaper.mixture.lopu import ALPHA_METHODS, concept_probability, estimate_alpha, estimate_theta
from milpaper.mixture.posteriors import (
    NeighbourVote,
    default_k,
    fit_with_held_out,
    held_out_folds,
    looks_like_text,
)
from milpaper.mixture.rule import TIE, check_priors, is_concept

TIE_BREAK = 0.001  # the weight of the mean posterior, which breaks ties in the fraction of concept instances


@dataclass(eq=False, repr=False)
class MixtureClassifier(BagClassifier):
    """Train on instances with their bag's label, find the concept by Eq. 7, and count it in each bag.

    The bags must be dense. A bag is labelled by the paper's rule, whose threshold depends on the bag's size,
    and its score has the sign of that label. Bags with the same label are ranked by their fraction of concept
    instances, then by their mean posterior, and never by their size.

    Parameters
    ----------
    estimator : scikit-learn classifier, optional
        None means the paper's k-NN, which refuses to estimate α on text.
        A classifier without probabilities, such as an SVM, is calibrated.
        The estimator sees the label 1 for an instance of a positive bag and 0 otherwise.
    alpha : {"robust", "lopu", "bbe"} or float
        A method of :func:`estimate_alpha`, or α itself.
    beta : float, "bags" or None
        P(+). None means the fraction of training instances that are from positive bags, which is the
        prior that the estimator learns. "bags" means the fraction of positive bags.
    pos_label : label, optional
        The positive class. Needed unless the labels are 0/1, -1/1 or booleans.
    random_state : int, RandomState or None
        The seed of the held-out folds.
    hold_out : {"instances", "bags"}
        What is held out to get the posteriors from which θ and α are estimated.
    cv : int
        The number of held-out folds, or fewer if a class is that small. When the k-NN holds out
        instances, it leaves out one at a time instead.
    n_neighbors : int, optional
        The k of the k-NN, by default half the mean bag size. It is reduced if there are too few instances.
    combine : {"count", "mean"}
        How a bag is scored. "count" is the paper's fraction of concept instances, by
        :func:`combine_instances`. "mean" is :func:`sum_rule` on the posteriors, which needs no α,
        and ranks by the mean posterior alone.

    Attributes
    ----------
    alpha_ : float
        α, the witness rate: the fraction of concept instances in a positive bag. 0 means none were found.
    beta_ : float
        β, the prior P(+).
    theta_ : float
        θ, by Eq. 11.
    held_out_posteriors_ : list of arrays
        P(+|x) for the instances of each training bag.
    estimator_ : classifier
        The fitted instance classifier.
    classes_ : array of shape (2,)
        The two labels, sorted.
    pos_label_ : label
        The positive one.
    """

    estimator: BaseEstimator | None = None
    _: KW_ONLY
    alpha: float | str = "robust"
    beta: float | str | None = None
    pos_label: Label = None
    random_state: Seed = None
    hold_out: str = "instances"
    cv: int = 5
    n_neighbors: int | None = None
    combine: str = "count"

    _scores_by_margin = True  # a model that an older version fitted keeps the scores that it gave

    @all_or_nothing
    def fit(self, X: BagsLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Fit the instance classifier, then estimate β, θ and α.

        With `groups`, one for each bag, whole groups are held out, whatever `hold_out` says.
        """
        self._check_settings()
        self._scores_by_margin = False
        check_training(X, y, groups)
        bags = validate_bags(self, X, reset=True)
        if self.estimator is None and isinstance(self.alpha, str) and looks_like_text(bags):
            raise ValueError(
                "The k-NN would underestimate α on these bags: as in text, most instances have few features "
                "in common, so their neighbours are arbitrary. Use MultiViewClassifier, set alpha, "
                "or use MixtureClassifier(ExtraTreesClassifier(min_samples_leaf=3), alpha='bbe')."
            )
        groups = groups_of(X, groups)
        self.bag_is_positive_ = self._fit_labels(y, len(bags))
        numbers = None if groups is None else check_groups(groups, len(bags))
        posteriors = self._fit_instances(bags, numbers)
        self.held_out_posteriors_ = split_instances(posteriors, bag_sizes(bags))
        self.alpha_, self.beta_, self.theta_ = self._estimate(np.arange(len(bags)))
        return self

    def _check_settings(self) -> None:
        check_option("hold_out", self.hold_out, ["instances", "bags"])
        check_option("combine", self.combine, ["count", "mean"])
        check_count("cv", self.cv, minimum=2)
        if self.n_neighbors is not None:
            check_count("n_neighbors", self.n_neighbors)
        if isinstance(self.alpha, Real):
            check_priors(float(self.alpha), 0.5)
        else:
            check_option("alpha, unless a number,", self.alpha, ALPHA_METHODS)
        if isinstance(self.beta, Real):
            check_priors(0.5, float(self.beta))
        elif self.beta is not None:
            check_option("beta, unless a number or None,", self.beta, ["bags"])

    def _fit_instances(self, bags: Bags, groups: np.ndarray | None) -> np.ndarray:
        instances = np.vstack(bags)
        bag_of = np.repeat(np.arange(len(bags)), bag_sizes(bags))
        labels = self.bag_is_positive_[bag_of].astype(int)
        order = canonical_order(instances, labels)
        instances = instances[order]
        labels = labels[order]
        bag_of = bag_of[order]

        k = self.n_neighbors or default_k(bag_sizes(bags))
        estimator = NeighbourVote(k) if self.estimator is None else self.estimator
        if groups is not None:
            folds = group_folds(labels, groups[bag_of], self.cv, self.random_state)
            self.estimator_, posteriors = fit_with_held_out(estimator, instances, labels, folds)
        elif self.estimator is None and self.hold_out == "instances":
            self.estimator_ = estimator.fit(instances, labels)
            posteriors = self.estimator_.leave_one_out()
        else:
            units = bag_of if self.hold_out == "bags" else np.arange(len(instances))
            folds = held_out_folds(labels, units, self.hold_out, self.cv, self.random_state)
            self.estimator_, posteriors = fit_with_held_out(estimator, instances, labels, folds)
        return posteriors[np.argsort(order)]

    def _estimate(self, chosen: np.ndarray) -> tuple[float, float, float]:
        """α, β and θ from the held-out posteriors of some training bags."""
        of_each_bag = [self.held_out_posteriors_[i] for i in chosen]
        bag_is_positive = self.bag_is_positive_[chosen]
        posteriors = np.concatenate(of_each_bag)
        in_positive_bag = np.repeat(bag_is_positive, bag_sizes(of_each_bag))
        if self.beta is None:
            beta = in_positive_bag.mean()
        elif self.beta == "bags":
            beta = bag_is_positive.mean()
        else:
            beta = self.beta
        alpha = self.alpha
        if isinstance(alpha, str):
            alpha = estimate_alpha(posteriors, in_positive_bag, method=alpha, beta=beta)
        theta = estimate_theta(posteriors, in_positive_bag)
        return float(alpha), float(beta), theta

    def alpha_interval(self, confidence: float = 0.95, n_resamples: int = 200) -> tuple[float, float]:
        """A percentile bootstrap interval for α, from resampling the training bags of each class.

        The instance classifier is not refitted. The interval reflects sampling variation but not the
        estimator's bias, so its coverage can be far below `confidence`. It ignores groups.
        """
        check_is_fitted(self)
        check_count("n_resamples", n_resamples)
        if not 0 < confidence < 1:
            raise ValueError(f"confidence must be strictly between 0 and 1; got {confidence!r}.")
        rng = check_random_state(self.random_state)
        classes = [np.flatnonzero(self.bag_is_positive_ == side) for side in (True, False)]
        alphas = []
        for _ in range(n_resamples):
            resample = np.concatenate([rng.choice(members, len(members)) for members in classes])
            alphas.append(self._estimate(resample)[0])
        low, high = np.quantile(alphas, [(1 - confidence) / 2, (1 + confidence) / 2])
        return float(low), float(high)

    def predict_posteriors(self, X: BagsLike) -> Bags:
        """P(+|x) for the instances of each bag, straight from the instance classifier."""
        bags = validate_bags(self, X, reset=False)
        posteriors = self.estimator_.predict_proba(np.vstack(bags))[:, 1]
        return split_instances(posteriors, bag_sizes(bags))

    def predict_instances(self, X: BagsLike) -> Bags:
        """One boolean array for each bag: True where Eq. 7 finds the concept."""
        return [is_concept(posteriors, self.alpha_, self.beta_) for posteriors in self.predict_posteriors(X)]

    def predict_concept_proba(self, X: BagsLike) -> Bags:
        """One array for each bag, with the probability that each instance is from the concept."""
        return [concept_probability(values, self.alpha_, self.beta_) for values in self.predict_posteriors(X)]

    def _positive_margin(self, X: BagsLike) -> np.ndarray:
        posteriors = self.predict_posteriors(X)
        evidence = bag_means(posteriors)
        if self.combine == "mean":
            margin = sum_rule(posteriors, self.beta_)
        else:
            labels = [is_concept(values, self.alpha_, self.beta_) for values in posteriors]
            self._warn_if_the_prior_decides(bag_sizes(labels))
            margin = combine_instances(labels, self.alpha_, self.beta_)
            evidence = (1 - TIE_BREAK) * bag_means(labels) + TIE_BREAK * evidence
        if self._scores_by_margin:
            return margin
        # The label puts a bag near 1 or -1. The evidence, from 0 to 1, orders the bags of one label.
        sign = np.where(margin > 0, 1, -1)
        return sign + (evidence.round(12) - 0.5)

    def _warn_if_the_prior_decides(self, sizes: np.ndarray) -> None:
        """A bag whose threshold is below zero is positive without any concept instance."""
        thresholds = bag_threshold(self.alpha_, self.beta_, sizes)
        decided = np.count_nonzero(thresholds < -TIE)
        # A few tiny bags among larger ones are expected, and need no warning.
        if decided > len(sizes) / 2:
            warnings.warn(
                f"The prior alone decides {decided} of {len(sizes)} bags: at α = {self.alpha_:.2f} and "
                f"β = {self.beta_:.2f}, bags of their size are positive whatever they contain. "
                "Use combine='mean'. For bags of one instance, use PUClassifier.",
                stacklevel=4,
            )


def canonical_order(instances: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """An order that does not depend on the order of the input, so that folds and ties do not either.

    The fixed shuffle keeps ties between equal instances from always favouring one class.
    """
    by_value = np.lexsort([labels, *instances.T])
    return np.random.RandomState(0).permutation(by_value)
