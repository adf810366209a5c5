"""Running tasks in parallel."""

import re
import warnings
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TypeVar

import pandas as pd
from joblib import Parallel, delayed
from tqdm import tqdm

from milpaper.multiview import ChanceWarning

Rows = list[dict[str, object]]
T = TypeVar("T")


@dataclass
class Workers:
    """Runs tasks through joblib, on whichever backend is active. Results keep the order of the tasks."""

    jobs: int = 1
    progress: bool = False

    def map(self, task: Callable[..., T], arguments: Iterable[tuple], label: str) -> list[T]:
        """Call `task` with each tuple of arguments. A warning that several tasks give is given once."""
        calls = [delayed(_with_warnings)(task, each) for each in arguments]
        shown = tqdm(calls, desc=label, disable=not self.progress, leave=False)
        done = Parallel(self.jobs, batch_size=1)(shown)
        # The same warning may have different numbers in each fold.
        distinct = {re.sub(r"[\d.]", "", str(each)): each for _, given in done for each in given}
        for message in distinct.values():
            warnings.warn(message, stacklevel=2)
        return [result for result, _ in done]

    def table(self, task: Callable[..., Rows], arguments: Iterable[tuple], label: str) -> pd.DataFrame:
        """`map`, for a task that returns rows."""
        return pd.DataFrame([row for rows in self.map(task, arguments, label) for row in rows])


def _with_warnings(task: Callable[..., T], arguments: tuple) -> tuple[T, list[Warning | str]]:
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("ignore", ChanceWarning)  # the evaluation reports the AUC itself
        return task(*arguments), [each.message for each in caught]


SERIAL = Workers()
