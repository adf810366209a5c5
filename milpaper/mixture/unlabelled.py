"""Positive-unlabelled (PU) learning with the mixture model's functions (second paper, Section 3).

The labelled rows come from one class, like the instances of negative bags, and the unlabelled rows are a
mixture, like those of positive bags. So the mixture's concept is the negative class here.
"""

from dataclasses import KW_ONLY, dataclass
from numbers import Real
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils import Tags
from sklearn.utils.multiclass import type_of_target
from sklearn.utils.validation import check_is_fitted, has_fit_parameter, validate_data

from milpaper.bags.base import all_or_nothing
from milpaper.bags.labels import Label, positive_class
from milpaper.bags.options import Seed, check_count, check_option
from milpaper.mixture.lopu import (
    ALPHA_METHODS,
    concept_probability,
    elkan_noto_weights,
    estimate_alpha,
    theta_from_priors,
)
from milpaper.mixture.posteriors import fit_with_held_out, held_out_folds


@dataclass(eq=False, repr=False)
class PUClassifier(ClassifierMixin, BaseEstimator):
    """Learn from positive and unlabelled rows of a plain matrix (Elkan and Noto, 2008).

    It assumes that all rows come from one population, that every positive was equally likely to be labelled,
    and that some region of the feature space contains only positives.

    Parameters
    ----------
    estimator : scikit-learn classifier, optional
        It learns to tell unlabelled rows (1) from labelled ones (0). None means extremely randomised trees
        with at least five rows in a leaf. A classifier without probabilities is calibrated.
    prior : {"bbe", "robust", "lopu"} or float
        A method of :func:`estimate_alpha`, or the fraction of positives among all rows, if it is known.
        "lopu" is Elkan and Noto's own estimate.
    retrain : bool
        Fit the estimator again, with each unlabelled row as a positive and as a negative, weighted by
        ``weights_``. It then needs ``predict_proba`` and ``sample_weight``.
    cv : int
        The number of held-out folds used to estimate the prior and the weights.
    pos_label : label, optional
        The value of `y` for a labelled positive. Needed unless `y` is 0/1, -1/1 or boolean.
    random_state : int, RandomState or None
        The seed of the folds and of the default trees.

    Attributes
    ----------
    prior_ : float
        The class prior: the fraction of positives among all rows, labelled or not.
    theta_ : float
        The probability that a positive is labelled. Elkan and Noto call it c.
    weights_ : array of shape (n_rows,)
        The probability that each training row is positive, which is one for a labelled row.
    alpha_, beta_ : float
        The fraction of negatives among the unlabelled rows, and the fraction of rows that are unlabelled.

    Examples
    --------
    >>> X = np.repeat([[0.0], [1.0]], 100, axis=0)
    >>> s = np.arange(200) >= 170  # 30 of the 100 positives are labelled
    >>> model = PUClassifier().fit(X, s)
    >>> model.predict([[0], [1]]).tolist(), round(model.prior_, 2)
    ([False, True], 0.5)
    """

    estimator: BaseEstimator | None = None
    _: KW_ONLY
    prior: float | str = "bbe"
    retrain: bool = False
    cv: int = 5
    pos_label: Label = None
    random_state: Seed = 0

    @all_or_nothing
    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Learn from a matrix, and from `y`, which is 1 for a labelled positive and 0 for any other row."""
        check_count("cv", self.cv, minimum=2)
        rows, labels = validate_data(self, X, y)
        unlabelled = self._fit_labels(labels)
        trees = ExtraTreesClassifier(min_samples_leaf=5, random_state=self.random_state)
        # Trees work in single precision, which cannot separate rows that lie far from the origin.
        centred = Pipeline([("centre", StandardScaler().set_output(transform="default")), ("trees", trees)])
        estimator = centred if self.estimator is None else self.estimator
        folds = held_out_folds(unlabelled, np.arange(len(rows)), "rows", self.cv, self.random_state)
        self.estimator_, posteriors = fit_with_held_out(estimator, rows, unlabelled, folds)
        self.beta_ = float(unlabelled.mean())
        self.alpha_ = self._negative_fraction(posteriors, unlabelled)
        self.prior_ = 1 - self.alpha_ * self.beta_
        self.theta_ = theta_from_priors(self.alpha_, self.beta_)
        self.weights_ = 1 - unlabelled * elkan_noto_weights(posteriors, self.alpha_, self.beta_)
        if self.retrain and self.alpha_ == 0:
            raise ValueError("No row looks negative, so there is nothing to retrain on. Set prior below 1.")
        self.retrained_ = fit_to_weights(estimator, rows, self.weights_) if self.retrain else None
        return self

    def _fit_labels(self, labels: np.ndarray) -> np.ndarray:
        """Record the classes, and return 1 for each unlabelled row."""
        if type_of_target(labels, "y", raise_unknown=True) != "binary":
            raise ValueError("Only binary classification is supported, but y is continuous or multiclass.")
        self.classes_ = np.unique(labels)
        if len(self.classes_) < 2:
            raise ValueError("y has only one class, but both labelled and unlabelled rows are needed.")
        self.pos_label_ = positive_class(labels, self.pos_label)
        return (labels != self.pos_label_).astype(int)

    def _negative_fraction(self, posteriors: np.ndarray, unlabelled: np.ndarray) -> float:
        if not isinstance(self.prior, Real):
            check_option("prior, unless a number,", self.prior, ALPHA_METHODS)
            return estimate_alpha(posteriors, unlabelled, method=str(self.prior))
        labelled = np.mean(unlabelled == 0)
        if not labelled <= float(self.prior) <= 1:
            raise ValueError(f"prior must lie between the labelled fraction, {labelled:.3g}, and 1.")
        return min((1 - float(self.prior)) / self.beta_, 1)

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        """The probability of the true class, negative or positive, in the order of ``classes_``."""
        check_is_fitted(self)
        rows = validate_data(self, X, reset=False)
        if self.retrained_ is None:
            negative = concept_probability(self.estimator_.predict_proba(rows)[:, 1], self.alpha_, self.beta_)
        else:
            negative = self.retrained_.predict_proba(rows)[:, 0]
        return np.where(self.classes_ == self.pos_label_, 1 - negative[:, None], negative[:, None])

    def predict(self, X: ArrayLike) -> np.ndarray:
        """The true class of each row: the labelled rows' value of `y` for a positive, or else the other."""
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags


def fit_to_weights(estimator: BaseEstimator, X: np.ndarray, weights: np.ndarray) -> BaseEstimator:
    """Fit a clone on each row twice: as class 1 with its weight, and as class 0 with the rest."""
    is_pipeline = isinstance(estimator, Pipeline)
    name, last = estimator.steps[-1] if is_pipeline else ("", estimator)
    if not (hasattr(last, "predict_proba") and has_fit_parameter(last, "sample_weight")):
        raise ValueError(f"retrain needs predict_proba and sample_weight, but {last!r} lacks one of them.")
    both = np.concatenate([weights, 1 - weights])
    labels = np.repeat([1, 0], len(X))
    used = both > 0
    argument = f"{name}__sample_weight" if is_pipeline else "sample_weight"
    return clone(estimator).fit(np.vstack([X, X])[used], labels[used], **{argument: both[used]})
