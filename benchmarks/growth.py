"""Time and working memory, from the usual size to ten times that. It reads Linux's /proc."""

from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.ratios import timed
from milpaper import DissimilaritySpace, bag_dissimilarities, load_dataset

CASES = ["two bags of 4,000 instances", "SIVAL against 500 prototypes"]
FACTORS = [1, 2, 5, 10]


def megabytes(field: str) -> float:
    lines = Path("/proc/self/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(field)) * 1024 / 1e6


def measure_case(case: str, factor: int) -> dict[str, str | float]:
    rng = np.random.default_rng(0)
    work: Callable[..., np.ndarray]
    if case == CASES[0]:
        bags = list(rng.normal(size=(2, 4000 * factor, 30)))
        work = bag_dissimilarities
    else:
        # Equal bags are computed once, so the copies get noise.
        sival = load_dataset("sival/apple").bags
        spread = np.vstack(sival).std(axis=0)
        bags = [bag + rng.normal(0, spread / 10, bag.shape) for bag in sival * factor]
        work = DissimilaritySpace(direction="both", max_prototypes=500).fit_transform
    Path("/proc/self/clear_refs").write_text("5")  # restarts the record of peak memory
    before = megabytes("VmRSS")
    seconds, _ = timed(work, bags)
    return {"case": case, "factor": factor, "seconds": seconds, "megabytes": megabytes("VmHWM") - before}


def measure() -> pd.DataFrame:
    """Each case runs in a new process, so that none reuses the memory of another."""
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        return pd.DataFrame([pool.submit(measure_case, case, n).result() for case in CASES for n in FACTORS])
