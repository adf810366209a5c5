"""Folds, scores and intervals: the one road for the commands and the experiments."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from numpy.typing import ArrayLike
from scipy import stats
from sklearn.model_selection import RepeatedStratifiedKFold
from tqdm import tqdm

SEED = 0  # fixed before the first run, and the only seed tried
N_FOLDS = 10

Fold = tuple[np.ndarray, np.ndarray]
Rows = list[dict[str, object]]
T = TypeVar("T")


def make_folds(classes: np.ndarray, repeats: int) -> list[Fold]:
    """`repeats` × 10 stratified folds. Fewer repeats give the first of the same folds.

    For Corel and SIVAL, `classes` is the full class label, so that their problems share their folds.
    """
    splitter = RepeatedStratifiedKFold(n_splits=N_FOLDS, n_repeats=repeats, random_state=SEED)
    return list(splitter.split(classes, classes))


def take(bags: Sequence[T], indices: Iterable[int]) -> list[T]:
    """The bags at some positions."""
    return [bags[i] for i in indices]


def auc(positive: np.ndarray, scores: np.ndarray) -> float:
    """100 × the area under the ROC curve, from ranks: roc_auc_score is too slow for every fold of Table 1."""
    n_positive = np.count_nonzero(positive)
    n_negative = len(positive) - n_positive
    rank_sum = stats.rankdata(scores)[positive == 1].sum()
    wins = rank_sum - n_positive * (n_positive + 1) / 2
    return float(100 * wins / (n_positive * n_negative))


def mean_and_se(folds: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    """The mean AUC of each group, and its standard error over the folds."""
    return folds.groupby(by, sort=False)["auc"].agg(auc="mean", se="sem").reset_index()


def mean_interval(values: ArrayLike, confidence: float = 0.95) -> tuple[float, float]:
    """Student's t interval for the mean of independent values, such as one from each draw of the data.

    Folds share their training bags, so an interval over folds is too narrow.

    Examples
    --------
    >>> low, high = mean_interval([1, 2, 3, 4])
    >>> round(low, 2), round(high, 2)
    (0.45, 4.55)
    """
    sample = np.asarray(values, dtype=float)
    if sample.ndim != 1 or len(sample) < 2 or not np.isfinite(sample).all():
        raise ValueError("An interval needs a flat list of at least 2 finite values.")
    if not 0 < confidence < 1:
        raise ValueError(f"confidence must be strictly between 0 and 1; got {confidence!r}.")
    margin = stats.t.ppf((1 + confidence) / 2, df=len(sample) - 1) * stats.sem(sample)
    return float(sample.mean() - margin), float(sample.mean() + margin)


@dataclass
class Workers:
    """Runs tasks through joblib, on whichever backend is active. Results keep the order of the tasks."""

    jobs: int = 1
    progress: bool = False

    def map(self, task: Callable[..., T], arguments: Iterable[tuple], label: str) -> list[T]:
        """Call `task` with each tuple of arguments."""
        calls = [delayed(task)(*each) for each in arguments]
        shown = tqdm(calls, desc=label, disable=not self.progress, leave=False)
        return Parallel(self.jobs, batch_size=1)(shown)

    def table(self, task: Callable[..., Rows], arguments: Iterable[tuple], label: str) -> pd.DataFrame:
        """`map`, for a task that returns rows."""
        return pd.DataFrame([row for rows in self.map(task, arguments, label) for row in rows])


SERIAL = Workers()
