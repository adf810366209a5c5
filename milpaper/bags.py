"""Bags and their labels: the one place where input is validated."""

from collections.abc import Collection, Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import coo_array, csr_array, issparse
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin
from sklearn.preprocessing import StandardScaler
from sklearn.utils import Tags, column_or_1d
from sklearn.utils.validation import check_is_fitted

Bag: TypeAlias = np.ndarray | csr_array
Bags = list[Bag]
BagsLike: TypeAlias = Iterable[ArrayLike | csr_array]
Label = Hashable

# Standardising squared distances takes fourth powers, which must not overflow.
LARGEST_VALUE = 1e70


@dataclass(eq=False, repr=False)
class Dataset:
    """Bags, with what is known about them.

    Attributes
    ----------
    bags : list of arrays of shape (n_instances, n_features)
    y : array of shape (n_bags,), or None for unlabelled bags
    bag_ids : list of str, by default "0", "1", ...
    feature_names : list of str, by default "x0", "x1", ...
    instance_y : list with one array of labels for each bag, or None
    """

    bags: Bags
    y: Any = None
    bag_ids: list[str] = field(default_factory=list)
    feature_names: list[str] = field(default_factory=list)
    instance_y: Bags | None = None

    def __post_init__(self) -> None:
        self.bag_ids = list(self.bag_ids) or [str(i) for i in range(len(self.bags))]
        self.bags = check_bags(self.bags, ids=self.bag_ids)
        self.feature_names = list(self.feature_names) or [f"x{i}" for i in range(self.bags[0].shape[1])]

    def __repr__(self) -> str:
        return (
            f"Dataset({len(self.bags)} bags, {bag_sizes(self.bags).sum()} instances, "
            f"{len(self.feature_names)} features)"
        )


def bag_sizes(bags: Sequence[np.ndarray]) -> np.ndarray:
    """The number of instances in each bag."""
    return np.array([np.shape(bag)[0] for bag in bags])


def split_like(values: np.ndarray, bags: Sequence[np.ndarray]) -> Bags:
    """Cut one value (or row) for each instance into one array for each bag."""
    return np.split(values, np.cumsum(bag_sizes(bags))[:-1])


def check_option(name: str, value: object, options: Collection[str]) -> None:
    """Refuse a value that is not one of the options."""
    if not isinstance(value, str) or value not in options:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, options))}; got {value!r}.")


def check_count(name: str, value: Any, minimum: int = 1) -> None:
    """Refuse a value that is not a whole number of at least `minimum`."""
    if not isinstance(value, int | np.integer) or value < minimum:
        raise ValueError(f"{name} must be a whole number of at least {minimum}; got {value!r}.")


def check_bags(X: BagsLike, *, n_features: int | None = None, ids: Sequence[str] | None = None) -> Bags:
    """Return `X` as a list of finite 2-D float64 arrays, or say which bag is wrong and why.

    `X` is a list, an object array or a 3-D array, and a bag is an array, a DataFrame or a SciPy sparse
    matrix. If any bag is sparse, all come back as CSR arrays. The values of a bag that already has the
    right form are not copied. Errors name a bag by its position, or by `ids`.
    """
    if isinstance(X, Dataset):
        raise ValueError("Expected a list of bags, got a Dataset. Pass its .bags (and its .y as the labels).")
    shape = getattr(X, "shape", ())
    if len(shape) == 2:
        raise ValueError(
            f"Expected a list of bags, got one 2-D matrix of shape {shape}, so bag 0 would be a single "
            "row. Pass one 2-D array for each bag; read_bags groups the rows of a table into bags."
        )
    if isinstance(X, str | dict) or not np.iterable(X):
        raise ValueError(f"Expected a list of bags, got {type(X).__name__}.")
    bags = []
    columns = None
    for position, given in enumerate(X):
        name = f"bag {position}" if ids is None else f"bag {ids[position]!r}"
        bag = _check_bag(given, name)
        n_features = n_features or bag.shape[1]
        if bag.shape[1] != n_features:
            raise ValueError(f"{name} has {bag.shape[1]} features, but {n_features} were expected.")
        if hasattr(given, "columns"):
            columns = columns or list(given.columns)
            _check_columns(name, list(given.columns), columns)
        bags.append(bag)
    if not bags:
        raise ValueError("There are no bags.")
    if any(issparse(bag) for bag in bags):
        return [csr_array(bag) for bag in bags]
    return bags


def _check_bag(given: ArrayLike | csr_array, name: str) -> Bag:
    try:
        if np.iscomplexobj(given):
            raise TypeError("it is complex")
        bag = _canonical_csr(given) if issparse(given) else np.asarray(given, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} is not a table of real numbers: {error}.") from error
    if 0 in bag.shape:
        raise ValueError(f"{name} is empty: its shape is {bag.shape}.")
    if bag.ndim != 2:
        raise ValueError(
            f"{name} has shape {bag.shape}, but a bag is 2-D: (instances, features). "
            "Pass a list of such bags, not a plain 2-D matrix."
        )
    values = bag.data if issparse(bag) else bag
    if not np.abs(values).max(initial=0) < LARGEST_VALUE:
        raise ValueError(f"{name} has {_first_bad_value(bag)}.")
    return bag


def _canonical_csr(given: csr_array) -> csr_array:
    """Sorted indices, no repeated entry and no stored zero, so that equal instances are stored alike."""
    bag = csr_array(given, dtype=np.float64)
    if not (bag.has_canonical_format and bag.data.all()):
        bag = bag.copy()
        bag.sum_duplicates()
        bag.eliminate_zeros()
    return bag


def _first_bad_value(bag: Bag) -> str:
    entries = coo_array(bag)
    first = np.argmin(np.abs(entries.data) < LARGEST_VALUE)
    value = entries.data[first]
    cause = "a NaN" if np.isnan(value) else f"an infinite or too large value ({value})"
    return f"{cause} at instance {entries.row[first]}, feature {entries.col[first]}"


def _check_columns(name: str, found: list, expected: list) -> None:
    for column, wanted in zip(found, expected):
        if column != wanted:
            raise ValueError(f"{name} has the column {column!r} where {wanted!r} was expected.")


def validate_bags(estimator: Any, X: Any, *, reset: bool) -> Bags:
    """`check_bags` for an estimator: record the features in `fit`, and insist on them afterwards."""
    if not reset:
        check_is_fitted(estimator)
    bags = check_bags(X, n_features=None if reset else estimator.n_features_in_)
    if issparse(bags[0]):
        raise ValueError(f"{type(estimator).__name__} needs dense bags. Make each dense with .toarray().")
    columns = list(getattr(next(iter(X), None), "columns", []))
    if reset:
        estimator.n_features_in_, estimator._columns = bags[0].shape[1], columns
    _check_columns("bag 0", columns, estimator._columns)
    return bags


def check_classes(y: ArrayLike | None, n_bags: int) -> np.ndarray:
    """Return `y` as an array with a label for each bag, and at least two classes."""
    if y is None:
        raise ValueError("The bags need labels, but y is None.")
    labels = column_or_1d(y)
    if len(labels) != n_bags:
        raise ValueError(f"There are {n_bags} bags but {len(labels)} labels. Give one label for each bag.")
    for position, label in enumerate(labels.tolist()):
        if str(label) in ("None", "nan", "<NA>") and not isinstance(label, str):
            raise ValueError(f"bag {position} has no label: it is {label}.")
    if len({isinstance(label, str) for label in labels.tolist()}) > 1:
        raise ValueError("The labels mix text and numbers.")
    if (labels == labels[0]).all():
        raise ValueError(f"Only one class is present: every bag has the label {labels.tolist()[0]!r}.")
    return labels


def positive_class(labels: ArrayLike, pos_label: Label = None) -> Label:
    """The positive label. It is never guessed: only 0/1, -1/1 and booleans do without `pos_label`.

    Those need not show both classes. A given `pos_label` must be among the labels, of any number of classes.

    Examples
    --------
    >>> positive_class([-1, 1, 1])
    1
    >>> positive_class(["well", "ill", "unsure"], pos_label="ill")
    'ill'
    """
    classes = np.unique(np.asarray(labels)).tolist()
    if pos_label is None:
        if not (set(classes) <= {0, 1} or set(classes) <= {-1, 1}):
            raise ValueError(f"The labels are {_listed(classes)}. Set pos_label to the positive one.")
        pos_label = 1
    elif pos_label not in classes:
        raise ValueError(f"pos_label is {pos_label!r}, but the labels are {_listed(classes)}.")
    return classes[classes.index(pos_label)] if pos_label in classes else pos_label


def _listed(classes: list[Label], limit: int = 10) -> str:
    names = [repr(label) for label in classes[:limit]]
    last = f"{len(classes) - limit} more" if len(classes) > limit else names.pop()
    return f"{', '.join(names)} and {last}" if names else f"all {last}"


def check_labels(y: ArrayLike | None, n_bags: int, pos_label: Label = None) -> tuple[np.ndarray, np.ndarray]:
    """Return the two classes, sorted, and a mask of the bags in the :func:`positive_class`."""
    labels = check_classes(y, n_bags)
    classes = np.unique(labels)
    if len(classes) > 2:
        raise ValueError(
            f"The labels have {len(classes)} classes, not two. Wrap the model in OneVsRestClassifier."
        )
    return classes, labels == positive_class(classes, pos_label)


class BagClassifier(ClassifierMixin, BaseEstimator):
    """The label handling that both methods share. Subclasses think in positive and negative only."""

    pos_label: Any

    def _fit_labels(self, y: ArrayLike, n_bags: int) -> np.ndarray:
        self.classes_, positive = check_labels(y, n_bags, self.pos_label)
        self.pos_label_ = np.asarray(y).ravel()[positive.argmax()]
        return positive

    def _positive_margin(self, X: Any) -> np.ndarray:
        raise NotImplementedError

    @property
    def _positive_is_second(self) -> bool:
        return bool(self.classes_[1] == self.pos_label_)

    def decision_function(self, X: Any) -> np.ndarray:
        """One score for each bag, above zero for ``classes_[1]`` as everywhere in scikit-learn."""
        margin = self._positive_margin(X)
        return margin if self._positive_is_second else -margin

    def predict(self, X: Any) -> np.ndarray:
        """One label for each bag. A score of exactly zero gives the negative class."""
        positive = self._positive_margin(X) > 0
        return self.classes_[(positive == self._positive_is_second).astype(int)]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags


class BagScaler(TransformerMixin, BaseEstimator):
    """Standardise each feature over all training instances. Bags go in and bags come out."""

    def fit(self, X: Any, y: ArrayLike | None = None) -> Self:
        """Learn each feature's mean and standard deviation. A constant feature is only centred."""
        scaler = StandardScaler().fit(np.vstack(validate_bags(self, X, reset=True)))
        self.mean_, self.scale_ = scaler.mean_, scaler.scale_
        return self

    def transform(self, X: Any) -> Bags:
        """Return standardised copies of the bags."""
        return [(bag - self.mean_) / self.scale_ for bag in validate_bags(self, X, reset=False)]
