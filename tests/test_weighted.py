import numpy as np
from scipy.spatial.distance import cdist

from milpaper import ConceptWeightedSpace, make_mixture_bags, weighted


def test_the_space_agrees_with_brute_force_in_any_batches(toy, monkeypatch):
    bags, y = toy
    monkeypatch.setattr(weighted, "DISTANCES_IN_BATCH", 500)
    space = ConceptWeightedSpace().fit(bags, y)
    expected = [
        [w @ cdist(R, bag, "sqeuclidean").min(axis=1) for R, w in zip(bags[:12], space.weights_, strict=True)]
        for bag in bags
    ]
    np.testing.assert_allclose(space.transform(bags), expected, rtol=1e-9)


def test_the_weight_goes_to_the_concept():
    data = make_mixture_bags(0.3, random_state=0)
    weights = np.array(ConceptWeightedSpace().fit(data.bags, data.y).weights_)
    assert (weights * data.instance_y[:30]).sum(axis=1).mean() > 0.6


def test_weights_worked_by_hand():
    # θ is 2/3, so the posteriors 1, 2/3 and 1/3 have the weights 1, 3/4 and 0.
    np.testing.assert_allclose(
        weighted.prototype_weights(np.array([1, 2 / 3, 1 / 3]), 0.5, 0.5), [4 / 7, 3 / 7, 0], atol=1e-12
    )
    np.testing.assert_array_equal(weighted.prototype_weights(np.zeros(2), 0.5, 0.5), [0.5, 0.5])


def test_max_prototypes_bounds_the_distances_and_changes_no_weight(toy):
    bags, y = toy
    full = ConceptWeightedSpace().fit(bags, y)
    few = ConceptWeightedSpace(max_prototypes=3).fit(bags, y)
    columns = [[bag.tolist() for bag in bags].index(prototype.tolist()) for prototype in few.prototypes_]
    assert len(columns) == 3
    np.testing.assert_allclose(few.transform(bags), full.transform(bags)[:, columns], rtol=1e-9)
