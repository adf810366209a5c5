"""One model for a dense concept and for a rare one, with nothing to set. It is ours, and in neither paper."""

from typing import Self, TypeAlias
from warnings import warn

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import softmax
from sklearn.base import ClassifierMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.multiclass import check_classification_targets

from milpaper.bags.arrays import Bags, BagsLike
from milpaper.bags.base import GroupAware, all_or_nothing
from milpaper.bags.checks import check_training, validate_bags
from milpaper.bags.groups import check_groups, groups_of, with_copies
from milpaper.bags.labels import Label, check_class_sizes, check_classes
from milpaper.bags.options import Seed
from milpaper.bags.threads import in_threads
from milpaper.multiview.experts import Experts, stack_rows
from milpaper.multiview.heat_map import HeatMap
from milpaper.multiview.prototypes import Limit
from milpaper.multiview.stacking import ChanceWarning, Stacking, against_chance

ClassWeight: TypeAlias = str | dict[Label, float] | None


class MultiViewClassifier(ClassifierMixin, GroupAware):
    """Experts on whole bags and on single instances, weighed by how well each labels held-out training bags.

    Two experts are ridge regressions: on meanmin, to and from other bags, and on the bag's mean. Three more
    look for a witness: by its novelty, by its nearness to a few exemplars, and along a learnt direction.
    Stacking combines them. All but the mean see three views: standardised, as given, and at unit length.

    Bags may be dense or sparse. There may be two classes or more, with any labels, and the concept may lie
    in any of them. A large bag is screened: meanmin sees 192 of its instances, or up to 1,700 with few
    features, and the other experts score them all.

    A fitted model holds training instances as they are, as its prototypes: by default up to 5,400, or 480 for
    each class if that is more. With at most 300 bags and 5,400 instances, that is the whole training set. It
    also holds up to 320 means of two or more instances.

    Parameters
    ----------
    class_weight : "balanced", dict or None
        A factor on the odds of each class. With "balanced", the probabilities are those for equally common
        classes, so `predict` finds a rare class, at the price of false alarms. With two classes, the
        ranking of the bags stays the same.
    max_prototypes : "auto", int or None
        Compare each bag with at most this many training bags, which come evenly from the classes.
    max_instances : "auto", int or None
        Screen each prototype down to this many instances, and no bag to fewer. With "auto" for both limits,
        the time is linear in the data.
    random_state : int, RandomState or None
        The seed of both samples.
    verbose : bool
        Show the progress of `fit`.

    Attributes
    ----------
    classes_ : array
        The labels, sorted.
    weights_ : DataFrame
        For each expert, view and class, the log-odds for one standard deviation of its score.
    held_out_auc_ : float
        The AUC × 100 of the training bags, each scored by experts and weights that did not see it. With more
        than two classes, it is the mean over the classes.
    held_out_interval_ : (float, float) or None
        A 95% interval for it. There is none if a class has fewer than 5 independent bags or groups.
    at_chance_ : bool
        Whether chance can explain that AUC, as it can even 100 on a few bags. If so, `fit` warns.
    prototype_indices_ : array
        The training bag behind each prototype.

    Examples
    --------
    >>> bags = [[[0, 1], [9, 8]], [[1, 1], [8, 9]], [[1, 0], [9, 9]], [[0, 1]], [[1, 1]], [[1, 0]]]
    >>> model = MultiViewClassifier().fit(bags, ["ill", "ill", "ill", "well", "well", "well"])
    >>> model.predict([[[1, 1], [8, 8]], [[0, 1], [1, 0]]]).tolist()
    ['ill', 'well']
    """

    def __init__(
        self,
        *,
        class_weight: ClassWeight = None,
        max_prototypes: Limit = "auto",
        max_instances: Limit = "auto",
        random_state: Seed = 0,
        verbose: bool = False,
    ) -> None:
        self.class_weight = class_weight
        self.max_prototypes = max_prototypes
        self.max_instances = max_instances
        self.random_state = random_state
        self.verbose = verbose

    @all_or_nothing
    def fit(self, X: BagsLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Learn from a list of bags, and a label for each. A group, or a bag's copies, is held out whole."""
        check_training(X, y, groups)
        bags = self._validate(X, reset=True)
        labels = check_classes(y, len(bags))
        check_classification_targets(labels.tolist())
        self.classes_, classes = np.unique(labels, return_inverse=True)
        if len(self.classes_) > 2:
            check_class_sizes(labels)
        odds = compute_class_weight(self.class_weight, classes=self.classes_, y=labels)
        if not (odds > 0).all():
            raise ValueError(f"Each class_weight must be positive; got {self.class_weight!r}.")
        groups = with_copies(bags, classes, groups_of(X, groups))
        numbers = np.arange(len(bags)) if groups is None else check_groups(groups, len(bags), labels)

        self.experts_, self.stacking_ = Experts(), Stacking()
        limits, rng = (self.max_prototypes, self.max_instances), check_random_state(self.random_state)
        features, folds = self.experts_.fit_score(bags, classes, numbers, limits, rng, self.verbose)
        self.prototype_indices_ = self.experts_.prototype_indices
        held_out = self.stacking_.fit_score(features, folds)
        self.stacking_.offsets += np.log(odds)
        self.heat_map_ = HeatMap(self.experts_, self.stacking_, classes)
        names = pd.MultiIndex.from_tuples(features, names=["expert", "view"])
        self.weights_ = pd.DataFrame(self.stacking_.weights, names, self.classes_)
        self.held_out_auc_, self.held_out_interval_, self.at_chance_ = against_chance(held_out, folds)
        if self.at_chance_:
            warn(
                f"The held-out AUC of the training bags is {self.held_out_auc_:.0f}, which chance can "
                "explain. Do not rely on this model's labels or instance scores.",
                ChanceWarning,
                stacklevel=3,
            )
        return self

    def decision_function(self, X: BagsLike) -> np.ndarray:
        """The log-odds of ``classes_[1]`` for each bag, or a column for each of three or more classes."""
        bags = self._validate(X, reset=False)
        return _margins(self.stacking_.score_bags(stack_rows(in_threads(self.experts_.score_bag, bags))))

    def predict_proba(self, X: BagsLike) -> np.ndarray:
        """The probability of each class, with a row for each bag."""
        return probabilities(self.decision_function(X))

    def predict(self, X: BagsLike) -> np.ndarray:
        """The likeliest label of each bag."""
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]

    def score_instances(self, X: BagsLike) -> list[np.ndarray]:
        """For each bag, the evidence of each instance, in the form of :meth:`decision_function`.

        Use it to rank the instances of a bag. It is not calibrated, and zero is no threshold.
        No bag is screened here, so large bags take longer than in :meth:`decision_function`.
        """
        return in_threads(lambda bag: _margins(self.heat_map_(bag)), self._validate(X, reset=False))

    def _validate(self, X: BagsLike, *, reset: bool) -> Bags:
        return validate_bags(self, X, reset=reset, accept_sparse=True, keep_float32=True)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


def probabilities(logits: np.ndarray) -> np.ndarray:
    """From the scores of `decision_function` to a column for each class."""
    return softmax(np.outer(logits, [0, 1]) if logits.ndim == 1 else logits, axis=1)


def _margins(logits: np.ndarray) -> np.ndarray:
    """One column for two classes. Rounding lets equal bags tie, in whatever order their instances come."""
    return (logits[:, 1] - logits[:, 0] if logits.shape[1] == 2 else logits).round(9)
