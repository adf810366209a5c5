"""One record for each collection of bags: its problems, where its files are, and how to read them."""

# ruff: noqa: E501
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from milpaper.bags import Dataset
from milpaper.datasets.raw import read_birds, read_sival, read_transposed


class Download(NamedTuple):
    """The reader of a folder, and the pinned address and SHA-256 of each file that belongs in it."""

    read: Callable[[Path], Dataset]
    url: str
    checksums: dict[str, str]


class Collection(NamedTuple):
    """Bags that one or more problems share. Without a `download`, they are in data/bundled/<name>.npz.

    `classes` names the classes 1, 2, ..., with spaces between them. Each is the positive class of a dataset
    "<name>/<class>". Without any, the collection is one dataset.
    """

    classes: str = ""
    download: Download | None = None


GITHUB = "https://raw.githubusercontent.com"
MI_PROBLEMS = f"{GITHUB}/pevnak/MIProblems/11621590cc4ad6090daa607b699bf18fa0ee310b"

SOURCES = {
    "musk1": Collection(),
    "musk2": Collection(),
    "fox": Collection(
        download=Download(
            read_transposed,
            f"{MI_PROBLEMS}/Fox",
            {
                "data.csv": "c1003c683d4fad6b03b39652c6d7c1a73410dfe656a864371231b3726fb6339b",
                "bagids.csv": "366d5055be33ac7e2f83374975beae207f11e5194e4afe2948a486c3600b2369",
                "labels.csv": "06f3e2c676f56de8a6a94be908c3de4bbe9679f96aa70db8e0c195a671a9c55b",
            },
        ),
    ),
    "tiger": Collection(
        download=Download(
            read_transposed,
            f"{MI_PROBLEMS}/Tiger",
            {
                "data.csv": "f225a9604e20ae31d62c5614f6ad6ea7cdea43ea0471fb7a7cb2d0fe9972fc6f",
                "bagids.csv": "05f0a3a3b9cfc4c331ba16caee443c578c24836c61750f4a2736d2ab2d6cfa9c",
                "labels.csv": "b1dcb7801102c6a85a2b2dabf05f05c2ef4f677f8c0d49ccc1f1e66db1af50c0",
            },
        ),
    ),
    "elephant": Collection(),
    "protein": Collection(),
    "mutagenesis-easy": Collection(
        download=Download(
            read_transposed,
            f"{MI_PROBLEMS}/Mutagenesis1",
            {
                "data.csv": "eb68dee20ac2667831c25dadb8e222333bd25691c7162e033dc21c3150e4b92e",
                "bagids.csv": "edbbd5617eb77304ca72a0493bc510e429e199df262912080eba04e50425a881",
                "labels.csv": "15faf44a4842315fd8cc7cae5db37b4e768c5187293994604fd14e5fc821da49",
            },
        ),
    ),
    "mutagenesis-hard": Collection(
        download=Download(
            read_transposed,
            f"{MI_PROBLEMS}/Mutagenesis2",
            {
                "data.csv": "48bf3bec3ce496dac6f3c35f5cfde07746d2c77d7657d13f14af153d2d1adbde",
                "bagids.csv": "c8e89182fe52a77dfa78ede94934c91ed948486bcf820611cd34a685be23886b",
                "labels.csv": "9ca52a558e8ace487b17ecb33361312719e64b918af8f31de62bc564ddb0a8f8",
            },
        ),
    ),
    "corel": Collection(
        classes="""
            african beach historical buses dinosaurs elephants flowers horses mountains food dogs lizards
            fashion sunset cars waterfalls antique battleships skiing desserts
        """,
    ),
    "sival": Collection(
        classes="""
            ajaxorange apple banana bluescrunge candlewithholder cardboardbox checkeredscarf cokecan
            dataminingbook dirtyrunshoes dirtyworkgloves fabricsoftener feltflowerrug glazedwoodpot
            goldmedal greenteabox juliespot largespoon rapbook smileyfacedoll spritecan stripednotebook
            translucentbowl wd40can woodrollingpin
        """,
        download=Download(
            read_sival,
            f"{GITHUB}/xiaoyanshancs/MINTL/5d0ca2356d96f72acad3326928b10efb7bc279f0/data",
            {
                "SIVAL1.mat": "88bc6d301537e2628a46d37c09cd950b30d4a61ac9fb8404c5cce9d9270a732e",
                "SIVAL2.mat": "ee5750e2d2d96c8c42089a307d260c78d9bf26ef97a1e44d64cfa163c776d6db",
                "SIVAL3.mat": "31011083479820cad6a4353774b667fa52bae9f698c265806a91ffc4fbdf3486",
                "SIVAL4.mat": "4e263158ffcab358ecdff8e0423d11b13066cf561add6e26b1aef6ee6410b631",
                "SIVAL5.mat": "8435dc275e379658e37497e6f5ff7b2718c0ba820d81e512b89987d9deb0d68a",
                "SIVAL6.mat": "f6cd4f0659c44ffae9907209ca90676de4b135fecc12240503c83f15a87b8520",
                "SIVAL7.mat": "307be5e30d133c062d21d2fb6e7b9b988e36b92429ef7a588efd276b2d95950c",
                "SIVAL8.mat": "d42e45598f51953a7426cd8b43c1f51a46d651b20c1a5dbd3f20688b5138b119",
            },
        ),
    ),
    "birds": Collection(
        classes="""
            brown-creeper winter-wren pacific-slope-flycatcher red-breasted-nuthatch dark-eyed-junco
            olive-sided-flycatcher hermit-thrush chestnut-backed-chickadee varied-thrush hermit-warbler
            swainsons-thrush hammonds-flycatcher western-tanager
        """,
        download=Download(
            read_birds,
            f"{GITHUB}/macarbonneau/MILSurvey/c612d614d945f9f442d7454e288b34369e294e58/Datasets/Birds",
            {
                "hja_birdsong_features.txt": "6cd7374a9bd76468b099a3a5e3891e8461ad84a4dfea2c744c0089b73c16d193",
                "hja_birdsong_instance_labels.txt": "89203119824f4fd0480b8bc705ef1941c7088fb8bceac74bd9b3e39c88cbe0b6",
                "hja_birdsong_class_names.txt": "39d70813536fcb11cef4f4e6cfc85e51bcc6595c53d7b5951c25cf1b20d77947",
            },
        ),
    ),
}
