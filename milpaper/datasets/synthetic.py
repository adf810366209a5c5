"""Simulated problems, in which the instance labels are known."""

import numpy as np
from sklearn.utils import check_random_state

from milpaper.bags import Dataset
from milpaper.bags.options import Seed, check_count

#: The concept of Gehler and Chapelle (2007), inside the square [-3, 3]².
CONCEPT_POLYGON = np.array(
    [
        [-3, -1, -1, 1, 1.75, 1.5, 3, 3, 0, 0, -2, -3],
        [-3, -3, -1, -1, -0.25, 0.5, 2, 3, 3, 2, 0, 0],
    ]
).T


def make_concept_bags(
    *,
    n_positive: int = 30,
    n_negative: int = 30,
    bag_size: int = 10,
    concept_width: float = 0.1,
    random_state: Seed = None,
) -> Dataset:
    """Bags with a tight concept, as in Fig. 1(a) of the first paper.

    The background is uniform on [-3, 3]². In each positive bag, one instance comes instead from a
    Gaussian at the origin with standard deviation `concept_width`.
    """
    rng = check_random_state(random_state)
    y = _labels(n_positive, n_negative, bag_size)
    bags = rng.uniform(-3, 3, (len(y), bag_size, 2))
    bags[:n_positive, 0] = rng.normal(0, concept_width, (n_positive, 2))
    return Dataset(list(bags), y, instance_y=list(np.outer(y, np.arange(bag_size) == 0)))


def make_distribution_bags(
    *,
    n_positive: int = 30,
    n_negative: int = 30,
    bag_size: int = 10,
    shift: float = 1.0,
    random_state: Seed = None,
) -> Dataset:
    """Bags without a concept: two unit Gaussians, the positive one `shift` along the first feature."""
    rng = check_random_state(random_state)
    y = _labels(n_positive, n_negative, bag_size)
    bags = rng.normal(size=(len(y), bag_size, 2))
    bags[:n_positive, :, 0] += shift
    return Dataset(list(bags), y)


def in_concept(points: np.ndarray) -> np.ndarray:
    """Whether each 2-D point lies inside the concept's polygon."""
    from matplotlib.path import Path  # slow to import

    return Path(CONCEPT_POLYGON).contains_points(points)


def make_mixture_bags(
    alpha: float,
    *,
    n_positive: int = 30,
    n_negative: int = 30,
    bag_size: int = 40,
    fixed_count: bool = False,
    random_state: Seed = None,
) -> Dataset:
    """Bags that follow Eq. 1 of the second paper, on the polygon of Gehler and Chapelle.

    Each instance of a positive bag is from the concept with probability `alpha`, and a bag that would have
    none gets one. Points are uniform within their region. `instance_y` holds the true labels. With
    `fixed_count`, every positive bag has ``round(alpha * bag_size)`` concept instances instead.
    """
    rng = check_random_state(random_state)
    y = _labels(n_positive, n_negative, bag_size)
    concept = sample_instance_labels(alpha, y, bag_size, rng, fixed_count).ravel()
    points = np.empty((len(concept), 2))
    wrong = np.arange(len(concept))
    while len(wrong):
        points[wrong] = rng.uniform(-3, 3, (len(wrong), 2))
        wrong = wrong[in_concept(points[wrong]) != concept[wrong]]
    return Dataset(np.split(points, len(y)), y, instance_y=np.split(concept, len(y)))


def make_digit_bags(
    alpha: float,
    *,
    digit: int = 8,
    n_positive: int = 25,
    n_negative: int = 25,
    bag_size: int = 10,
    random_state: Seed = None,
) -> Dataset:
    """Bags of scikit-learn's 8 × 8 digits, in which `digit` is the concept. No image is used twice.

    The instance labels are sampled as in :func:`make_mixture_bags`. There are about 180 images of a digit.
    """
    from sklearn.datasets import load_digits  # slow to import

    rng = check_random_state(random_state)
    y = _labels(n_positive, n_negative, bag_size)
    concept = sample_instance_labels(alpha, y, bag_size, rng)
    images, digits = load_digits(return_X_y=True)
    bags = np.empty((*concept.shape, images.shape[1]))
    for slots, supply in ((concept == 1, images[digits == digit]), (concept == 0, images[digits != digit])):
        if slots.sum() > len(supply):
            raise ValueError(f"These bags need {slots.sum()} images of a kind that has only {len(supply)}.")
        bags[slots] = rng.permutation(supply)[: slots.sum()]
    return Dataset(list(bags), y, instance_y=list(concept))


def make_cluster_bags(
    alpha: float,
    *,
    spread: float = 0.5,
    bag_effect: float = 0.0,
    class_effect: float = 0.0,
    n_positive: int = 100,
    n_negative: int = 200,
    bag_size: int = 10,
    random_state: Seed = None,
) -> Dataset:
    """Bags that can violate the mixture assumption, in one way at a time.

    There are 11 Gaussian clusters, one on each axis at distance 3. The last is the concept.

    Parameters
    ----------
    spread : float
        The clusters' standard deviation. A wide concept overlaps the background.
    bag_effect : float
        The standard deviation of a shift that a whole bag shares, so its instances are not independent.
    class_effect : float in [0, 1]
        How much positive bags favour the first five background clusters, and negative bags the others.
        At 0 both have one background, as Eq. 1 assumes. At 1 they share none.
    """
    rng = check_random_state(random_state)
    y = _labels(n_positive, n_negative, bag_size)
    concept = sample_instance_labels(alpha, y, bag_size, rng)
    sign = 2 * y[:, None] - 1
    last_five = rng.random_sample(concept.shape) < (1 - class_effect * sign) / 2
    cluster = np.where(concept, 10, 5 * last_five + rng.randint(5, size=concept.shape))
    centres = 3 * np.eye(11)
    bags = rng.normal(centres[cluster], spread)
    bags += rng.normal(0, bag_effect, (len(y), 1, 11))
    return Dataset(list(bags), y, instance_y=list(concept))


def sample_instance_labels(
    alpha: float, y: np.ndarray, bag_size: int, rng: np.random.RandomState, fixed_count: bool = False
) -> np.ndarray:
    """A row of 0 and 1 for each bag. A positive bag has at least one concept instance."""
    if not 0 < alpha <= 1:
        raise ValueError(f"alpha must be above 0 and at most 1; got {alpha!r}.")
    sampled = round(alpha * bag_size) if fixed_count else rng.binomial(bag_size, alpha, len(y))
    counts = y * np.maximum(sampled, 1)
    return (np.arange(bag_size) < counts[:, None]).astype(int)


def _labels(n_positive: int, n_negative: int, bag_size: int) -> np.ndarray:
    check_count("n_positive", n_positive, minimum=0)
    check_count("n_negative", n_negative, minimum=0)
    check_count("bag_size", bag_size)
    return np.repeat([1, 0], [n_positive, n_negative])
