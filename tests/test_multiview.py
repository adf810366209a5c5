import pickle
import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist
from scipy.special import expit, logsumexp, softmax
from sklearn.linear_model import Ridge
from sklearn.model_selection import LeaveOneGroupOut, StratifiedKFold, cross_val_predict
from sklearn.preprocessing import normalize

from milpaper import BagScaler, MultiViewClassifier, bag_dissimilarity, make_distribution_bags
from milpaper.bags.arrays import take
from milpaper.datasets.rare import FAINT, RARE
from milpaper.evaluation import auc
from milpaper.experiments.multiview import ablate
from milpaper.multiview import ChanceWarning, experts, heat_map, prototypes, stacking, views
from milpaper.multiview.direction import soft_maximum
from milpaper.multiview.folds import N_FOLDS, Folds
from milpaper.multiview.novelty import Novelty
from milpaper.multiview.ridge import PENALTIES, fit_ridges
from milpaper.multiview.screen import Screen, screen
from milpaper.multiview.whole_bags import NEAR, meanmins
from milpaper.rivals import make_summary_classifier

pytestmark = pytest.mark.filterwarnings("ignore::milpaper.multiview.ChanceWarning")


def witness_bags(rng, y, shift=3.0, size=6, n_features=4):
    """Noise, but for the first instance of a bag of class k > 0, which is shifted in feature k."""
    bags = rng.normal(size=(len(y), size, n_features))
    bags[:, 0] += shift * np.eye(n_features)[y] * (y > 0)[:, None]
    return list(bags)


@pytest.mark.parametrize("form", [np.array, csr_array])
def test_the_views_and_the_distances_against_their_definitions(toy, form, monkeypatch):
    monkeypatch.setattr(prototypes, "TILE", 100)
    bags = toy[0][:5]
    expected = {
        "standardised": BagScaler().fit_transform(bags),
        "as given": [bag / np.sqrt(np.vstack(bags).var(axis=0).sum()) for bag in bags],
        "unit length": list(map(normalize, bags)),
    }
    given = list(map(form, bags))
    for name, view in views.make_views(given).items():
        new, *known = expected[name]
        kept = prototypes.Prototypes(given[1:], view)
        seen = kept.measure(view(given[0]))
        assert_allclose(
            seen.from_instances, cdist(np.vstack(known), new, "sqeuclidean").min(axis=1), atol=1e-12
        )
        rows = [*meanmins(seen, kept), *np.hstack([seen.to_prototypes, seen.means])]
        for row, bag in zip(rows, [new, *new[:, None]], strict=True):
            to, back = zip(*[(bag_dissimilarity(bag, each), bag_dissimilarity(each, bag)) for each in known])
            assert_allclose(row, to + back, atol=1e-12)


def test_the_soft_maximum_and_its_derivative(rng):
    scores = rng.normal(size=(2, 7))
    pooled, attention = soft_maximum(scores, np.array([3, 4]))
    assert_allclose(pooled[:, 1], logsumexp(scores[:, 3:], axis=1) - np.log(4))
    assert_allclose(attention[:, :3], softmax(scores[:, :3], axis=1))


def test_folds_keep_groups_whole_and_spread_each_class():
    y = np.repeat([0, 1, 2], [20, 10, 10])
    folds = Folds(y, np.arange(40) // 2)
    assert_array_equal(folds.numbers[::2], folds.numbers[1::2])
    assert_array_equal(folds.own.sum(axis=0), np.repeat([16, 8, 8], N_FOLDS))
    assert not (folds.own + folds.rest)[np.arange(40), folds.numbers].any()


def test_no_held_out_opinion_depends_on_the_label_of_its_bag(rng):
    """The sixth bag of each class is in the first fold, so swapping their labels moves no fold."""
    y = np.arange(12) % 2
    bags = witness_bags(rng, y)
    view = views.make_views(bags)["standardised"]
    fitted = experts.ViewExperts(prototypes.Prototypes(bags, view), Novelty(np.vstack(bags), view))
    swapped = np.append(y[:10], [1, 0])
    before, after = (
        fitted.fit_score(bags, bags, bags, np.arange(12), Folds(labels, np.arange(12)))
        for labels in (y, swapped)
    )
    for expert in ("exemplars", "direction"):
        assert_allclose(after[expert][10:], before[expert][10:], atol=1e-9)
        assert not np.allclose(after[expert][2:10], before[expert][2:10])


@pytest.mark.parametrize("name", ["rare-points/10", "rare-points/faint", "rare-digits/9"])
@pytest.mark.parametrize("concept_in", [1, 0])
def test_a_rare_witness_is_found_in_either_class_and_ranks_first(name, concept_in):
    data = RARE[name](np.random.RandomState(1))
    y = data.y == concept_in
    areas, firsts = [], []
    for train, test in StratifiedKFold(3).split(y, y):
        model, new = MultiViewClassifier().fit(take(data.bags, train), y[train]), take(data.bags, test)
        areas.append(auc(y[test], model.decision_function(new)))
        called = test[(model.predict(new) == concept_in) & (data.y[test] == 1)]
        for i, evidence in zip(called, model.score_instances(take(data.bags, called))):
            firsts.append(data.instance_y[i][np.argmax((2 * concept_in - 1) * evidence)])
    assert np.mean(areas) > 80 and len(firsts) > 21 and np.mean(firsts) > 0.85


def test_witnesses_that_are_unlike_each_other_need_the_novelty(rng):
    y = np.arange(100) % 2
    bags = rng.normal(size=(100, 40, 30))
    bags[y == 1, 0] *= 2
    scores = ablate(list(bags[:40]), y[:40], list(bags[40:]))
    assert auc(y[40:], scores["nothing"]) > 95 > 90 > auc(y[40:], scores["novelty"])
    model = MultiViewClassifier().fit(bags[:40], y[:40])
    assert_allclose(scores["nothing"], model.decision_function(bags[40:]))


@pytest.mark.parametrize("name", FAINT)
def test_a_common_faint_concept_is_found_as_well_as_by_the_mean(name):
    known, new = (FAINT[name](np.random.RandomState(seed)) for seed in (1, 2))
    scores = ablate(known.bags, known.y, new.bags)
    mean = auc(new.y, make_summary_classifier().fit(known.bags, known.y).decision_function(new.bags))
    assert auc(new.y, scores["nothing"]) > mean - 3 > auc(new.y, scores["bag mean"])


def test_a_concept_without_witnesses_is_still_found():
    known, new = (make_distribution_bags(random_state=seed) for seed in (0, 1))
    assert MultiViewClassifier().fit(known.bags, known.y).score(new.bags, new.y) > 0.85


def test_shuffled_labels_give_chance_and_the_share_of_positives(rng):
    y = (np.arange(160) % 4 == 0).astype(int)
    areas, distances = [], []
    for _ in range(8):
        bags = witness_bags(rng, y)
        shuffled = rng.permutation(y)
        chances = MultiViewClassifier().fit(bags[:60], shuffled[:60]).predict_proba(bags[60:])[:, 1]
        areas.append(auc(shuffled[60:], chances))
        distances.append(np.abs(chances - shuffled[:60].mean()).mean())
    assert abs(np.mean(areas) - 50) < 7 and np.mean(distances) < 0.05


@pytest.mark.parametrize("shape", [(900, 3, 200), (300, 60, 100)])
def test_a_rare_class_of_noise_is_at_chance_although_all_its_bags_are_prototypes(rng, shape):
    model = MultiViewClassifier().fit(rng.normal(size=shape), np.arange(shape[0]) % 8 == 0)
    assert model.at_chance_ and model.held_out_auc_ < 65


def test_the_curve_worked_by_hand(monkeypatch):
    """Three of each class count as 4/5 of a member each, and the curve can pass through that."""
    scores, y = np.repeat([[0.0, 1], [0, 3]], 3, axis=0), np.repeat([0, 1], 3)
    noisy = scores + np.outer([-1, 0, 1, -1, 0, 1], [0, 1])
    doubtful, _ = stacking.fit_curve(noisy, y)
    monkeypatch.setattr(stacking, "CHANCE_GAIN", 0)
    slope, offsets = stacking.fit_curve(scores, y)
    assert_allclose(expit(slope * np.array([1, 3]) + np.diff(offsets)), [1 / 5, 4 / 5], atol=1e-6)
    gain = -3 * np.log(4 / 10)  # the classes leave 4 of the sum of squares of 10
    assert doubtful == pytest.approx(stacking.fit_curve(noisy, y)[0] * gain**2 / (gain**2 + 9))


def test_the_stacking_finds_the_law_behind_three_classes(rng):
    scores = rng.normal(size=(3, 20_000, 3))
    limited = stacking.LIMIT * np.tanh(scores / stacking.LIMIT)
    y = rng.multinomial(1, softmax(limited[0] + limited[1] / 2 + [0, 1, -1], axis=1)).argmax(axis=1)
    fitted = stacking.Stacking()
    fitted.fit_score(
        {("exemplars", view): each for view, each in zip("abc", scores)}, Folds(y, np.arange(len(y)))
    )
    assert_allclose(fitted.weights, np.outer([1, 0.5, 0], [1, 1, 1]), atol=0.07)
    assert_allclose(fitted.offsets - fitted.offsets[0], [0, 1, -1], atol=0.1)


@pytest.mark.parametrize("counts", [(2, 2), (3, 2), (2, 3), (2, 20)])
@pytest.mark.parametrize("shape", [(1, 1), (8, 3)])
def test_a_few_clearly_separated_bags_get_the_right_labels(rng, counts, shape):
    y, new = np.repeat([0, 1], counts), np.arange(10) % 2
    bags, new_bags = ([rng.normal(1 + 8 * label, 0.3, shape) for label in labels] for labels in (y, new))
    assert_array_equal(MultiViewClassifier().fit(bags, y).predict(new_bags), new)


@pytest.mark.parametrize(
    ("counts", "has_interval", "at_chance"),
    [((3, 2), False, True), ((5, 5), True, True), ((4, 60), False, False), ((10, 10), True, False)],
)
def test_a_perfect_auc_is_judged_by_the_number_of_bags(rng, recwarn, counts, has_interval, at_chance):
    y = np.repeat([0, 1], counts)
    model = MultiViewClassifier().fit([rng.normal(9 * label, 0.3, (2, 2)) for label in y], y)
    assert model.held_out_auc_ == 100 and (model.held_out_interval_ is not None) == has_interval
    assert model.at_chance_ is at_chance is any(each.category is ChanceWarning for each in recwarn)


def test_the_interval_counts_groups_and_holds_the_auc_on_new_bags(rng):
    y, new = np.arange(30) % 2, np.arange(300) % 2
    new_bags, covered = witness_bags(rng, new), []
    for _ in range(12):
        model = MultiViewClassifier().fit(bags := witness_bags(rng, y), y)
        low, high = model.held_out_interval_
        covered.append(low <= auc(new, model.decision_function(new_bags)) <= high and high - low < 65)
    assert sum(covered) >= 11
    assert MultiViewClassifier().fit(bags, y, groups=np.arange(30) % 8).held_out_interval_ is None


def test_a_few_large_sites_with_both_classes_can_beat_chance(rng):
    y, sites = np.arange(120) % 2, np.arange(120) // 40
    model = MultiViewClassifier().fit(witness_bags(rng, y, shift=9), y, groups=sites)
    assert model.held_out_interval_ is None and not model.at_chance_


def hidden_among(rng, y, kind):
    """Bags of 600 × 48, whose first two instances are witnesses in a positive bag."""
    bags = rng.normal(size=(len(y), 600, 48))
    if "artefacts" in kind:
        bags[:, -120:] *= 3
    if "inside" in kind:  # as far from the centre as any instance
        bags[y == 1, :2] = 0.95 * np.sign(np.arange(48) % 2 - 0.5) + 0.3 * bags[y == 1, :2]
    else:
        bags[y == 1, :2] += 1.3
    return list(bags)


def standardised_screen(bags, rng):
    pool = rng.permutation(np.vstack(bags))[: experts.POOL_SIZE]
    return [Screen(pool, bags[:8], Novelty(pool, views.make_views(bags)["standardised"]).centres)]


@pytest.mark.parametrize("kind", ["apart", "inside", "apart, artefacts", "inside, artefacts"])
def test_the_screen_keeps_a_witness_that_a_sample_would_lose(rng, kind):
    y = np.arange(20) % 2
    bags = hidden_among(rng, y, kind)
    screens = standardised_screen(bags, rng)
    found = []
    for bag in hidden_among(rng, np.ones(20), kind):
        kept, whole = screen(bag, screens, 96, 600)
        assert whole is bag and len(np.unique(kept, axis=0)) == 96 and np.isin(kept, bag).all()
        found.append(np.isin(bag[:2, 0], kept).any())
    assert np.mean(found) >= 0.9  # a plain sample has 0.3


def test_the_screen_keeps_a_loose_cluster_among_noise_of_every_strength(rng):
    """Many noisy instances are as far from the background as a witness, so that distance misses it."""
    centres = rng.normal(0, 0.5, (9, 256))
    kinds = rng.choice(8, (12, 1000))
    kinds[::2, :4] = 8
    bags = centres[kinds] + rng.normal(size=(12, 1000, 256))
    bags[:, -150:] += rng.uniform(0, 1.5, (12, 150, 1)) * rng.normal(size=(12, 150, 256))
    bags = list(bags)
    screens = standardised_screen(bags, rng)
    assert np.mean([np.isin(bag[:4, 0], screen(bag, screens, 96)[0]) for bag in bags[::2]]) >= 0.9


def clustered_bags(rng, centres, n_bags, size):
    """Each bag has its own shares of the clusters."""
    kinds = [rng.choice(len(centres), size, p=rng.dirichlet(np.full(len(centres), 3))) for _ in range(n_bags)]
    return (centres[kinds] + rng.normal(size=(n_bags, size, centres.shape[1]))).astype(np.float32)


def test_a_concept_midway_between_two_clusters_is_found(rng):
    """It is no farther from the background than many others, and no direction points at it."""
    centres, y = rng.normal(0, 0.5, (8, 256)), np.arange(60) % 2
    bags = clustered_bags(rng, centres, 60, 1000)
    bags[y == 1, :10] = centres[:2].mean(axis=0) + rng.normal(size=(30, 10, 256))
    assert auc(y[30:], MultiViewClassifier().fit(bags[:30], y[:30]).decision_function(bags[30:])) > 90


def test_novelty_worked_by_hand():
    """The 32 rows allow two centres, which are at -1 and 1. Their mean squared distance from a row is 2."""
    rows, view = np.tile([[-1.0], [1.0]], (16, 1)), views.View(np.ones(1), False, False)
    scores = Novelty(rows, view).score(np.array([[1.0], [-4.0]]))["novelty"]
    assert_allclose(scores[:, 0], np.log1p(9 / (2 * NEAR)) * np.array([-0.5, 0.5]))


def test_the_heat_maps_linear_score_against_its_definition(rng):
    y = (np.arange(30) % 3 == 0).astype(int)
    bags = np.array(witness_bags(rng, y))
    fitted = MultiViewClassifier().fit(bags, y).heat_map_
    inputs = fitted.stacking.standardised(fitted.experts.score_instances(np.vstack(bags)))
    evidence = (np.log1p(np.exp(inputs)) * fitted.weights)[:, 1:-1].sum(axis=1)  # without the two ridges
    attention = softmax(heat_map.SHARPNESS * evidence.reshape(30, 6, 2) / evidence.std(axis=0).max(), axis=1)
    for label in (0, 1):
        attended = (attention[..., [label]] * bags).sum(axis=1) / np.vstack(bags).std(axis=0)
        difference = attended[y == label].mean(axis=0) - attended[y != label].mean(axis=0)
        assert_allclose(normalize([fitted.coef[:, label]]), normalize([difference]), atol=1e-6)


def test_the_heat_map_shows_a_common_concept_that_is_neither_linear_nor_compact(rng):
    """The concept is a ring around the background. Only the ridge on whole bags learns it."""
    y, truth = np.arange(80) % 2, np.tile(np.arange(30) < 12, 10)
    bags, angles = rng.normal(size=(80, 30, 2)), rng.uniform(0, 2 * np.pi, (40, 12))
    bags[y == 1, :12] = 0.3 * bags[y == 1, :12] + 2.5 * np.stack([np.cos(angles), np.sin(angles)], axis=2)
    scores = MultiViewClassifier().fit(bags[:60], y[:60]).score_instances(bags[61::2])
    assert auc(truth, np.hstack(scores)) > 85


def test_the_heat_map_of_a_common_concept_is_as_good_as_the_means(rng):
    """Too few of the instances are screened to learn this from."""
    y, truth = np.arange(40) % 2, np.tile(np.arange(2000) < 1000, 5)
    bags = rng.normal(size=(40, 2000, 32))
    bags[y == 1, :1000] += 0.1
    scores = MultiViewClassifier(max_instances=10).fit(bags[:30], y[:30]).score_instances(bags[31::2])
    assert auc(truth, np.hstack(scores)) > auc(truth, bags[31::2].sum(axis=2).ravel()) - 3


def test_a_screened_model_finds_a_concept_inside_bags_full_of_artefacts(rng, monkeypatch):
    monkeypatch.setattr(experts, "SCREENED_VALUES", 0)
    y = np.arange(50) % 2
    bags = hidden_among(rng, y, "inside, artefacts")
    model = MultiViewClassifier(max_instances=48).fit(bags[:30], y[:30])
    assert model.experts_.screens and auc(y[30:], model.decision_function(bags[30:])) > 95
    assert model.score_instances(bags[31:32])[0].argmax() < 2
    assert_array_equal(
        pickle.loads(pickle.dumps(model)).predict_proba(bags[30:]), model.predict_proba(bags[30:])
    )


@pytest.mark.parametrize(("n_bags", "size"), [(30, 2000), (600, 100), (50_000, 1)])
def test_the_default_limits_bound_the_work(n_bags, size):
    y = (np.arange(n_bags) % 3 == 0).astype(int)
    chosen, count = prototypes.choose_prototypes(
        np.full(n_bags, size), y, "auto", "auto", np.random.RandomState(0)
    )
    assert len(chosen) * count <= prototypes.BUDGET and 30 <= len(set(chosen)) <= prototypes.MAX_PROTOTYPES
    assert y[chosen[:20]].sum() == 10


@pytest.mark.parametrize("n_classes", [2, 11, 12, 40])
def test_the_prototypes_have_no_more_instances_than_the_help_says(rng, n_classes):
    for n_bags, largest in [(80, 5000), (900, 10), (900, 60), (900, 5000)]:
        sizes, y = rng.integers(1, largest, n_bags), np.arange(n_bags) % n_classes
        chosen, count = prototypes.choose_prototypes(sizes, y, "auto", "auto", np.random.RandomState(0))
        assert sizes[chosen].clip(max=count).sum() <= max(5400, 480 * n_classes)


@pytest.mark.parametrize("dtype", [np.float16, np.float64])
def test_a_pickle_holds_the_rows_as_narrow_as_they_came(rng, dtype):
    bags = rng.normal(size=(20, 100, 200)).astype(dtype)
    model = MultiViewClassifier().fit(bags, np.arange(20) % 2)
    centres = 3 * 64 * 200 * 8
    assert bags.nbytes < len(pickle.dumps(model)) < 1.25 * bags.nbytes + centres


def test_a_screened_model_stores_no_row_twice(rng):
    y = np.arange(10) % 2
    bags = np.array(hidden_among(rng, y, "inside, artefacts"))
    model = MultiViewClassifier(max_instances=48).fit(np.tile(bags, 4), y)
    saved = pickle.dumps(model)
    counts = np.bincount([saved.count(row.tobytes()) for row in np.tile(np.vstack(bags), 4)[::5]])
    assert model.experts_.screens and len(counts) == 2


@pytest.mark.parametrize(("offset", "dtype"), [(0, np.float32), (1e9, np.float64)])
def test_many_instances_are_kept_in_single_precision_if_that_loses_nothing(rng, monkeypatch, offset, dtype):
    monkeypatch.setattr(views, "MANY_INSTANCES", 1)
    bag = rng.normal(offset, size=(9, 2))
    assert views.make_views([bag])["standardised"].compact(bag).dtype == dtype


def test_large_bags_are_not_copied_and_lose_little_in_single_precision(rng, monkeypatch):
    monkeypatch.setattr(views, "MANY_INSTANCES", 1000)
    monkeypatch.setattr(experts, "DIRECTION_VALUES", 1_500_000)  # as if these bags were ten times as large
    y = np.arange(24) % 2
    bags = [(bag + 30).astype(np.float32) for bag in witness_bags(rng, y, 30, 2000, 400)]
    model = MultiViewClassifier(max_prototypes=6, max_instances=20)
    tracemalloc.start()
    model.fit(bags, y)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < sum(bag.nbytes for bag in bags)
    single = model.predict_proba(bags[:6])
    monkeypatch.setattr(views, "MANY_INSTANCES", np.inf)
    screens = iter(model.experts_.screens)  # on noise, rounding can move k-means, and so the sample
    monkeypatch.setattr(experts, "Screen", lambda *_: next(screens))
    assert_allclose(model.fit(bags, y).predict_proba(bags[:6]), single, atol=0.02)


@pytest.mark.parametrize("value", [1e6, 1e30])
def test_a_wild_value_in_a_nearly_constant_feature_gives_no_wild_score(rng, value):
    y = np.arange(40) % 2
    bags = np.array(witness_bags(rng, y, shift=6)) * [1, 1, 1, 1e-9]
    model = MultiViewClassifier().fit(bags, y)
    bags[:, 1, 3] = value
    assert np.abs(model.decision_function(bags)).max() < 30


def test_progress_is_shown_on_request(toy, capsys):
    MultiViewClassifier().fit(*toy)
    assert not capsys.readouterr().err
    MultiViewClassifier(verbose=True).fit(*toy)
    assert "%|" in capsys.readouterr().err


@pytest.mark.parametrize("n_features", [3, 40])
@pytest.mark.parametrize("n_groups", [2, 7, 20])
def test_the_ridges_against_refitting(rng, n_features, n_groups):
    """A left-out score has its intercept moved back to that of all rows."""
    X, groups = rng.normal(5, size=(20, n_features)), rng.permutation(20) % n_groups
    members = X[:, :3] + rng.normal(size=(20, 3)) * [0.3, 1, 9] > 5
    coef, intercept, left_out = fit_ridges(X, members, groups)
    for column, signs in enumerate(np.where(members, 1.0, -1.0).T):
        refits = [
            cross_val_predict(Ridge(each), X, signs, groups=groups, cv=LeaveOneGroupOut())
            for each in PENALTIES
        ]
        best = np.square(refits - signs).mean(axis=1).argmin()
        whole = Ridge(PENALTIES[best]).fit(X, signs)
        assert_allclose(X @ coef[column] + intercept[column], whole.predict(X), atol=1e-8)
        moved = [signs.mean() - signs[groups != group].mean() for group in groups]
        assert_allclose(left_out[:, column], refits[best] + moved, atol=1e-8)


def test_a_large_group_needs_no_square_matrix(rng):
    X = rng.normal(size=(6000, 5))
    tracemalloc.start()
    fit_ridges(X, X[:, :1] > 0, np.arange(6000) % 2)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 3000**2  # an eighth of one group's block


def test_probabilities_are_calibrated_on_new_bags(rng):
    y = (np.arange(1800) % 3 == 0).astype(int)
    bags = witness_bags(rng, y)
    chances = MultiViewClassifier().fit(bags[:300], y[:300]).predict_proba(bags[300:])[:, 1]
    for low, high in [(0, 0.2), (0.2, 0.6), (0.6, 1)]:
        inside = (low < chances) & (chances <= high)
        assert y[300:][inside].mean() == pytest.approx(chances[inside].mean(), abs=0.08)


def test_balanced_weights_find_a_rare_class_and_keep_the_ranking(rng):
    y = (np.arange(600) % 12 == 0).astype(int)
    bags = witness_bags(rng, y)
    plain = MultiViewClassifier().fit(bags[:240], y[:240]).decision_function(bags[240:])
    model = MultiViewClassifier(class_weight="balanced").fit(bags[:240], y[:240])
    balanced = model.decision_function(bags[240:])
    rare = y[240:] == 1
    assert np.mean(balanced[rare] > 0) > max(0.6, np.mean(plain[rare] > 0) + 0.2)
    assert_array_equal(np.argsort(balanced), np.argsort(plain))


def test_three_classes(rng):
    y = np.arange(90) % 3
    bags = witness_bags(rng, y, shift=7)
    labels = np.array(["none", "first", "second"], dtype=object)[y]
    model = MultiViewClassifier().fit(bags[:60], labels[:60])
    assert model.score(bags[60:], labels[60:]) > 0.9
    assert_allclose(model.predict_proba(bags[60:]).sum(axis=1), 1)
    scores = model.score_instances(bags[62:63])[0]
    assert scores.shape == (6, 3)
    assert scores[:, model.classes_.tolist().index("second")].argmax() == 0


@pytest.mark.parametrize("max_instances", [None, 3])
@pytest.mark.parametrize(
    ("train_as", "test_as"), [(csr_array,) * 2, (csr_array, np.array), (np.array, csr_array)]
)
def test_sparse_bags_give_the_same(rng, train_as, test_as, max_instances):
    y = np.arange(30) % 2
    bags = [np.where(bag > 0.5, bag, 0) * [1, 1, 50, 0] for bag in witness_bags(rng, y)]
    assert not np.vstack(bags).any(axis=1).all()
    dense = MultiViewClassifier(max_instances=max_instances).fit(bags[:20], y[:20])
    model = MultiViewClassifier(max_instances=max_instances).fit([train_as(bag) for bag in bags[:20]], y[:20])
    new = [test_as(bag) for bag in bags[20:]]
    assert_allclose(model.decision_function(new), dense.decision_function(bags[20:]), atol=1e-5)
    assert_allclose(model.score_instances(new), dense.score_instances(bags[20:]), atol=1e-5)


def test_equal_bags_tie(toy):
    bags, y = toy
    scores = MultiViewClassifier().fit(bags[1:], y[1:]).decision_function([bags[0], bags[0][::-1]] * 7)
    assert len(set(scores)) == 1


@pytest.mark.parametrize("bags", [[[[0.0]], [[1.0]]], [[[2.0, 0.0]]] * 2], ids=["two bags", "equal bags"])
def test_the_least_data_still_gives_probabilities(bags):
    assert_allclose(MultiViewClassifier().fit(bags, [0, 1]).predict_proba(bags), 0.5, atol=0.2)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"max_instances": 0}, "max_instances must be a whole number"),
        ({"max_prototypes": 2.5}, "max_prototypes must be a whole number"),
        ({"class_weight": "even"}, "class_weight"),
        ({"class_weight": {0: 1, 1: -1}}, "class_weight must be positive"),
    ],
)
def test_bad_settings_are_named(toy, settings, message):
    with pytest.raises(ValueError, match=message):
        MultiViewClassifier(**settings).fit(*toy)


def test_continuous_labels_are_refused(toy):
    with pytest.raises(ValueError, match="continuous"):
        MultiViewClassifier().fit(toy[0], np.linspace(0, 1, 24))


@pytest.mark.parametrize("value", [np.nan, np.inf])
def test_a_bad_float32_value_is_located(toy, value):
    bags = [bag.astype(np.float32) for bag in toy[0]]
    bags[2][3, 1] = value
    with pytest.raises(ValueError, match="bag 2 has .* at instance 3, feature 1"):
        MultiViewClassifier().fit(bags, toy[1])
