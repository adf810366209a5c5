"""What scikit-learn users expect, of every estimator."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import csr_array
from sklearn.base import clone, is_classifier
from sklearn.calibration import CalibratedClassifierCV
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_val_score
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.svm import SVC

import milpaper as mp

# Each with a parameter, and another value for it.
CLASSIFIERS = {
    "1-NN": (mp.DissimilarityClassifier(), "direction", "avg"),
    "logistic": (mp.DissimilarityClassifier(LogisticRegression(tol=1e-10)), "estimator__C", 0.1),
    "k-NN mixture": (mp.MixtureClassifier(), "alpha", "lopu"),
    "SVM mixture": (mp.MixtureClassifier(SVC(gamma=0.5), random_state=0), "estimator__C", 3),
    "recommended": (mp.make_recommended_classifier(), "space__measure", "minmin"),
    "weighted": (mp.ConceptWeightedClassifier(), "max_prototypes", 5),
}
TRANSFORMERS = {
    "scaler": mp.BagScaler(),
    "space": mp.DissimilaritySpace(),
    "weighted space": mp.ConceptWeightedSpace(),
}
ESTIMATORS = {name: entry[0] for name, entry in CLASSIFIERS.items()} | TRANSFORMERS


@pytest.fixture(params=CLASSIFIERS)
def classifier(request):
    return clone(ESTIMATORS[request.param])


@pytest.fixture(params=ESTIMATORS)
def estimator(request):
    return clone(ESTIMATORS[request.param])


def output(fitted, bags):
    return fitted.decision_function(bags) if is_classifier(fitted) else np.vstack(fitted.transform(bags))


def with_positive(model, label):
    """The recommended model treats both classes alike, and has no such setting."""
    return clone(model) if isinstance(model, Pipeline) else clone(model).set_params(pos_label=label)


def test_clone_params_and_pickle(estimator, toy):
    with pytest.raises(NotFittedError):
        output(estimator, toy[0])
    expected = output(estimator.fit(*toy), toy[0])
    assert_array_equal(output(pickle.loads(pickle.dumps(estimator)), toy[0]), expected)
    twin = clone(estimator).set_params(**clone(estimator).get_params(deep=False))
    assert_array_equal(output(twin.fit(*toy), toy[0]), expected)


def test_is_classifier():
    assert [name for name, each in ESTIMATORS.items() if is_classifier(each)] == list(CLASSIFIERS)


@pytest.mark.parametrize("scoring", ["accuracy", "roc_auc"])
def test_cross_validation_in_a_pipeline_with_groups(classifier, toy, scoring):
    model = make_pipeline(mp.BagScaler(), classifier)
    scores = cross_val_score(model, *toy, groups=np.arange(24) % 6, cv=GroupKFold(3), scoring=scoring)
    assert scores.mean() > 0.75


@pytest.mark.parametrize("name", CLASSIFIERS)
def test_parallel_grid_search(name, toy):
    model, parameter, value = CLASSIFIERS[name]
    search = GridSearchCV(model, {parameter: [value]}, cv=3, n_jobs=2, error_score="raise").fit(*toy)
    assert search.best_estimator_.get_params()[parameter] == value
    assert search.best_score_ == cross_val_score(search.best_estimator_, *toy, cv=3).mean()


def test_calibration(classifier, toy):
    bags, y = toy
    model = CalibratedClassifierCV(with_positive(classifier, "ill"), cv=3).fit(
        bags, np.where(y, "ill", "well")
    )
    ill = model.predict_proba(bags)[:, 0]
    assert ill[y == 1].mean() > ill[y == 0].mean() + 0.3


def test_one_against_the_rest(classifier, rng):
    y = np.tile(["a", "b", "c"], 10)
    bags = [rng.normal(size=(6 + i % 4, 3)) + 5 * np.eye(3)[i % 3] for i in range(30)]
    assert_array_equal(OneVsRestClassifier(classifier).fit(bags[:21], y[:21]).predict(bags[21:]), y[21:])


@pytest.mark.parametrize(
    ("negative", "positive", "pos_label"),
    [
        (-1, 1, None),
        (False, True, None),
        (0.0, 1.0, None),
        ("no", "yes", "yes"),
        ("well", "ill", "ill"),
        (1, 0, 0),
    ],
)
def test_the_spelling_of_labels_does_not_matter(classifier, toy, negative, positive, pos_label):
    bags, y = toy
    plain = clone(classifier).fit(bags[::2], y[::2])
    model = with_positive(classifier, pos_label).fit(
        bags[::2], pd.Series(np.where(y, positive, negative)[::2])
    )
    assert_array_equal(model.predict(bags), np.where(plain.predict(bags), positive, negative))
    sign = 1 if model.classes_[1] == positive else -1
    assert_allclose(sign * model.decision_function(bags), plain.decision_function(bags), atol=0.01)
    if hasattr(model, "predict_proba"):
        assert_allclose(model.predict_proba(bags)[:, ::sign], plain.predict_proba(bags), atol=0.01)


@pytest.mark.parametrize("name", ["1-NN", "k-NN mixture", "space"])
@pytest.mark.parametrize(
    ("labels", "pos_label", "message"),
    [
        (["ill", "well"], None, "'ill' and 'well'.*pos_label"),
        ([1, 2], None, "1 and 2.*pos_label"),
        ([0, 1], "yes", "pos_label is 'yes'"),
        ([0, 1, 2], None, "OneVsRestClassifier"),
        ([1, np.nan], None, "bag 1 has no label"),
        ([1, None], None, "bag 1 has no label"),
    ],
)
def test_the_positive_class_is_never_guessed(name, toy, labels, pos_label, message):
    with pytest.raises(ValueError, match=message):
        with_positive(ESTIMATORS[name], pos_label).fit(toy[0], labels * (24 // len(labels)))


def test_one_class_only(classifier, toy):
    with pytest.raises(ValueError, match="one class.*every bag has the label 1"):
        classifier.fit(toy[0], [1] * 24)


@pytest.mark.parametrize(
    "convert",
    [
        lambda bags: [bag.astype(np.float32) for bag in bags],
        lambda bags: [bag.astype(np.int16) for bag in bags],
        lambda bags: [pd.DataFrame(bag, columns=["a", "b"]) for bag in bags],
        lambda bags: [np.asfortranarray(bag) for bag in bags],
        lambda bags: pd.Series(bags, index=range(100, 124)),
        lambda bags: pd.Series(bags).to_numpy(),
        np.array,
    ],
    ids=["float32", "int16", "DataFrame", "Fortran", "Series", "object array", "3-D array"],
)
def test_every_form_of_bags_gives_the_same(estimator, toy, convert):
    bags, y = [(bag[:8] * 1000).round() for bag in toy[0]], toy[1]
    expected = output(clone(estimator).fit(bags, y), bags)
    assert_allclose(output(estimator.fit(convert(bags), y), convert(bags)), expected, atol=1e-9)


def test_input_is_neither_modified_nor_kept(estimator, toy):
    bags, y = toy
    copies = [bag.copy() for bag in bags]
    expected = output(estimator.fit(bags, y), bags)
    assert_array_equal(np.vstack(bags), np.vstack(copies))
    for bag in bags:
        bag[:] = 0
    assert_array_equal(output(estimator, copies), expected)


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        (np.empty((0, 2)), "bag 3 is empty"),
        ([[0, 1], [2, np.nan]], "bag 3 has a NaN at instance 1, feature 1"),
        ([[np.inf, 0]], "bag 3 has an infinite"),
        (np.ones((2, 5)), "bag 3 has 5 features, but 2"),
        ([1.0, 2.0], "bag 3 has shape"),
        ([["a", "b"]], "bag 3 is not a table of real numbers"),
        ([[1, 2], [3]], "bag 3 is not a table of real numbers"),
        (csr_array([[0, 1], [np.nan, 0]]), "bag 3 has a NaN at instance 1, feature 0"),
    ],
)
def test_a_bad_bag_is_named(estimator, toy, bad, message):
    bags, y = toy
    spoilt = [*bags[:3], bad, *bags[4:]]
    with pytest.raises(ValueError, match=message):
        estimator.fit(spoilt, y)
    with pytest.raises(ValueError, match=message):
        output(estimator.fit(bags, y), spoilt)


@pytest.mark.parametrize("convert", [np.array, pd.DataFrame, np.ndarray.tolist])
def test_a_plain_matrix_is_refused(estimator, toy, convert):
    with pytest.raises(ValueError, match="2-D matrix"):
        estimator.fit(convert(np.ones((24, 2))), toy[1])


def test_other_features_than_in_training_are_refused(estimator, toy):
    frames = [pd.DataFrame(bag, columns=["a", "b"]) for bag in toy[0]]
    estimator.fit(frames, toy[1])
    with pytest.raises(ValueError, match="bag 0 has the column 'b' where 'a'"):
        output(estimator, [frames[0][["b", "a"]]])
    with pytest.raises(ValueError, match="bag 0 has 3 features"):
        output(estimator, [np.ones((2, 3))])


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("change", ["instance order", "bag order", "shift"])
def test_what_must_not_matter(classifier, seed, change):
    rng = np.random.default_rng(seed)
    data = mp.make_mixture_bags(0.5, n_positive=15, n_negative=15, bag_size=9, random_state=seed)
    bags, y, train = data.bags, data.y, np.arange(0, 30, 2)
    expected = clone(classifier).fit([bags[i] for i in train], y[train]).decision_function(bags[1::2])
    if change == "instance order":
        bags = [rng.permutation(bag) for bag in bags]
    elif change == "bag order":
        train = rng.permutation(train)
    else:
        bags = list(np.array(bags) + rng.uniform(-1e3, 1e3, 2))
    scores = classifier.fit([bags[i] for i in train], y[train]).decision_function(bags[1::2])
    assert_allclose(scores, expected, atol=0.01 if isinstance(classifier, Pipeline) else 1e-6)


def test_the_scaler_standardises_instances(toy):
    bags = [np.column_stack([bag * 7 + 3, np.full(len(bag), 0.1)]) for bag in toy[0]]
    instances = np.vstack(mp.BagScaler().fit_transform(bags))
    assert_allclose(instances.mean(axis=0), 0, atol=1e-12)
    assert_allclose(instances.std(axis=0), [1, 1, 0], atol=1e-12)
