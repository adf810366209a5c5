"""Checking the labels of bags. The positive class is never guessed."""

from collections.abc import Hashable

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import column_or_1d

from milpaper.bags.options import option

Label = Hashable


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


def check_class_sizes(labels: ArrayLike) -> None:
    """A class with one bag cannot be both learnt and tested, and is often a typing error."""
    classes, counts = np.unique(np.asarray(labels), return_counts=True)
    if counts.min() < 2:
        raise ValueError(
            f"Each class needs at least 2 bags, but {classes.tolist()[counts.argmin()]!r} has 1. "
            "Correct its label, or drop it."
        )


def positive_class(labels: ArrayLike, pos_label: Label = None) -> Label:
    """The positive label. It is never guessed: only 0/1, -1/1 and booleans need no `pos_label`.

    With those, one class may be absent. A given `pos_label` must occur among the labels, which may have any
    number of classes.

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
            raise ValueError(
                f"The labels are {_listed(classes)}. Set {option('pos_label')} to the positive one."
            )
        pos_label = 1
    elif pos_label not in classes:
        raise ValueError(f"{option('pos_label')} is {pos_label!r}, but the labels are {_listed(classes)}.")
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
        regression = (
            "For regression, use DissimilaritySpace(direction='both'), then any regressor, "
            "as on the book's page Recipes."
        )
        if any(isinstance(label, float) and not label.is_integer() for label in classes.tolist()):
            raise ValueError(f"The labels are continuous, not two classes. {regression}")
        raise ValueError(
            f"The labels have {len(classes)} classes, not two. Wrap the model in OneVsRestClassifier. "
            + regression
        )
    return classes, labels == positive_class(classes, pos_label)
