"""Real images: find the platelets in BCCD's blood smears, from a pretrained network's embeddings.

The embeddings and attention need PyTorch, and CI does not run this. In an environment of its own:

    pip install . timm==1.0.32 torchmil==1.0.2
    python -m benchmarks.embeddings [METHOD ...]

It downloads 8 MB of photographs to MILPAPER_DATA, or else to your cache folder. The embeddings stay in the
cache folder, and once they are there, only attention needs PyTorch. Name methods to recompute only them.

An instance is a cell that BCCD has boxed. In "smears" a bag is a photograph, which is positive if it has a
boxed platelet. In "rare platelet" the cells are assigned to bags of 50, and every other bag gets one
platelet. Each of ten random splits trains on two thirds of the photographs, and tests on the rest. The
multi-view model was developed on these data, and log-sum-exp had been tried on them.
"""

from argparse import ArgumentParser
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pooch
from PIL import Image
from scipy.spatial.distance import cdist
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks import pooling
from milpaper.bags import BagScaler, Dataset
from milpaper.bags.arrays import bag_sizes, split_instances
from milpaper.datasets import download
from milpaper.dissimilarity.classifier import DissimilarityClassifier
from milpaper.evaluation import SEED, Rows, auc
from milpaper.experiments.baselines import MixtureSVM
from milpaper.experiments.instance_ranking import ranking_aucs
from milpaper.methods import make_model, score_instances
from milpaper.mixture.lopu import best_bin_alpha
from milpaper.saved import atomic

REGISTRY = Path(__file__).with_name("bccd.txt")
NETWORK = "resnet18.a1_in1k"
STAGE = 3  # of four. The last is the most specific to the photographs that the network was trained on
CROP = 128  # pixels around a cell's centre. It is the same for all, so a box's size gives nothing away
REDUCED = 64
CACHE = pooch.os_cache("milpaper") / f"bccd-{NETWORK}-{STAGE}-{CROP}-{REDUCED}.npz"
SPLITS = 10
BAG_SIZE = 50


def fetch() -> Path:
    """BCCD's folder. Only files that are missing, or whose checksum is wrong, are downloaded."""
    files = pooch.Pooch(download.store().abspath, base_url="", retry_if_failed=download.RETRIES)
    files.load_registry(REGISTRY)
    for name in files.registry:
        files.fetch(name, downloader=pooch.HTTPDownloader(timeout=download.TIMEOUT))
    return files.abspath / "bccd"


def read_boxes(folder: Path) -> pd.DataFrame:
    """One row for each cell, without the boxes that have no area."""
    boxes = pd.read_csv(folder / "test.csv").query("xmax > xmin and ymax > ymin")
    return boxes.sort_values("filename", kind="stable")


def centres(boxes: pd.DataFrame) -> np.ndarray:
    return (boxes[["xmin", "ymin"]].to_numpy() + boxes[["xmax", "ymax"]].to_numpy()) // 2


def crops(photograph: Path, boxes: pd.DataFrame) -> Iterator[Image.Image]:
    """A square around each box. Past its edge the photograph is mirrored."""
    half = CROP // 2
    with Image.open(photograph) as image:
        pixels = np.pad(np.asarray(image.convert("RGB")), [(half, half), (half, half), (0, 0)], "reflect")
    for x, y in centres(boxes):
        square = Image.fromarray(pixels[y : y + CROP, x : x + CROP])
        yield square.resize((REDUCED, REDUCED), Image.Resampling.BILINEAR)


def embed(folder: Path, boxes: pd.DataFrame) -> np.ndarray:
    """For each box, the mean over the image of each channel of the network's `STAGE`."""
    import timm
    import torch

    network = timm.create_model(NETWORK, pretrained=True, features_only=True, out_indices=[STAGE]).eval()
    mean, std = network.pretrained_cfg["mean"], network.pretrained_cfg["std"]
    rows = []
    for name, own in boxes.groupby("filename"):
        pixels = (np.array(list(crops(folder / name, own))) / 255 - mean) / std
        with torch.no_grad():
            [maps] = network(torch.from_numpy(pixels).float().permute(0, 3, 1, 2))
        rows.append(maps.mean(dim=(2, 3)).numpy())
    return np.vstack(rows)


def shows_platelet(boxes: pd.DataFrame) -> np.ndarray:
    """Whether each crop holds the centre of a platelet: its own cell's, or a neighbour's."""
    found = []
    for _, own in boxes.groupby("filename"):
        near = cdist(centres(own), centres(own[own["cell_type"] == "Platelets"]), "chebyshev") < CROP // 2
        found.append(near.any(axis=1))
    return np.concatenate(found)


@dataclass(frozen=True)
class Cells:
    """For each cell: its embedding, whether it is a platelet, and the number of its photograph."""

    features: np.ndarray
    is_platelet: np.ndarray
    photograph: np.ndarray

    def bags(self, members: list[np.ndarray]) -> Dataset:
        truth = [self.is_platelet[rows].astype(int) for rows in members]
        y = np.array([labels.max() for labels in truth])
        return Dataset([self.features[rows].astype(float) for rows in members], y, instance_y=truth)


def load_cells() -> Cells:
    folder = fetch()
    boxes = read_boxes(folder)
    if not CACHE.exists():
        CACHE.parent.mkdir(parents=True, exist_ok=True)
        with atomic(CACHE) as temporary, open(temporary, "wb") as file:
            np.savez(file, features=embed(folder, boxes))
    with np.load(CACHE) as cached:
        features = cached["features"]
    return Cells(features, (boxes["cell_type"] == "Platelets").to_numpy(), pd.factorize(boxes["filename"])[0])


def smears(cells: Cells, photographs: np.ndarray, rng: np.random.Generator) -> Dataset:
    return cells.bags([rng.permutation(np.flatnonzero(cells.photograph == each)) for each in photographs])


def rare_platelet(cells: Cells, photographs: np.ndarray, rng: np.random.Generator) -> Dataset:
    """As many bags as the photographs' cells can fill, with no cell used twice."""
    at_hand = np.isin(cells.photograph, photographs)
    others, platelets = (rng.permutation(np.flatnonzero(at_hand & (cells.is_platelet == k))) for k in (0, 1))
    members = others[: len(others) // BAG_SIZE * BAG_SIZE].reshape(-1, BAG_SIZE)
    members[1::2, 0] = platelets[: len(members) // 2]
    return cells.bags(list(rng.permuted(members, axis=1)))


PROBLEMS = {"smears": smears, "rare platelet": rare_platelet}


def split_bags(cells: Cells, problem: str, split: int) -> tuple[Dataset, Dataset]:
    """Training and test bags that share no photograph."""
    rng = np.random.default_rng(SEED + split)
    order = rng.permutation(np.unique(cells.photograph))
    train, test = (PROBLEMS[problem](cells, part, rng) for part in np.split(order, [2 * len(order) // 3]))
    return train, test


@dataclass(frozen=True)
class Scores:
    """Of the test bags and their instances. `alpha` is a method's own estimate, from the training bags."""

    bags: np.ndarray
    instances: list[np.ndarray]
    alpha: float = np.nan


def from_package(method: str, train: Dataset, test: Dataset) -> Scores:
    model = make_model(method).fit(train.bags, train.y)
    return Scores(model.decision_function(test.bags), score_instances(model, test.bags))


def dissimilarity(train: Dataset, test: Dataset, measure: str = "meanmin", scale: bool = False) -> Scores:
    model = make_pipeline(BagScaler() if scale else None, DissimilarityClassifier(measure=measure))
    model.fit(train.bags, train.y)
    return Scores(model.decision_function(test.bags), score_instances(model, test.bags))


def mixture_knn(train: Dataset, test: Dataset) -> Scores:
    model = make_model("mixture", scale=True).fit(train.bags, train.y)
    posteriors = model[-1].predict_posteriors(model[:-1].transform(test.bags))
    return Scores(model.decision_function(test.bags), posteriors, model[-1].alpha_)


def mixture_svm(train: Dataset, test: Dataset) -> Scores:
    """The scaling, the kernel's width and C are chosen within the training bags."""
    model = MixtureSVM().fit(train.bags, train.y)
    posteriors = model.classifier_.predict_posteriors(model._describe(test.bags))
    return Scores(model.decision_function(test.bags), posteriors, model.classifier_.alpha_)


def pooled(pool: str, train: Dataset, test: Dataset) -> Scores:
    """The chapter's linear classifier, with its penalty chosen within the training bags."""
    scaler = BagScaler().fit(train.bags)
    known, new = (pooling.with_constant(scaler.transform(data.bags)) for data in (train, test))
    model = pooling.chapter().MODELS[pool]
    penalty, _ = pooling.cross_validate(partial(pooling.fit_pool, model), known, train.y)
    return Scores(*pooling.fit_pool(model, known, train.y, penalty)(new))


def attention(train: Dataset, test: Dataset) -> Scores:
    """torchmil's network, as in benchmarks/attention.py. An instance is scored as a bag of one."""
    import torch

    from benchmarks.attention import RARE_PATIENCE, fit_fold

    torch.set_num_threads(1)
    known, new = np.split(np.arange(len(train.y) + len(test.y)), [len(train.y)])
    network = fit_fold([*train.bags, *test.bags], np.append(train.y, 0 * test.y), known, RARE_PATIENCE)
    return Scores(network.predict(new)[0], network.score_instances(new))


def told(train: Dataset, test: Dataset) -> Scores:
    """A logistic regression that is told each training cell's label. A bag gets its highest score."""
    search = GridSearchCV(
        LogisticRegression(max_iter=1000), {"C": [0.001, 0.01, 0.1, 1]}, scoring="neg_log_loss", cv=3
    )
    model = make_pipeline(StandardScaler(), search)
    model.fit(np.vstack(train.bags), np.concatenate(train.instance_y or []))
    scores = split_instances(model.decision_function(np.vstack(test.bags)), bag_sizes(test.bags))
    return Scores(np.array([each.max() for each in scores]), scores)


METHODS: dict[str, Callable[[Dataset, Dataset], Scores]] = {
    "cd": dissimilarity,
    "cd-scaled": partial(dissimilarity, scale=True),
    "cd-minmin": partial(dissimilarity, measure="minmin"),
    "mixture": mixture_knn,
    "mixture-svm": mixture_svm,
    "miles": partial(from_package, "miles"),
    "log-sum-exp": partial(pooled, "log-sum-exp"),
    "attention": attention,
    "multiview": partial(from_package, "multiview"),
    "told": told,
}


def true_alpha(data: Dataset) -> float:
    return float(np.concatenate([labels for labels in data.instance_y or [] if labels.any()]).mean())


def score_split(cells: Cells, problem: str, method: str, split: int) -> Rows:
    """Eq. 13 estimates the training bags' α. The best bin needs only ranks, and estimates the test bags'."""
    train, test = split_bags(cells, problem, split)
    scores = METHODS[method](train, test)
    instances = np.concatenate(scores.instances)
    in_positive = np.repeat(test.y == 1, bag_sizes(test.bags))
    row = {
        "bag_auc": auc(test.y, scores.bags),
        "instance_auc": ranking_aucs(test.instance_y or [], scores.instances)["auc"],
        "train_alpha": true_alpha(train),
        "eq_13": scores.alpha,
        "test_alpha": true_alpha(test),
        "best_bin": best_bin_alpha(instances[in_positive], instances[~in_positive]),
    }
    return [{"problem": problem, "method": method, "split": split} | row]


def describe(boxes: pd.DataFrame) -> pd.DataFrame:
    """Counts for the positive photographs and for the negative ones."""
    counts = boxes.assign(platelets=boxes["cell_type"] == "Platelets", show_platelet=shows_platelet(boxes))
    counts["positive"] = counts.groupby("filename")["platelets"].transform("max")
    return counts.groupby("positive", as_index=False).agg(
        photographs=("filename", "nunique"),
        cells=("filename", "size"),
        platelets=("platelets", "sum"),
        show_platelet=("show_platelet", "sum"),
    )


def main(methods: list[str]) -> None:
    cells = load_cells()
    pooling.save("embeddings_cells", describe(read_boxes(fetch())))
    path = pooling.RESULTS / "embeddings.csv"
    for method in methods:
        cases = product(PROBLEMS, range(SPLITS))
        rows = pd.DataFrame([row for name, split in cases for row in score_split(cells, name, method, split)])
        means = rows.drop(columns="split").groupby(["method", "problem"]).mean()
        print(means.round(3).to_string(), flush=True)
        if path.exists():
            rows = pd.concat([pd.read_csv(path).query("method != @method"), rows])
        pooling.save("embeddings", rows.sort_values(["problem", "method", "split"]))


if __name__ == "__main__":
    parser = ArgumentParser(description="Compare the methods on BCCD's blood smears.")
    parser.add_argument("methods", nargs="*", metavar="METHOD", help=f"Some of {', '.join(METHODS)}, or all.")
    chosen = parser.parse_args().methods or list(METHODS)
    if unknown := set(chosen) - set(METHODS):
        parser.error(f"There is no method {min(unknown)!r}. Choose from {', '.join(METHODS)}.")
    main(chosen)
