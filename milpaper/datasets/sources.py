"""One record for each collection of bags: its problems, where its files are, and how to read them."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from milpaper.bags import Dataset
from milpaper.datasets.rare import SIMULATED
from milpaper.datasets.raw import read_birds, read_hockey, read_sival, read_transposed, read_trec


class Collection(NamedTuple):
    """Bags that one or more problems share. Without `files`, they are simulated, or in data/bundled.

    `files` is how their names start in data/registry.txt, and `read` takes that path in the download folder.
    `classes` names the classes 1, 2, ..., with spaces between them. Each is the positive class of a dataset
    "<name>/<class>". Without any, the collection is one dataset.
    """

    files: str = ""
    read: Callable[[Path], Dataset] = read_transposed
    classes: str = ""


COREL = """
    african beach historical buses dinosaurs elephants flowers horses mountains food dogs lizards
    fashion sunset cars waterfalls antique battleships skiing desserts
"""
SIVAL = """
    ajaxorange apple banana bluescrunge candlewithholder cardboardbox checkeredscarf cokecan
    dataminingbook dirtyrunshoes dirtyworkgloves fabricsoftener feltflowerrug glazedwoodpot
    goldmedal greenteabox juliespot largespoon rapbook smileyfacedoll spritecan stripednotebook
    translucentbowl wd40can woodrollingpin
"""
BIRDS = """
    brown-creeper winter-wren pacific-slope-flycatcher red-breasted-nuthatch dark-eyed-junco
    olive-sided-flycatcher hermit-thrush chestnut-backed-chickadee varied-thrush hermit-warbler
    swainsons-thrush hammonds-flycatcher western-tanager
"""

SOURCES = {
    "musk1": Collection(),
    "musk2": Collection(),
    "fox": Collection("fox/"),
    "tiger": Collection("tiger/"),
    "elephant": Collection(),
    "protein": Collection(),
    "mutagenesis-easy": Collection("mutagenesis-easy/"),
    "mutagenesis-hard": Collection("mutagenesis-hard/"),
    "corel": Collection(classes=COREL),
    "sival": Collection("sival/", read_sival, SIVAL),
    "birds": Collection("birds/", read_birds, BIRDS),
    "ucsb-breast": Collection(),
    "web": Collection(),
    **{f"newsgroups/{n}": Collection(f"newsgroups-{n}/") for n in (1, 2, 3)},
    "newsgroups/hockey": Collection("newsgroups-hockey/rec_sport_hockey.txt", read_hockey),
    **{
        f"trec/{n}": Collection(f"trec/trec_{n}_200x200_matlab.mat", read_trec)
        for n in (1, 2, 3, 4, 7, 9, 10)
    },
    **dict.fromkeys(SIMULATED, Collection()),
}
