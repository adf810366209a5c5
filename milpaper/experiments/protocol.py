"""What all experiments share: the seed, the folds, and parallel work."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scipy.stats import rankdata
from sklearn.model_selection import RepeatedStratifiedKFold
from tqdm import tqdm

SEED = 0  # fixed before the first run, and the only seed tried
N_FOLDS = 10

Fold = tuple[np.ndarray, np.ndarray]
Rows = list[dict[str, Any]]


def make_folds(classes: np.ndarray, repeats: int) -> list[Fold]:
    """`repeats` × 10 stratified folds. Fewer repeats give the first of the same folds.

    For Corel and SIVAL, `classes` is the full class label, so that their problems share their folds.
    """
    splitter = RepeatedStratifiedKFold(n_splits=N_FOLDS, n_repeats=repeats, random_state=SEED)
    return list(splitter.split(classes, classes))


def take(bags: Sequence, indices: Iterable[int]) -> list:
    """The bags at some positions."""
    return [bags[i] for i in indices]


def auc(positive: np.ndarray, scores: np.ndarray) -> float:
    """100 × the area under the ROC curve, from ranks: roc_auc_score is too slow for every fold of Table 1."""
    n_positive, n_negative = np.count_nonzero(positive), np.count_nonzero(positive == 0)
    wins = rankdata(scores)[positive == 1].sum() - n_positive * (n_positive + 1) / 2
    return float(100 * wins / (n_positive * n_negative))


def mean_and_se(folds: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    """The mean AUC of each group, and its standard error over the folds."""
    return folds.groupby(by, sort=False)["auc"].agg(auc="mean", se="sem").reset_index()


@dataclass
class Workers:
    """Runs tasks through joblib, on whichever backend is active. Results keep the order of the tasks."""

    jobs: int = 1
    progress: bool = False

    def map(self, task: Callable, arguments: Iterable[tuple], label: str) -> list:
        """Call `task` with each tuple of arguments."""
        calls = [delayed(task)(*each) for each in arguments]
        shown = tqdm(calls, desc=label, disable=not self.progress, leave=False)
        return Parallel(self.jobs, batch_size=1)(shown)

    def table(self, task: Callable[..., Rows], arguments: Iterable[tuple], label: str) -> pd.DataFrame:
        """`map`, for a task that returns rows."""
        return pd.DataFrame([row for rows in self.map(task, arguments, label) for row in rows])


SERIAL = Workers()
