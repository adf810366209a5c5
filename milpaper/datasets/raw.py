"""Turning the raw benchmark files into bags. data/README.md describes the files and our repairs.

A collection holds the bags of one or more problems. Its `y` numbers the classes from 1, and a
two-class collection has 0 for its negative bags.
"""

from pathlib import Path

import numpy as np
from scipy.io import loadmat
from scipy.sparse import csr_array

from milpaper.bags import Dataset
from milpaper.bags.arrays import Bag, Bags, split_instances

PACKAGE = Path(__file__).parents[1]
#: A wheel has this folder inside the package, and a clone has it beside the package.
DATA = PACKAGE / "data" if (PACKAGE / "data").is_dir() else PACKAGE.parent / "data"
# Rows, counted from 0 after sorting by class, at which SIVAL's bag ids are wrong.
SIVAL_FALSE_STARTS = [2572, 3527, 9076, 11248, 14154, 33437, 33439, 39841]
SIVAL_MISSED_STARTS = [2571, 3513, 9077, 30086, 39840]
# The two photographs that our copy lacks, as places among the 25 × 60. The second's scene is inferred.
SIVAL_MISSING = [0, 21 * 60 + 36]


def read_bundled(name: str) -> Dataset:
    """A file of data/bundled: all instances, the row at which each bag starts, and each bag's class.

    Sparse instances are stored as the three arrays of a CSR matrix.
    """
    with np.load(DATA / "bundled" / f"{name}.npz") as arrays:
        if "features" in arrays:
            features = arrays["features"].astype(float)
        else:
            features = csr_array((arrays["data"], arrays["indices"], arrays["indptr"]))
        return Dataset(_split_at(features, arrays["starts"]), arrays["classes"])


def read_transposed(folder: Path) -> Dataset:
    """Fox, Tiger, Mutagenesis and Newsgroups: a column for each instance, and files of ids and labels."""
    features = np.loadtxt(folder / "data.csv").T.copy()
    starts = _starts(np.loadtxt(folder / "bagids.csv"))
    labels = np.maximum.reduceat(np.loadtxt(folder / "labels.csv"), starts)
    return Dataset(_split_at(features, starts), (labels > 0).astype(int))


def read_sival(folder: Path) -> Dataset:
    """Eight MATLAB tables, whose rows hold a bag id, the features and a class.

    The groups are inferred: each object comes in ten runs of six bags, which are the same ten scenes.
    """
    rows = np.vstack([loadmat(folder / f"SIVAL{part}.mat")["data"] for part in range(1, 9)])
    rows = rows[np.argsort(rows[:, -1], kind="stable")]
    starts = np.union1d(_starts(rows[:, 0]), _starts(rows[:, -1]))
    starts = np.union1d(np.setdiff1d(starts, SIVAL_FALSE_STARTS), SIVAL_MISSED_STARTS)
    starts = starts[1:]  # only four rows of the first bag survive in these files
    features = rows[:, 1:-1].copy()
    classes = rows[starts, -1].astype(int)
    scenes = np.delete(np.arange(25 * 60) % 60 // 6, SIVAL_MISSING)
    return Dataset(_split_at(features[starts[0] :], starts - starts[0]), classes, groups=scenes)


def read_birds(folder: Path) -> Dataset:
    """A recording may hold several species, so the classes are in `instance_y`, and `y` is None."""
    rows = np.loadtxt(folder / "hja_birdsong_features.txt", delimiter=",", skiprows=1)
    species = np.loadtxt(folder / "hja_birdsong_instance_labels.txt", int, delimiter=",", skiprows=1)[:, 1]
    labelled = species != -1
    rows = rows[labelled]
    species = species[labelled]
    starts = _starts(rows[:, 0])
    return Dataset(_split_at(rows[:, 1:].copy(), starts), instance_y=_split_at(species, starts))


def read_hockey(path: Path) -> Dataset:
    """A row for each post: its bag's id and label, its own id and label, and its features."""
    rows = np.loadtxt(path, comments="%")
    starts = _starts(rows[:, 0])
    instance_y = _split_at(rows[:, 3].astype(int), starts)
    return Dataset(_split_at(rows[:, 4:].copy(), starts), rows[starts, 1].astype(int), instance_y=instance_y)


def read_trec(path: Path) -> Dataset:
    """A MATLAB file with a sparse row for each instance, and each instance's bag id and label."""
    arrays = loadmat(path)
    starts = _starts(arrays["bag_ids"].ravel())
    labels = np.maximum.reduceat(arrays["labels"].toarray().ravel(), starts)
    return Dataset(_split_at(csr_array(arrays["features"]), starts), (labels > 0).astype(int))


def _split_at(instances: Bag, starts: np.ndarray) -> Bags:
    return split_instances(instances, np.diff(starts, append=instances.shape[0]))


def _starts(ids: np.ndarray) -> np.ndarray:
    return np.flatnonzero(np.diff(ids, prepend=np.nan))
