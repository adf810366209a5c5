import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from threadpoolctl import threadpool_limits

from milpaper import bag_dissimilarities, load_dataset, precompute_dissimilarities

POOLING = {"minmin": np.min, "meanmin": np.mean, "maxmin": np.max}
every_measure = pytest.mark.parametrize("measure", POOLING)


def brute_force(A, B, measure):
    return np.array([[POOLING[measure](cdist(a, b, "sqeuclidean").min(axis=1)) for b in B] for a in A])


def random_bags(rng, count, largest, features=3):
    return [rng.normal(size=(rng.integers(1, largest + 1), features)) for _ in range(count)]


@pytest.mark.parametrize(
    ("measure", "there", "back"), [("minmin", 1, 1), ("meanmin", 14 / 3, 1), ("maxmin", 9, 1)]
)
def test_values_worked_by_hand(measure, there, back):
    bags = [[[0], [3], [4]], [[1]]]  # the squared distances are 1, 4 and 9
    assert_array_equal(bag_dissimilarities(bags, measure=measure), [[0, there], [back, 0]])


@every_measure
@pytest.mark.parametrize(("count", "largest"), [(150, 2), (40, 70), (4, 2600)])
def test_agrees_with_brute_force(rng, measure, count, largest):
    A, B = random_bags(rng, count, largest), random_bags(rng, count // 2, largest)
    assert_allclose(bag_dissimilarities(A, measure=measure), brute_force(A, A, measure), rtol=1e-9)
    pairs = precompute_dissimilarities(A, B, measure=measure)
    assert_allclose(pairs[..., 0], brute_force(A, B, measure), rtol=1e-9)
    assert_allclose(pairs[..., 1], brute_force(B, A, measure).T, rtol=1e-9)


@every_measure
def test_equal_bags_give_zero_and_equal_rows(rng, measure):
    bags = random_bags(rng, 60, 20, features=30)
    copies = [rng.permutation(bag) for bag in bags]
    matrix = bag_dissimilarities(bags + copies, measure=measure)
    assert_array_equal(matrix[:60], matrix[60:])
    assert_array_equal(matrix[:, :60], matrix[:, 60:])
    assert not matrix.diagonal(60).any()
    assert not bag_dissimilarities(bags, copies, measure=measure).diagonal().any()


def test_a_subset_is_at_zero_one_way(rng):
    bag = rng.normal(size=(9, 5))
    matrix = bag_dissimilarities([bag[:4], bag, bag + 1])
    assert matrix[0, 1] == 0 < matrix[1, 0]


@every_measure
def test_close_points_far_from_the_origin_and_from_each_other(rng, measure):
    bags = [1e-3 * bag + rng.choice([-1e8, 1e8]) for bag in random_bags(rng, 30, 6)]
    assert_allclose(bag_dissimilarities(bags, measure=measure), brute_force(bags, bags, measure), rtol=1e-9)


def test_whole_numbers_give_exact_distances():
    bags = load_dataset("musk1").bags
    assert_array_equal(bag_dissimilarities(bags), brute_force(bags, bags, "meanmin"))


def test_the_number_of_threads_changes_nothing(rng):
    bags = random_bags(rng, 200, 40)
    with threadpool_limits(1):
        serial = bag_dissimilarities(bags)
    assert_array_equal(bag_dissimilarities(bags), serial)


def test_memory_is_not_quadratic_in_the_instances(rng):
    bags = list(rng.normal(size=(2, 6000, 4)))
    tracemalloc.start()
    bag_dissimilarities(bags)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 6000 * 6000 * 8 / 5


def test_a_huge_result_is_refused():
    with pytest.raises(ValueError, match="max_prototypes"):
        bag_dissimilarities(np.zeros((16_000, 1, 1)))


def test_an_unknown_measure_lists_the_known_ones():
    with pytest.raises(ValueError, match="'minmin', 'meanmin', 'maxmin'"):
        bag_dissimilarities([[[0]]], measure="hausdorff")
