import numpy as np
import pytest

from milpaper.experiments.mechanism import count_matches, single_prototype_aucs, thin


@pytest.mark.parametrize(
    ("thinning", "counts"), [("1:1", [20, 20]), ("1:6", [120, 20]), ("control", [36, 4])]
)
def test_thinning_keeps_distinct_training_bags_in_the_right_numbers(thinning, counts):
    y = (np.arange(400) % 20 == 0).astype(int)
    train = np.arange(0, 400, 2)
    kept = thin(train, y, thinning, np.random.RandomState(0))
    assert np.bincount(y[kept]).tolist() == counts
    assert len(set(kept)) == len(kept) and set(kept) <= set(train)


def test_matches_worked_by_hand():
    # The concept instances are 10 and 4. The first finds the second, which finds the background at 0.
    bags = [np.array([[0.0], [10]]), np.array([[1.0], [2], [4]]), np.array([[3.5]])]
    found = count_matches(bags, [np.array([0, 1]), np.array([0, 0, 1]), np.array([0])])
    expected = {"used_by_positive": 1 / 2, "right": 1 / 2, "chance": 5 / 12, "used_by_negative": 1 / 2}
    assert found == pytest.approx(expected)


def test_only_the_directions_of_cd_see_a_concept_that_lies_apart():
    bags = [np.array([[0.0], [9]])] * 3 + [np.array([[0.0], [0]])] * 3
    y = np.repeat([1, 0], 3)
    areas = single_prototype_aucs(bags, y, [np.array([0, label]) for label in y])
    assert [areas[each] for each in ("from_positive", "from_concept", "to_negative")] == [100] * 3
    assert [areas[each] for each in ("to_positive", "from_negative")] == [50] * 2
