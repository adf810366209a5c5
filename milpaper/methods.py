"""The methods that the commands offer: how to make one by its name, and how to fit it."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags

from milpaper.bags import BagScaler
from milpaper.bags.arrays import BagsLike, split_instances
from milpaper.bags.groups import fit_model as fit_model
from milpaper.bags.options import check_option, option
from milpaper.dissimilarity.classifier import DissimilarityClassifier
from milpaper.mixture import MixtureClassifier
from milpaper.multiview import MultiViewClassifier
from milpaper.rivals import (
    ALPSVM,
    MILES,
    SVRSVM,
    CitationKNN,
    MIKernelSVM,
    RelabelSVM,
    WitnessSVM,
    make_summary_classifier,
)


@dataclass(frozen=True)
class Method:
    """`make` returns a new classifier of bags. With `scales`, that scales the features itself.

    `balances` says that it always balances the classes, and `linear` that its time is linear in the data.
    """

    make: Callable[[], BaseEstimator]
    scales: bool = False
    needs_dense: bool = False
    balances: bool = False
    linear: bool = False


METHODS = {
    "to": Method(lambda: DissimilarityClassifier(direction="to")),
    "from": Method(lambda: DissimilarityClassifier(direction="from")),
    "cd": Method(lambda: DissimilarityClassifier(direction="cd")),
    "avg": Method(lambda: DissimilarityClassifier(direction="avg")),
    "mixture": Method(lambda: MixtureClassifier(random_state=0), needs_dense=True),
    "mixture-mean": Method(lambda: MixtureClassifier(combine="mean", random_state=0), needs_dense=True),
    "multiview": Method(MultiViewClassifier, scales=True, linear=True),
    "mean": Method(lambda: make_summary_classifier("mean"), scales=True, linear=True),
    "minmax": Method(lambda: make_summary_classifier("minmax"), scales=True, linear=True),
    "citation-knn": Method(CitationKNN, scales=True),
    "mi-kernel": Method(MIKernelSVM, scales=True, balances=True),
    "miles": Method(MILES, scales=True, balances=True),
    # The authors' names, mi-SVM and MI-SVM, differ only in case.
    "mi-svm": Method(RelabelSVM, scales=True),
    "witness-svm": Method(WitnessSVM, scales=True, balances=True),
    "alp-svm": Method(ALPSVM, scales=True, balances=True),
    "svr-svm": Method(SVRSVM, scales=True),
}
#: What `milpaper evaluate` compares unless it is told otherwise.
DEFAULT_METHODS = ["to", "from", "cd", "avg", "mixture", "mean", "multiview"]


def make_model(
    method: str,
    scale: bool = False,
    max_prototypes: int | None = None,
    *,
    class_weight: str | None = None,
    n_classes: int = 2,
    verbose: bool = False,
) -> Pipeline:
    """One of `METHODS`, for labels that number the classes from 0. Of two, 1 is positive.

    `scale` standardises the features for a method that does not do so itself. `max_prototypes` is set on
    every step that has it. With more than two classes, a binary method is fitted one-vs-rest.
    """
    check_option("method", method, METHODS)
    chosen = METHODS[method]
    if class_weight and not can_balance(method):
        able = ", ".join(filter(can_balance, METHODS))
        raise ValueError(f"The method {method!r} cannot take {option('class_weight')}. These can: {able}.")
    classifier = chosen.make()
    settings = {"max_prototypes": max_prototypes, "class_weight": class_weight}
    if isinstance(classifier, MultiViewClassifier):
        classifier.set_params(verbose=verbose)
    for name in classifier.get_params():
        if value := settings.get(name.rpartition("__")[2]):
            classifier.set_params(**{name: value})
    if n_classes > 2 and not get_tags(classifier).classifier_tags.multi_class:
        classifier = OneVsRestClassifier(classifier)
    return Pipeline(
        [("scale", BagScaler() if scale and not chosen.scales else "passthrough"), ("model", classifier)]
    )


def can_balance(method: str) -> bool:
    """Whether a method can balance the classes."""
    return METHODS[method].balances or has_parameter(method, "class_weight")


def has_parameter(method: str, parameter: str) -> bool:
    """Whether some step of a method has this parameter."""
    return any(name.endswith(parameter) for name in METHODS[method].make().get_params())


def can_score_instances(model: BaseEstimator) -> bool:
    """Whether no step measures from the prototypes, or summarises a bag by more than its mean."""
    return not any(
        getattr(step, "direction", None) in ("from", "avg") or getattr(step, "summary", "mean") != "mean"
        for step in [model, *model.get_params().values()]
    )


def check_scores_instances(model: BaseEstimator) -> None:
    if not can_score_instances(model):
        raise ValueError(
            "This method cannot score instances: a single instance is unlike any bag that it was trained "
            "on, so a witness can rank last. Use the method 'multiview' or 'mixture'."
        )


def score_instances(model: BaseEstimator, bags: BagsLike) -> list[np.ndarray]:
    """Each instance's evidence from a fitted model of `make_model`, with the columns of its bag scores.

    The mixture gives the probability of the concept. A method without scores of its own for instances
    scores each as a bag of one, unless that would mislead.
    """
    check_scores_instances(model)
    if isinstance(model, Pipeline) and "model" in model.named_steps:
        return score_instances(model[-1], model[:-1].transform(bags))
    if isinstance(model, OneVsRestClassifier):
        by_class = [score_instances(each, bags) for each in model.estimators_]
        return [np.column_stack(columns) for columns in zip(*by_class)]
    if isinstance(model, MixtureClassifier):
        return model.predict_concept_proba(bags)
    if hasattr(model, "score_instances"):
        return model.score_instances(bags)
    return [model.decision_function(split_instances(bag, [1] * np.shape(bag)[0])) for bag in bags]
