"""The model file of `milpaper fit`, and atomic writing of files."""

import platform
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from importlib.metadata import version
from os import PathLike
from pathlib import Path
from shutil import copymode
from typing import Any, Self
from uuid import uuid4
from warnings import warn

import joblib
import numpy as np
from sklearn.pipeline import Pipeline

from milpaper.bags import Dataset
from milpaper.bags.arrays import Bags, BagsLike, thinned
from milpaper.bags.checks import as_arrays
from milpaper.bags.labels import Label
from milpaper.methods import fit_model, score_instances
from milpaper.multiview import ChanceWarning
from milpaper.multiview.classifier import MultiViewClassifier, probabilities

FORMAT = 2
FAR = 3  # a new bag may lie this many times as far from the centre as the farthest training bag


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a temporary path, which replaces `path` only if the block succeeds. Links and modes stay."""
    target = path.resolve()
    temporary = target.with_name(f".{uuid4().hex}{path.suffix}")
    try:
        if target.exists():  # before anything private is written
            temporary.touch()
            copymode(target, temporary)
        yield temporary
        temporary.replace(target)
    finally:
        temporary.unlink(missing_ok=True)


def _versions() -> dict[str, str]:
    packages = ["milpaper", "scikit-learn", "numpy", "scipy", "pandas"]
    return {"python": platform.python_version()} | {name: version(name) for name in packages}


@dataclass
class SavedModel:
    """A model trained by `milpaper fit`. It takes bags, such as those of :func:`read_bags`.

    Attributes
    ----------
    model : Pipeline
        The fitted estimator, which knows the classes by their positions in `classes`.
    method : str
        Its name on the command line.
    classes : list
        The names of the classes. Of two, the second is positive.
    feature_names : list of str
        The features, in the order of training.
    reading : dict
        How the training file was laid out, so that `milpaper predict` reads new files alike.
    versions : dict
        The versions of the libraries that fitted it.
    extent : tuple or None
        For each feature, its centre in training, and how far from that a new bag may lie.
    """

    model: Pipeline
    method: str
    classes: list[Label]
    feature_names: list[str]
    reading: dict[str, Any] = field(default_factory=dict)
    versions: dict[str, str] = field(default_factory=_versions)
    extent: tuple[np.ndarray, np.ndarray] | None = None

    def fit(self, data: Dataset) -> Self:
        """Train on bags whose labels are positions in `classes`, and note where their features lie."""
        fit_model(self.model, data.bags, data.y, data.groups)
        if isinstance(data.bags[0], np.ndarray):
            samples = [thinned(bag, 200) for bag in data.bags]
            centre = np.median([np.median(each, axis=0) for each in samples], axis=0).astype(float)
            spans = np.max([np.abs(each - centre).mean(axis=0) for each in samples], axis=0)
            self.extent = centre, np.where(spans > 0, FAR * spans, np.inf)  # a constant is not used
        return self

    def decision_function(self, X: BagsLike, *, ids: Sequence[str] | None = None) -> np.ndarray:
        """A score for each bag, above zero for the positive class, or a column for each of `classes`.

        Bags that lie far outside the training data are an error, which names one by its position or `ids`.
        """
        if self.extent:
            bags = as_arrays(X, len(self.feature_names), self.feature_names * self.is_named, ids, True)
            self._check_near(bags, *self.extent, ids or range(len(bags)))
        if getattr(self.model[-1], "at_chance_", False):
            warn("Chance can explain this model's held-out AUC. Do not rely on it.", ChanceWarning, 2)
        return self.model.decision_function(X)

    def _check_near(self, bags: Bags, centre: np.ndarray, limits: np.ndarray, ids: Sequence) -> None:
        """Raise if a bag is an outlier in many features, or if most bags are outliers in one feature."""
        far = np.array([np.median(np.abs(thinned(bag, 200) - centre), axis=0) > limits for bag in bags])
        far &= (far.mean(axis=1) > 1 / 4)[:, None] | (far.sum(axis=0) > max(2, len(bags) / 2))
        for bag, feature in np.argwhere(far)[:1]:
            raise ValueError(
                f"{far.any(axis=1).sum()} of {len(bags)} bags lie far outside the training data (bag "
                f"{ids[bag]!r} in {self.feature_names[feature]!r}), so their scores would be meaningless. "
                "Use the training data's units and encoder, leave them out, or train on similar bags."
            )

    def predict(self, X: BagsLike) -> np.ndarray:
        """The name of each bag's class."""
        return self.labels_of(self.decision_function(X))

    def predict_proba(self, X: BagsLike) -> np.ndarray:
        """A column for each of `classes`. Only the method "multiview" has probabilities."""
        return self.probabilities_of(self.decision_function(X))

    def score_instances(self, X: BagsLike) -> list[np.ndarray]:
        """For each bag, the evidence of each instance, from this same model."""
        return score_instances(self.model, X)

    @property
    def is_named(self) -> bool:
        """Whether the features have names of their own, and are not just numbered."""
        return self.feature_names != [f"x{i}" for i in range(len(self.feature_names))]

    @property
    def is_calibrated(self) -> bool:
        """Whether the scores are log-odds, and so give probabilities."""
        return isinstance(self.model[-1], MultiViewClassifier)

    def labels_of(self, scores: np.ndarray) -> np.ndarray:
        positions = (scores > 0).astype(int) if scores.ndim == 1 else scores.argmax(axis=1)
        return np.array(self.classes, dtype=object)[positions]

    def probabilities_of(self, scores: np.ndarray) -> np.ndarray:
        if not self.is_calibrated:
            raise ValueError(f"The method {self.method!r} gives no probabilities.")
        return probabilities(scores)

    def save(self, path: str | PathLike) -> None:
        """Write the model file atomically."""
        with atomic(Path(path)) as temporary:
            joblib.dump({"format": FORMAT, **vars(self)}, temporary)


def load_model(path: str | PathLike) -> SavedModel:
    """Open a file of `milpaper fit`. That runs code from the file, so it must come from someone you trust."""
    with Path(path).expanduser().open("rb") as file:
        try:
            content = joblib.load(file)
        except Exception as error:  # unpickling other bytes can raise anything
            cause = "it is another kind of file, damaged, or from a newer milpaper"
            raise ValueError(f"{path} cannot be opened as a model: {cause} ({error!r:.100}).") from error
    if not isinstance(content, dict) or not isinstance(content.get("format"), int):
        raise ValueError(f"{path} is not a model file of `milpaper fit`.")
    if (found := content.pop("format")) > FORMAT:
        raise ValueError(
            f"{path} has the newer format {found}, and this milpaper reads {FORMAT}. Upgrade it."
        )
    if positions := content.get("reading", {}).pop("positions", None):  # how format 1 stored the width
        content["reading"]["width"] = positions[0] + (positions[0] != positions[1])
    try:
        return SavedModel(**content)
    except TypeError as error:
        raise ValueError(f"{path} is not a model file of `milpaper fit`.") from error
