"""Cosine on sparse bags, beside scikit-learn's time for the same distances. It reads Linux's /proc."""

from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.sparse import random_array
from sklearn.metrics import pairwise_distances

from benchmarks.growth import megabytes
from benchmarks.ratios import timed
from milpaper import bag_dissimilarities

N_INSTANCES = 3000
N_FEATURES = 66_000
BAG_SIZE = 10
WORDS = 100  # the mean number of features in an instance that are not zero
TURNS = 8


def measure_here() -> dict[str, str | float]:
    rng = np.random.default_rng(0)
    instances = random_array((N_INSTANCES, N_FEATURES), density=WORDS / N_FEATURES, format="csr", rng=rng)
    bags = [instances[start : start + BAG_SIZE] for start in range(0, N_INSTANCES, BAG_SIZE)]

    Path("/proc/self/clear_refs").write_text("5")  # restarts the record of peak memory
    bag_dissimilarities(bags, metric="cosine")
    peak = megabytes("VmHWM")

    # The two take turns, so that a slow spell of the machine falls on both.
    ours = []
    theirs = []
    for _ in range(TURNS):
        ours.append(timed(lambda: bag_dissimilarities(bags, metric="cosine"))[0])
        theirs.append(timed(lambda: pairwise_distances(instances, metric="cosine"))[0])
    return {
        "work": "meanmin, sparse cosine",
        "baseline": "pairwise_distances",
        "seconds": min(ours),
        "baseline_seconds": min(theirs),
        "target": 1 / 2,
        "megabytes": peak,
        "megabytes_limit": 500,
    }


def measure() -> pd.DataFrame:
    """A row as in `ratios`. `megabytes` is the peak of a whole new process, with its imports and input."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pd.DataFrame([pool.submit(measure_here).result()])
