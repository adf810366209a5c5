"""The benchmark datasets, by name."""

from collections.abc import Iterable
from dataclasses import replace
from difflib import get_close_matches

import numpy as np
import pandas as pd

from milpaper.bags import Dataset
from milpaper.datasets.download import faults, locate
from milpaper.datasets.raw import read_birds, read_bundled, read_sival, read_transposed
from milpaper.datasets.sources import SOURCES

_SINGLE = "musk1 musk2 fox tiger elephant protein mutagenesis-easy mutagenesis-hard"
# In the order of the class numbers, which is that of the first paper's table.
_CLASSES = {
    "corel": """african beach historical buses dinosaurs elephants flowers horses mountains food dogs
        lizards fashion sunset cars waterfalls antique battleships skiing desserts""",
    "sival": """ajaxorange apple banana bluescrunge candlewithholder cardboardbox checkeredscarf cokecan
        dataminingbook dirtyrunshoes dirtyworkgloves fabricsoftener feltflowerrug glazedwoodpot goldmedal
        greenteabox juliespot largespoon rapbook smileyfacedoll spritecan stripednotebook translucentbowl
        wd40can woodrollingpin""",
    "birds": """brown-creeper winter-wren pacific-slope-flycatcher red-breasted-nuthatch dark-eyed-junco
        olive-sided-flycatcher hermit-thrush chestnut-backed-chickadee varied-thrush hermit-warbler
        swainsons-thrush hammonds-flycatcher western-tanager""",
}

#: The problems of each collection. They share its bags, and differ in the positive class.
COLLECTIONS = {name: [name] for name in _SINGLE.split()} | {
    collection: [f"{collection}/{name}" for name in names.split()] for collection, names in _CLASSES.items()
}
DATASETS = [name for names in COLLECTIONS.values() for name in names]
BIRDS = COLLECTIONS["birds"]
#: The 53 datasets of the first paper's Table 1.
BENCHMARKS = [name for name in DATASETS if name not in BIRDS]
#: The five of the second paper, on which most MIL papers report.
CLASSICS = ["musk1", "musk2", "elephant", "tiger", "fox"]
BUNDLED = [name for collection, names in COLLECTIONS.items() if collection not in SOURCES for name in names]


def collection_of(name: str) -> str:
    """The collection that holds a dataset's bags."""
    if name not in DATASETS:
        close = COLLECTIONS.get(name, get_close_matches(str(name).lower(), DATASETS))[:3]
        hint = f" Did you mean {' or '.join(close)}?" if close else ""
        raise ValueError(f"There is no dataset {name!r}.{hint} `milpaper datasets` lists them all.")
    return name.partition("/")[0]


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
    usable = [collection for collection in groups if collection not in SOURCES or not faults(collection)]
    return [name for collection in usable for name in groups[collection]]


def list_datasets() -> pd.DataFrame:
    """The catalogue: each dataset's name, whether it is bundled, and whether it is at hand."""
    names = pd.Series(DATASETS)
    return pd.DataFrame(
        {"dataset": names, "bundled": names.isin(BUNDLED), "at_hand": names.isin(at_hand(DATASETS))}
    )


def load_collection(collection: str, *, download: bool = False) -> Dataset:
    """Load the bags that several problems share, with class numbers as their labels."""
    if collection not in SOURCES:
        return read_bundled(collection)
    read = {"sival": read_sival, "birds": read_birds}.get(collection, read_transposed)
    return read(locate(collection, download=download))


def load_dataset(name: str, *, download: bool = False) -> Dataset:
    """Load a benchmark, such as "musk1", "corel/horses" or "sival/apple", with labels 0 and 1.

    The network is used only with ``download=True``. Only Birds has instance labels.

    Examples
    --------
    >>> load_dataset("musk1")
    Dataset(92 bags, 476 instances, 166 features)
    """
    data, positive = load_collection(collection_of(name), download=download), class_number(name)
    if data.instance_y is None:
        return replace(data, y=(data.y == positive).astype(int))
    instance_y = [(species == positive).astype(int) for species in data.instance_y]
    return replace(data, y=np.array([labels.max() for labels in instance_y]), instance_y=instance_y)
