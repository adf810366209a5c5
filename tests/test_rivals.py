"""Each rival on a case worked by hand or against a plain definition, and the search that they share."""

import pickle
from math import exp, sqrt

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import minimize
from scipy.sparse import csr_array
from scipy.spatial.distance import pdist
from scipy.special import entr, expit
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.metrics import roc_auc_score
from sklearn.svm import LinearSVC

import milpaper as mp
from milpaper.methods import make_model
from milpaper.rivals import kernels, mi_kernel
from milpaper.rivals.alp_svm import ALPSVM, Annealing, update_beliefs
from milpaper.rivals.citation_knn import CitationKNN, CitationVote, MinMin
from milpaper.rivals.instance_svm import WarmSVM
from milpaper.rivals.mi_kernel import MIKernelSVM, SetKernel
from milpaper.rivals.miles import MILES, ConceptSelector, NearestToConcepts
from milpaper.rivals.relabel_svm import Relabelling, RelabelSVM
from milpaper.rivals.scaling import SCALINGS, make_scaler
from milpaper.rivals.search import coordinate_search, inner_folds
from milpaper.rivals.summaries import BagSummary
from milpaper.rivals.svr_svm import SVRSVM, least_sum, project
from milpaper.rivals.witness_svm import WitnessChoice, WitnessSVM

RIVALS = [CitationKNN, MIKernelSVM, MILES, RelabelSVM, WitnessSVM, ALPSVM, SVRSVM]


def on_a_line(*bags):
    return [np.array(bag, dtype=float)[:, None] for bag in bags]


def unsearched(rival, **settings):
    return rival(grid={name: values[:1] for name, values in rival.GRID.items()}, **settings)


def test_minmin_equals_the_definition(toy):
    bags = toy[0]
    expected = [[mp.bag_dissimilarity(a, b, measure="minmin") for b in bags[:9]] for a in bags[5:]]
    assert_allclose(MinMin().fit(bags[:9]).transform(bags[5:]), expected, atol=1e-5)


def test_citation_knn_by_hand():
    bags = on_a_line([0], [1], [2], [3], [10], [30])
    space = MinMin().fit(bags)
    vote = CitationVote(references=1).fit(space.transform(bags), np.array([0, 0, 0, 0, 1, 1]))
    # The third nearest of each training bag is 3, 2, 2, 3, 9 and 28 away.
    assert_allclose(vote.reach_, np.square([3, 2, 2, 3, 9, 28]))
    # 5.5 has the reference 3, and the citers 3, 10 and 30. For 6.5, the references 3 and 10 tie.
    margins = vote.decision_function(space.transform(on_a_line([5.5], [6.5], [-1, 100])))
    assert_allclose(margins + 0.5, [2 / 4, 3 / 4, 0])
    assert vote.predict(space.transform(on_a_line([5.5], [6.5]))).tolist() == [0, 1]


@pytest.mark.parametrize("max_exact", [100, 1])
def test_the_mi_kernel_by_hand(max_exact, monkeypatch):
    monkeypatch.setattr(mi_kernel, "MAX_EXACT", max_exact)
    bags = on_a_line([0, 1], [2])
    between = (exp(-4) + exp(-1)) / 2 / sqrt((1 + exp(-1)) / 2)
    kernel = SetKernel(gamma=1)
    assert_allclose(kernel.fit_transform(bags, np.array([0, 1])), [[1, between], [between, 1]], rtol=1e-5)
    assert_allclose(kernel.transform(on_a_line([1, 0, 0, 1])), [[1, between]], rtol=1e-5)
    assert (kernel.features_ is None) == (max_exact == 100)


def test_miles_by_hand():
    bags = on_a_line([0, 9], [3, 9], [0, 3], [3])
    y = np.array([1, 1, 0, 0])
    nearest = NearestToConcepts().fit(bags, y).transform(bags)
    assert_allclose(nearest[[0, 3]], [[0, 0, 9, 0, 0, 9, 9], [9, 36, 0, 36, 9, 0, 0]])
    # Only the concept at 9 counts. Its centred similarity is ±½, so w + 4 C (1 - w / 2)² is least at 1.5.
    model = ConceptSelector(gamma=2, C=1).fit(nearest, y)
    weights = model.svm_.coef_[0]
    assert weights[[1, 3]].sum() == pytest.approx(1.5, abs=0.01)
    assert not weights[[0, 2, 4, 5, 6]].any()


@pytest.mark.parametrize("form", [np.asarray, csr_array])
def test_the_warm_svm_equals_scikit_learns_on_doubled_instances(form, rng):
    instances = rng.normal(size=(60, 4))
    svm = WarmSVM(form(instances), np.ones(60), C=2)
    for column in (0, 1):
        beliefs = expit(4 * instances[:, column] + 2)
        weights = np.concatenate([beliefs, 1 - beliefs])
        plain = LinearSVC(C=2, intercept_scaling=100, tol=1e-9)
        plain.fit(np.vstack([instances, instances]), np.repeat([1, 0], 60), sample_weight=weights)
        assert_allclose(svm.fit(beliefs, 1 - beliefs), plain.decision_function(instances), atol=0.02)


def test_mi_svm_and_its_witness_form_by_hand():
    bags = on_a_line([-2, 4, 6], [-1, 6], [-2, 0], [-1])
    y = np.array([1, 1, 0, 0])
    # With a hard margin, mi-SVM must keep 4 positive and splits 0 from it. MI-SVM needs only the 6s.
    # Its threshold then moves halfway between the bags' best instances, 0 and 6.
    scores = Relabelling(C=1000).fit(bags, y).score_instances(on_a_line([1, 3, 5]))
    assert_allclose(scores[0], [-1, 0, 1], atol=0.02)
    scores = WitnessChoice(C=1000).fit(bags, y).score_instances(on_a_line([0, 3, 6]))
    assert_allclose(scores[0], [-1, 0, 1], atol=0.02)


def test_mi_svm_keeps_one_instance_of_a_positive_bag_positive():
    bags = on_a_line([4], [-1], [0], [0])
    # Least squares on (4, 1), (-1, 1), (0, -1) and (0, -1), all of which are inside the margin.
    svm = Relabelling(C=1000)._train(bags, np.array([1, 1, 0, 0]))
    assert tuple(svm.coefficients) == pytest.approx((12 / 59, -9 / 59), abs=0.01)


def test_the_beliefs_minimise_their_objective(rng):
    costs = rng.normal(size=9)
    beliefs = update_beliefs(costs, np.array([4, 5]), temperature=0.5, C2=3, share=0.7)

    def objective(p, own_costs):
        return p @ own_costs - 0.5 * np.sum(entr(p) + entr(1 - p)) + 3 * (p.sum() - 0.7 * len(p)) ** 2

    for bag in (slice(0, 4), slice(4, 9)):
        start = np.full(len(costs[bag]), 0.5)
        best = minimize(objective, start, args=(costs[bag],), bounds=[(1e-6, 1 - 1e-6)] * len(start))
        assert_allclose(beliefs[bag], best.x, atol=0.002)


def test_the_beliefs_of_a_bag_sum_to_at_least_one():
    # The sigmoids are 1/4 and 1/8 in the first bag, and underflow in the second.
    costs = np.array([np.log(3), np.log(7), 5000, 6000])
    beliefs = update_beliefs(costs, np.array([2, 2]), temperature=1, C2=1, share=0.1)
    assert_allclose(beliefs, [2 / 3, 1 / 3, 1, 0])


@pytest.mark.parametrize(("share", "boundary"), [(1 / 3, 5), (2 / 3, 3), (1, 1)])
def test_alp_svm_by_hand(share, boundary):
    # A strong pull makes the largest one, two or three instances positive. The margin lies halfway.
    bags = on_a_line([2, 4, 6], [-2, -1, 0])
    model = Annealing(C=100, C2=1e6, share=share).fit(bags, np.array([1, 0]))
    assert -model.intercept_ / model.coef_[0] == pytest.approx(boundary, abs=0.05)


@pytest.mark.parametrize("form", [np.asarray, csr_array])
@pytest.mark.parametrize("scaling", SCALINGS)
def test_a_scaling_gives_its_distances_in_median_units(scaling, form, rng):
    instances = rng.normal(3, [1, 50, 0.1], size=(11, 3))
    divisors = {
        "standardised": instances.std(axis=0),
        "unit length": np.linalg.norm(instances, axis=1, keepdims=True),
        "as given": 1,
    }
    expected = pdist(instances / divisors[scaling])
    bags = [form(instances[:4]), form(instances[4:])]
    scaled = np.vstack([csr_array(bag).toarray() for bag in make_scaler(scaling, bags).fit_transform(bags)])
    assert_allclose(pdist(scaled), expected / np.median(expected))


def test_a_sample_of_instances_favours_the_rare_class():
    bags = on_a_line(range(3), range(100, 150), range(200, 250))
    drawn = kernels.sample_instances(bags, np.array([1, 0, 0]), 10, random_state=0).ravel()
    assert len(set(drawn)) == 10 and drawn[:3].tolist() == [0, 1, 2]


def test_the_climb_scores_nothing_twice_and_keeps_the_first_of_equals():
    seen = []

    def score(setting):
        seen.append(tuple(setting.values()))
        return setting["a"] == 2

    assert coordinate_search({"a": [1, 2, 3], "b": [7], "c": [4, 5]}, score) == {"a": 2, "b": 7, "c": 4}
    assert seen == [(1, 7, 4), (2, 7, 4), (3, 7, 4), (2, 7, 5)]


@pytest.mark.parametrize(("n_bags", "held_out"), [(4, [2, 2]), (90, [30] * 3), (180, [60] * 2), (360, [120])])
def test_the_inner_folds_stop_at_a_hundred_bags(n_bags, held_out):
    assert [len(test) for _, test in inner_folds(np.arange(n_bags) % 2, 0)] == held_out


@pytest.mark.parametrize("rival", [rival for rival in RIVALS if rival is not ALPSVM])
def test_the_search_finds_the_scaling_that_works(rival, rng):
    # A loud feature drowns the one that matters, until they are standardised.
    y = (np.arange(60) % 5 == 0).astype(int)
    bags = [rng.normal([0, 4 * label], [1e4, 1], size=(3, 2)) for label in y]
    model = rival(grid={"scaling": ["as given", "standardised"]}).fit(bags[:40], y[:40])
    assert model.best_params_["scaling"] == "standardised"
    assert roc_auc_score(y[40:], model.decision_function(bags[40:])) > 0.95


@pytest.mark.parametrize("rival", RIVALS)
def test_labels_pickles_and_sparse_bags(rival, rng):
    y = np.tile(["ill", "well"], 20)
    bags = [rng.poisson([1, 1, 1, 0, 30 * (label == "ill")], size=(4, 5)) for label in y]
    sparse = [csr_array(bag) for bag in bags]
    model = unsearched(rival, pos_label="ill")
    with pytest.raises(NotFittedError):
        model.predict(bags)
    for given in (bags, sparse):
        fitted = pickle.loads(pickle.dumps(clone(model).fit(given[:30], y[:30])))
        assert fitted.score(given[30:], y[30:]) >= 0.9
        assert_array_equal(fitted.decision_function(given) > 0, fitted.predict(given) == "well")
        assert_allclose(fitted.decision_function(bags), fitted.decision_function(sparse))


@pytest.mark.parametrize("rival", RIVALS)
def test_one_bag_of_a_class_and_equal_instances(rival):
    bags = [np.ones((2, 3))] * 5
    assert np.isfinite(rival().fit(bags, [1, 0, 0, 0, 0]).decision_function(bags)).all()


def test_summaries_of_sparse_bags():
    bags = [csr_array([[0, 5], [4, 0]]), csr_array([[-2, 0]])]
    assert BagSummary("minmax").fit_transform(bags).tolist() == [[0, 0, 4, 5], [-2, 0, -2, 0]]


def test_mi_svm_finds_the_concept_instances():
    data = mp.make_mixture_bags(0.4, n_positive=20, n_negative=20, bag_size=10, random_state=0)
    model = RelabelSVM().fit(data.bags[::2], data.y[::2])
    scores = model.score_instances(data.bags[1::2])
    assert roc_auc_score(np.concatenate(data.instance_y[1::2]), np.concatenate(scores)) > 0.9
    assert_array_equal([each.max() for each in scores], model.decision_function(data.bags[1::2]))


@pytest.mark.parametrize(
    ("grid", "message"),
    [
        ({"width": [1]}, "'width', but the parameters are scaling, gamma, C"),
        ({"C": 1}, "list of values for 'C'"),
        ({"scaling": "as given"}, "list of values for 'scaling'"),
        ({"gamma": [0]}, "above zero for 'gamma'"),
        ({"gamma": ["scale"]}, "above zero for 'gamma'"),
        ({"scaling": ["log"]}, "scaling must be one of"),
    ],
)
def test_a_bad_grid_is_refused(grid, message, toy):
    with pytest.raises(ValueError, match=message):
        MILES(grid=grid).fit(*toy)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("method", ["mi-kernel", "miles", "citation-knn"])
def test_far_outliers_overflow_no_kernel(toy, rng, method):
    bags, y = toy
    outliers = [rng.normal(0, 1e5, (1, 2)) for _ in range(8)]
    model = make_model(method).set_params(model__grid={"scaling": ["as given"]})
    model.fit(bags + outliers, [*y, *[0, 1] * 4])
    assert np.isfinite(model.decision_function(bags + outliers)).all()


def test_the_least_sum_of_ratios_by_hand():
    assert_allclose([least_sum(m) for m in (1, 2, 42)], [1, 2, 10.5 + 3 + 1])


@pytest.mark.parametrize("total", [0.1, 3, 20])
def test_the_projection_of_ratios_equals_a_general_solver(total, rng):
    ratios = rng.normal(size=7)
    found = minimize(
        lambda each: np.sum((each - ratios) ** 2),
        np.full(7, total),
        bounds=[(0, None)] * 7,
        constraints={"type": "ineq", "fun": lambda each: each.sum() - total},
        tol=1e-12,
    )
    assert_allclose(project(ratios, total), found.x, atol=1e-5)


def test_svr_svm_finds_the_witnesses_and_their_rate():
    known, new = (
        mp.make_cluster_bags(0.4, n_positive=15, n_negative=15, random_state=seed) for seed in (0, 1)
    )
    model = unsearched(SVRSVM).fit(known.bags, known.y)
    assert roc_auc_score(np.ravel(new.instance_y), np.ravel(model.score_instances(new.bags))) > 0.95
    assert model.witness_rate_ == pytest.approx(np.mean(known.instance_y[:15]), abs=0.1)
