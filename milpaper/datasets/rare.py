"""Simulated problems with a rare concept (a few clear witnesses) or a faint one (many weak witnesses).

The real benchmarks have small bags with many clear witnesses, so they cover neither extreme.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from milpaper.bags import Dataset
from milpaper.datasets.raw import read_bundled

Random = np.random.RandomState


def plant_witnesses(background: np.ndarray, witnesses: np.ndarray, rng: Random) -> Dataset:
    """Put witnesses into the first bags, at random places. Both have shape (bags, instances, features)."""
    truth = np.zeros(background.shape[:2], dtype=int)
    for bag, labels, planted in zip(background, truth, witnesses):
        places = rng.choice(len(bag), len(planted), replace=False)
        bag[places] = planted
        labels[places] = 1
    return Dataset(list(background), truth.max(axis=1), instance_y=list(truth))


def points(rng: Random, size: int, faint: int = 0) -> Dataset:
    """One point in a tight cluster, on a square that covers it. `faint` more features are slight noise."""
    background = np.dstack([rng.uniform(-3, 3, (100, size, 2)), rng.normal(0, 0.01, (100, size, faint))])
    witnesses = np.dstack([rng.normal(1, 0.1, (50, 1, 2)), rng.normal(0, 0.01, (50, 1, faint))])
    return plant_witnesses(background, witnesses, rng)


def digits(rng: Random, digit: int) -> Dataset:
    """One image of a digit among 19 of others. No image is used twice, so none is in two folds."""
    from sklearn.datasets import load_digits  # slow to import

    images, labels = load_digits(return_X_y=True)
    background = rng.permutation(images[labels != digit])[:1600].reshape(80, 20, -1)
    return plant_witnesses(background, rng.permutation(images[labels == digit])[:40, None], rng)


def slides(rng: Random, lesion: str) -> Dataset:
    """Two of 200 patches. A slide mixes six tissues in its own proportions, and has its own offset.

    The lesion is a seventh tissue ("apart"), or any tissue moved in one direction ("shifted"), or any
    tissue moved in a new direction each time ("unlike").
    """
    tissues = rng.normal(0, 0.8, (7, 48))
    kinds = np.array([rng.choice(6, 200, p=proportions) for proportions in rng.dirichlet([2] * 6, 60)])
    directions = rng.normal(size=(30, 2, 48) if lesion == "unlike" else 48)
    length = 8 if lesion == "unlike" else 5
    moved = tissues[kinds[:30, :2]] + directions / np.linalg.norm(directions, axis=-1, keepdims=True) * length
    clean = plant_witnesses(tissues[kinds], tissues[np.full((30, 2), 6)] if lesion == "apart" else moved, rng)
    bags = [rng.normal(bag + rng.normal(0, 0.3, 48)) for bag in clean.bags]
    return Dataset(bags, clean.y, instance_y=clean.instance_y)


def spiked(rng: Random) -> Dataset:
    """Protein's instances in random bags. Two in 300 are raised by 3 SD in two of their 8 features."""
    instances = rng.permutation(np.unique(np.vstack(read_bundled("protein").bags), axis=0))
    background, spare = np.split(instances, [40 * 300])
    witnesses = spare[:40] + 3 * instances.std(axis=0) * (np.arange(8) < 2)
    return plant_witnesses(background.reshape(40, 300, -1), witnesses.reshape(20, 2, -1), rng)


def faint(rng: Random, size: int, moved: int, shift: float) -> Dataset:
    """Noise in 32 features. In a positive bag, `moved` instances shift too little to detect singly."""
    return plant_witnesses(rng.normal(size=(60, size, 32)), rng.normal(shift, size=(30, moved, 32)), rng)


RARE: dict[str, Callable[[Random], Dataset]] = {
    "rare-points/10": partial(points, size=10),
    "rare-points/50": partial(points, size=50),
    "rare-points/faint": partial(points, size=20, faint=10),
    **{f"rare-digits/{digit}": partial(digits, digit=digit) for digit in (3, 9)},
    **{f"rare-slides/{lesion}": partial(slides, lesion=lesion) for lesion in ("apart", "shifted", "unlike")},
    "rare-spiked": spiked,
}
FAINT: dict[str, Callable[[Random], Dataset]] = {
    "faint/all": partial(faint, size=100, moved=100, shift=0.06),
    "faint/half": partial(faint, size=200, moved=100, shift=0.08),
}
SIMULATED = RARE | FAINT
