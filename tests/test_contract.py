"""What scikit-learn users expect, of every estimator."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import csr_array
from sklearn import config_context
from sklearn.base import clone, is_classifier
from sklearn.calibration import CalibratedClassifierCV
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_val_score, cross_validate
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

import milpaper as mp
from milpaper.methods import METHODS
from milpaper.rivals.search import Rival

# Each with a parameter, and another value for it.
CLASSIFIERS = {
    "1-NN": (mp.DissimilarityClassifier(), "direction", "avg"),
    "logistic": (mp.DissimilarityClassifier(LogisticRegression(tol=1e-10)), "estimator__C", 0.1),
    "k-NN mixture": (mp.MixtureClassifier(), "n_neighbors", 3),
    "SVM mixture": (mp.MixtureClassifier(SVC(gamma=0.5), random_state=0), "estimator__C", 3),
    "mean mixture": (mp.MixtureClassifier(combine="mean"), "n_neighbors", 9),
    "multiview": (mp.MultiViewClassifier(), "max_instances", 3),
}
# A rival joins by its line in METHODS. Its search has tests of its own, so here it has one setting.
RIVALS = {name: rival for name, method in METHODS.items() if isinstance(rival := method.make(), Rival)}
for name, rival in RIVALS.items():
    first = {parameter: values[:1] for parameter, values in rival.GRID.items()}
    CLASSIFIERS[name] = rival.set_params(grid=first), "grid", first | {"scaling": ["unit length"]}
TRANSFORMERS = {
    "scaler": mp.BagScaler(),
    "space": mp.DissimilaritySpace(),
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


def mean_margin(fitted, bags, y):
    """Unlike accuracy, this score moves with any change in the model."""
    return np.mean(fitted.decision_function(bags) * (2 * y - 1))


def with_positive(model, label):
    """Our own model treats all classes alike, and has no such setting."""
    return clone(model).set_params(pos_label=label) if hasattr(model, "pos_label") else clone(model)


def test_clone_params_and_pickle(estimator, toy):
    with pytest.raises(NotFittedError):
        output(estimator, toy[0])
    expected = output(estimator.fit(*toy), toy[0])
    assert_array_equal(output(pickle.loads(pickle.dumps(estimator)), toy[0]), expected)
    twin = clone(estimator).set_params(**clone(estimator).get_params(deep=False))
    assert_array_equal(output(twin.fit(*toy), toy[0]), expected)


@pytest.mark.parametrize("name", [name for name in ESTIMATORS if name != "scaler"])
def test_a_failed_fit_changes_nothing(name, toy):
    model = clone(ESTIMATORS[name])
    with pytest.raises(ValueError, match="one class"):
        model.fit(toy[0], [1] * 24)
    with pytest.raises(NotFittedError):
        output(model, toy[0])
    expected = output(model.fit(*toy), toy[0])
    with pytest.raises(ValueError, match="one class"):
        model.fit([bag[:, :1] for bag in toy[0]], [1] * 24)
    with pytest.raises(TypeError, match="grops"):
        model.fit(*toy, grops=1)
    assert_array_equal(output(model, toy[0]), expected)


def test_feature_names_follow_the_last_fit(estimator, toy):
    bags, y = toy
    estimator.fit([pd.DataFrame(bag, columns=["a", "b"]) for bag in bags], y)
    assert estimator.feature_names_in_.tolist() == ["a", "b"]
    assert not hasattr(estimator.fit([pd.DataFrame(bag) for bag in bags], y), "feature_names_in_")


@pytest.mark.filterwarnings("error")
def test_pandas_output_changes_no_result(classifier, toy):
    model = make_pipeline(mp.BagScaler(), classifier)
    expected = output(clone(model).fit(*toy), toy[0])
    with config_context(transform_output="pandas"):
        assert_allclose(output(clone(model).fit(*toy), toy[0]), expected, atol=1e-7)
    assert_allclose(output(model.set_output(transform="pandas").fit(*toy), toy[0]), expected, atol=1e-7)


@pytest.mark.parametrize(
    ("space", "names"),
    [
        (mp.DissimilaritySpace(direction="both", prototypes="negative"), ["to_1", "from_1"]),
        (mp.DissimilaritySpace(), ["cd_0", "cd_1", "cd_2"]),
    ],
)
def test_a_space_names_its_columns(space, names, toy):
    bags = pd.Series(toy[0][:3], index=["x", "y", "z"])
    table = clone(space).set_output(transform="pandas").fit_transform(bags, [1, 0, 1])
    assert table.columns.tolist() == names
    assert_array_equal(table, clone(space).fit_transform(bags, [1, 0, 1]))


def test_the_scaler_gives_a_table_for_each_bag():
    bag = pd.DataFrame({"size": [1.0, 3.0]}, index=["p", "q"])
    (scaled,) = clone(mp.BagScaler().set_output(transform="pandas")).fit_transform([bag])
    pd.testing.assert_frame_equal(scaled, bag - 2)


def test_a_continuous_target_gets_a_recipe_that_works(rng):
    y = rng.uniform(0, 5, 80)
    bags = rng.normal(size=(80, 10, 2)) + y[:, None, None]
    for model in (mp.DissimilarityClassifier(), mp.MixtureClassifier(), mp.DissimilaritySpace()):
        with pytest.raises(ValueError, match=r"continuous.*Space\(direction='both'\), then any regressor"):
            model.fit(bags, y)
    recipe = make_pipeline(mp.DissimilaritySpace(direction="both", max_prototypes=10), Ridge())
    assert cross_val_score(recipe, bags, y).mean() > 0.8


@pytest.mark.parametrize("name", ["1-NN", "logistic", "space"])
def test_sparse_bags_give_the_same(name, toy):
    bags = [np.where(bag > 0.5, bag, 0) for bag in toy[0]]
    sparse = [csr_array(bag) for bag in bags]
    expected = output(clone(ESTIMATORS[name]).fit(bags[::2], toy[1][::2]), bags)
    model = clone(ESTIMATORS[name]).fit(sparse[::2], toy[1][::2])
    assert_allclose(output(model, sparse), expected, atol=1e-6)
    assert_allclose(output(model, bags), expected, atol=1e-6)


@pytest.mark.parametrize("name", ["k-NN mixture", "scaler"])
def test_sparse_bags_are_never_made_dense(name, toy):
    model = clone(ESTIMATORS[name]).fit(*toy)
    with pytest.raises(ValueError, match=r"dense.*toarray"):
        output(model, [csr_array(bag) for bag in toy[0]])


def test_every_rival_is_checked():
    def leaves(kind):
        return {leaf for each in kind.__subclasses__() for leaf in leaves(each) or [each]}

    offered = {kind for kind in leaves(Rival) if kind.__module__.startswith("milpaper.rivals")}
    assert {type(rival) for rival in RIVALS.values()} == offered


def test_is_classifier():
    assert [name for name, each in ESTIMATORS.items() if is_classifier(each)] == list(CLASSIFIERS)


def test_cross_validation_in_a_pipeline_with_groups(classifier, rng):
    """Random scores have an AUC of 0.5 ± 0.08 here."""
    y = np.arange(48) % 2
    bags = rng.normal(size=(48, 8, 2)) + 6 * (y[:, None] * (np.arange(8) < 6))[..., None]
    model = make_pipeline(mp.BagScaler(), classifier)
    scores = cross_validate(
        model, list(bags), y, groups=np.arange(48) // 8, cv=GroupKFold(3), scoring=["accuracy", "roc_auc"]
    )
    assert scores["test_accuracy"].mean() > 0.8 and scores["test_roc_auc"].mean() > 0.85


@pytest.mark.parametrize("name", CLASSIFIERS)
def test_parallel_grid_search(name):
    model, parameter, value = CLASSIFIERS[name]
    data = mp.make_mixture_bags(0.3, n_positive=12, n_negative=12, bag_size=10, random_state=0)
    values = [model.get_params()[parameter], value]
    settings = {"cv": 3, "scoring": mean_margin, "error_score": "raise"}
    search = GridSearchCV(model, {parameter: values}, n_jobs=2, **settings).fit(data.bags, data.y)
    one_by_one = [
        cross_val_score(clone(model).set_params(**{parameter: each}), data.bags, data.y, **settings).mean()
        for each in values
    ]
    assert abs(one_by_one[0] - one_by_one[1]) > 1e-4
    assert_allclose(search.cv_results_["mean_test_score"], one_by_one, atol=1e-7)
    assert search.best_estimator_.get_params()[parameter] == values[np.argmax(one_by_one)]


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


def test_the_spelling_of_labels_does_not_matter(classifier, toy):
    bags, y = toy
    plain = clone(classifier).fit(bags[::2], y[::2])
    calls, scores = plain.predict(bags), plain.decision_function(bags)
    chances = plain.predict_proba(bags) if hasattr(plain, "predict_proba") else None
    for negative, positive, pos_label in [
        (-1, 1, None),
        (False, True, None),
        (0.0, 1.0, None),
        ("no", "yes", "yes"),
        ("well", "ill", "ill"),
        (1, 0, 0),
    ]:
        labels = pd.Series(np.where(y, positive, negative))
        model = with_positive(classifier, pos_label).fit(bags[::2], labels[::2])
        assert_array_equal(model.predict(bags), np.where(calls, positive, negative))
        sign = 1 if model.classes_[1] == positive else -1
        assert_allclose(sign * model.decision_function(bags), scores, atol=0.01, err_msg=repr(positive))
        if chances is not None:
            assert_allclose(model.predict_proba(bags)[:, ::sign], chances, atol=0.01, err_msg=repr(positive))


@pytest.mark.parametrize("name", ["1-NN", "k-NN mixture", "space"])
@pytest.mark.parametrize(
    ("labels", "pos_label", "message"),
    [
        (["ill", "well"], None, "'ill' and 'well'.*pos_label"),
        ([1, 2], None, "1 and 2.*pos_label"),
        ([0, 1], "yes", "`pos_label` is 'yes'"),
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


def test_every_form_of_bags_gives_the_same(estimator, toy):
    bags, y = [(bag[:8] * 1000).round() for bag in toy[0]], toy[1]
    expected = output(clone(estimator).fit(bags, y), bags)
    for name, form in {
        "float32": [bag.astype(np.float32) for bag in bags],
        "int16": [bag.astype(np.int16) for bag in bags],
        "DataFrame": [pd.DataFrame(bag, columns=["a", "b"]) for bag in bags],
        "Fortran": [np.asfortranarray(bag) for bag in bags],
        "Series": pd.Series(bags, index=range(100, 124)),
        "object array": pd.Series(bags).to_numpy(),
        "3-D array": np.array(bags),
    }.items():
        assert_allclose(output(clone(estimator).fit(form, y), form), expected, atol=1e-9, err_msg=name)


def test_input_is_neither_modified_nor_kept(estimator, toy):
    bags, y = toy
    copies = [bag.copy() for bag in bags]
    expected = output(estimator.fit(bags, y), bags)
    assert_array_equal(np.vstack(bags), np.vstack(copies))
    for bag in bags:
        bag[:] = 0
    assert_array_equal(output(estimator, copies), expected)


def test_a_bad_bag_is_named(estimator, toy):
    bags, y = toy
    fitted = clone(estimator).fit(bags, y)
    for bad, message in [
        (np.empty((0, 2)), "bag 3 is empty"),
        ([[0, 1], [2, np.nan]], "bag 3 has a NaN at instance 1, feature 1"),
        ([[np.inf, 0]], "bag 3 has an infinite"),
        (np.ones((2, 5)), "bag 3 has 5 features, but 2"),
        ([1.0, 2.0], "bag 3 has shape"),
        ([["a", "b"]], "bag 3 is not a table of real numbers"),
        ([[1, 2], [3]], "bag 3 is not a table of real numbers"),
        (csr_array([[0, 1], [np.nan, 0]]), "bag 3 has a NaN at instance 1, feature 0"),
    ]:
        spoilt = [*bags[:3], bad, *bags[4:]]
        with pytest.raises(ValueError, match=message):
            estimator.fit(spoilt, y)
        with pytest.raises(ValueError, match=message):
            output(fitted, spoilt)


@pytest.mark.parametrize("convert", [np.array, pd.DataFrame, np.ndarray.tolist])
def test_a_plain_matrix_is_refused(estimator, toy, convert):
    with pytest.raises(ValueError, match="2-D matrix"):
        estimator.fit(convert(np.ones((24, 2))), toy[1])


def test_other_features_than_in_training_are_refused(estimator, toy):
    frames = [pd.DataFrame(bag, columns=["a", "b"]) for bag in toy[0]]
    estimator.fit(frames, toy[1])
    assert_array_equal(output(estimator, [frames[0][["b", "a"]]]), output(estimator, frames[:1]))
    with pytest.raises(ValueError, match="bag 0 lacks the feature 'a'"):
        output(estimator, [frames[0].rename(columns={"a": "c"})])
    with pytest.raises(ValueError, match="bag 0 has 3 features"):
        output(estimator, [np.ones((2, 3))])


@pytest.mark.parametrize("seed", range(3))
def test_what_must_not_matter(classifier, seed, converged):
    def scores(bags, train):
        return clone(classifier).fit([bags[i] for i in train], y[train]).decision_function(bags[1::2])

    rng = np.random.default_rng(seed)
    data = mp.make_mixture_bags(0.5, n_positive=15, n_negative=15, bag_size=9, random_state=seed)
    bags, y, train = data.bags, data.y, np.arange(0, 30, 2)
    changes = {
        "instance order": ([rng.permutation(bag) for bag in bags], train),
        "bag order": (bags, np.random.default_rng(seed).permutation(train)),
        "shift": (list(np.array(bags) + np.random.default_rng(seed).uniform(-1e3, 1e3, 2)), train),
    }
    if isinstance(classifier, mp.MultiViewClassifier):
        del changes["shift"]  # its view at unit length depends on the origin
    expected = scores(bags, train)
    precision = 0.002 if isinstance(classifier, Rival) else 1e-6  # their kernels are in single precision
    for name, changed in changes.items():
        assert_allclose(scores(*changed), expected, atol=precision, err_msg=name)


def test_the_scaler_standardises_instances(toy):
    bags = [np.column_stack([bag * 7 + 3, np.full(len(bag), 0.1)]) for bag in toy[0]]
    instances = np.vstack(mp.BagScaler().fit_transform(bags))
    assert_allclose(instances.mean(axis=0), 0, atol=1e-12)
    assert_allclose(instances.std(axis=0), [1, 1, 0], atol=1e-12)
