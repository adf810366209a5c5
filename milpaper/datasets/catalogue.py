"""The benchmark datasets, by name."""

from collections.abc import Iterable
from dataclasses import replace
from difflib import get_close_matches

import numpy as np
import pandas as pd

from milpaper.bags import Dataset
from milpaper.bags.options import check_option
from milpaper.datasets.download import locate, unusable_files
from milpaper.datasets.rare import SIMULATED
from milpaper.datasets.raw import read_bundled
from milpaper.datasets.sources import SOURCES

#: The problems of each collection. They share its bags, and differ in the positive class.
COLLECTIONS = {
    collection: [f"{collection}/{name}" for name in source.classes.split()] or [collection]
    for collection, source in SOURCES.items()
}
DATASETS = [name for names in COLLECTIONS.values() for name in names]
BIRDS = COLLECTIONS["birds"]
HOCKEY = "newsgroups/hockey"
#: The 53 datasets of the first paper's Table 1, in its order.
BENCHMARKS = [
    "musk1",
    "musk2",
    "fox",
    "tiger",
    "elephant",
    "protein",
    "mutagenesis-easy",
    "mutagenesis-hard",
    *COLLECTIONS["corel"],
    *COLLECTIONS["sival"],
]
#: The five of the second paper, on which most MIL papers report.
CLASSICS = ["musk1", "musk2", "elephant", "tiger", "fox"]


def _three_at_most(names: list[str]) -> list[str]:
    """Those a quarter, a half and three quarters of the way through, so that results play no part."""
    return list(dict.fromkeys(names[len(names) * quarter // 4] for quarter in (1, 2, 3)))


#: Those on which methods are compared: each dataset with bags of its own, and three each of Corel, SIVAL
#: and Birds. Newsgroups has three besides its hockey problem.
FIELD = [name for names in COLLECTIONS.values() for name in _three_at_most(names) if name != HOCKEY]


def datasets_under(prefix: str) -> list[str]:
    """The datasets whose names start with `prefix` and a slash, such as all of "sival" or of "trec"."""
    return [name for name in DATASETS if name.startswith(f"{prefix}/")]


def collection_of(name: str) -> str:
    """The collection that holds a dataset's bags."""
    if name not in DATASETS:
        close = (datasets_under(name) or get_close_matches(str(name).lower(), DATASETS))[:3]
        hint = f" Did you mean {' or '.join(close)}?" if close else ""
        raise ValueError(f"There is no dataset {name!r}.{hint} `milpaper datasets` lists them all.")
    return name if name in COLLECTIONS else name.partition("/")[0]


def is_bundled(name: str) -> bool:
    """Whether a dataset ships with the package."""
    return not SOURCES[collection_of(name)].files


#: Those of the 53 that ship with the package.
BUNDLED = [name for name in BENCHMARKS if is_bundled(name)]


def class_number(name: str) -> int:
    """The positive class of a dataset, as its collection numbers it."""
    return COLLECTIONS[collection_of(name)].index(name) + 1


def by_collection(names: Iterable[str]) -> dict[str, list[str]]:
    """Group the names of datasets by their collection."""
    groups: dict[str, list[str]] = {}
    for name in names:
        groups.setdefault(collection_of(name), []).append(name)
    return groups


def at_hand(names: Iterable[str]) -> list[str]:
    """Those of the datasets that load without a download."""
    groups = by_collection(names)
    usable = [collection for collection in groups if not unusable_files(collection)]
    return [name for collection in usable for name in groups[collection]]


def list_datasets() -> pd.DataFrame:
    """The catalogue: each dataset's name, whether it is bundled, and whether it is available (at_hand)."""
    table = pd.DataFrame({"dataset": DATASETS})
    table["bundled"] = table["dataset"].map(is_bundled)
    table["at_hand"] = table["dataset"].isin(at_hand(DATASETS))
    return table


def load_collection(collection: str, *, download: bool = False) -> Dataset:
    """Load the bags that several problems share, with class numbers as their labels."""
    check_option("collection", collection, SOURCES)
    source = SOURCES[collection]
    if collection in SIMULATED:
        return SIMULATED[collection](np.random.RandomState(0))
    if not source.files:
        return read_bundled(collection)
    return source.read(locate(collection, download=download))


def load_dataset(name: str, *, download: bool = False) -> Dataset:
    """Load a benchmark, such as "musk1", "corel/horses" or "sival/apple", with labels 0 and 1.

    The network is used only with ``download=True``. Birds, "newsgroups/hockey" and the simulated problems,
    whose names start with "rare" or "faint", have instance labels. SIVAL has its ten scenes as `groups`. The
    bags of "web" and of "trec/1" to "trec/10" are sparse.

    Examples
    --------
    >>> load_dataset("musk1")
    Dataset(92 bags, 476 instances, 166 features)
    """
    data = load_collection(collection_of(name), download=download)
    positive = class_number(name)
    if data.instance_y is None:
        return replace(data, y=(data.y == positive).astype(int))
    instance_y = [(species == positive).astype(int) for species in data.instance_y]
    y = np.array([labels.max() for labels in instance_y])
    return replace(data, y=y, instance_y=instance_y)
