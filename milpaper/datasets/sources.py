"""One record for each collection of bags: its problems, where its files are, and how to read them."""

# ruff: noqa: E501
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from milpaper.bags import Dataset
from milpaper.datasets.raw import read_birds, read_sival, read_transposed, read_trec


class Download(NamedTuple):
    """The reader of a folder, and the pinned address and SHA-256 of each file that belongs in it.

    The folder has the name of its collection, unless `folder` gives another.
    """

    read: Callable[[Path], Dataset]
    url: str
    checksums: dict[str, str]
    folder: str = ""


class Collection(NamedTuple):
    """Bags that one or more problems share. Without a `download`, they are in data/bundled/<name>.npz.

    `classes` names the classes 1, 2, ..., with spaces between them. Each is the positive class of a dataset
    "<name>/<class>". Without any, the collection is one dataset.
    """

    classes: str = ""
    download: Download | None = None


GITHUB = "https://raw.githubusercontent.com"
MI_PROBLEMS = f"{GITHUB}/pevnak/MIProblems/11621590cc4ad6090daa607b699bf18fa0ee310b"
EM_DD = f"{GITHUB}/aaasss0636/em-dd/197d97096c006ef1bdd5330354597dd66ce7293c/training-data"


def _trec(number: int, checksum: str) -> Collection:
    name = f"trec_{number}_200x200_matlab.mat"
    return Collection(download=Download(partial(read_trec, name=name), EM_DD, {name: checksum}, "trec"))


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
    "ucsb-breast": Collection(),
    "web": Collection(),
    "newsgroups/1": Collection(
        download=Download(
            read_transposed,
            f"{MI_PROBLEMS}/Newsgroups1",
            {
                "data.csv": "aea242fe904236e863bd0b28d893f2b2c64b394bda96263a98cc13d7706feee0",
                "bagids.csv": "f0c71e068bdfdbffd27b6b4f46185df1d29a25eba2911f6b9576e53c0b8933bf",
                "labels.csv": "e698964e9e5d19096a20bf81b6e80262eba7bfce604d4e143b64422c64181ad1",
            },
            "newsgroups-1",
        ),
    ),
    "newsgroups/2": Collection(
        download=Download(
            read_transposed,
            f"{MI_PROBLEMS}/Newsgroups2",
            {
                "data.csv": "a22392dbfaf0e9e055167ee48792cada794da3628821beea61296c9a4c92c25d",
                "bagids.csv": "03d9d9a650bb80aec0f88fda27588fe4dacf13618869e16a59edb577bc2251aa",
                "labels.csv": "f56c262421567568c861efd4f582c53e9f4b838637194963e34552689cccf848",
            },
            "newsgroups-2",
        ),
    ),
    "newsgroups/3": Collection(
        download=Download(
            read_transposed,
            f"{MI_PROBLEMS}/Newsgroups3",
            {
                "data.csv": "b32ebe14f8c86ee38b9b6eab08d70df984c5d5e78ad4323608a9050ab9d8edb2",
                "bagids.csv": "1b929447753446600e4973986b313abc137b0d1d9d6b73b6edad8ed4a8b3b739",
                "labels.csv": "41947f5df72d33580ac42e3510ad582d353cc2476b02f13a5c82946bc3cb736c",
            },
            "newsgroups-3",
        ),
    ),
    "trec/1": _trec(1, "af8fcfdc98a6dd628648226908358f09f47a9bc3aea66d73c130536f023fe6f3"),
    "trec/2": _trec(2, "7b4b5b327496585dc1e054e5d97d07733b76469fe3c50fdf141ea3ecb9e5ae92"),
    "trec/3": _trec(3, "0475191c653c38e6be0993d5d97e7f3312280c2ff51e44994a589e79e7a239d3"),
    "trec/4": _trec(4, "fa2c86ac552c674106f3659f35a7e7d60d8339cfc405eb7a410c2c517c6f934c"),
    "trec/7": _trec(7, "c42a31a61daa9d7d34b590799d3ae3e10616bb68926a984d0ea0110cce527d73"),
    "trec/9": _trec(9, "43dce05dd3d6db577ed4ce2102274353cae8a68e8ce0fd5d799a6e14f504e89e"),
    "trec/10": _trec(10, "fc5fdb10db780499265898c4bbb3592b53e746cf5c69b1c1b8fa2d4e006527c5"),
}
