import numpy as np
import pytest
from sklearn.datasets import make_blobs
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import parametrize_with_checks

from milpaper import PUClassifier

SMALL = ExtraTreesClassifier(5, min_samples_leaf=5, random_state=0)


class LargerIsLabelled(PUClassifier):
    """scikit-learn's checks use any two labels, and ours never guesses which is the positive one."""

    def _fit_labels(self, marks):
        self.pos_label = max(marks.tolist())
        try:
            return super()._fit_labels(marks)
        finally:
            self.pos_label = None


@parametrize_with_checks(
    [LargerIsLabelled(SMALL, cv=2)],
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.fixture
def hidden(rng):
    """Two clouds, of which 30% are positive. A positive is labelled with a chance of 0.4."""
    X, y = make_blobs([700, 300], centers=[[0, 0], [4, 4]], random_state=0)
    return X, y, y * (rng.random(1000) < 0.4)


@pytest.mark.parametrize(
    "model",
    [
        PUClassifier(),
        PUClassifier(SMALL, retrain=True),
        PUClassifier(SVC(class_weight="balanced")),
        PUClassifier(make_pipeline(StandardScaler(), LogisticRegression()), retrain=True),
    ],
)
def test_it_finds_the_unlabelled_positives_and_the_prior(hidden, model):
    X, y, s = hidden
    model.fit(X, s)
    assert model.score(X, y) > 0.93 > np.mean(s == y)
    assert (model.prior_, model.theta_) == pytest.approx((0.3, 0.4), abs=0.05)
    assert (model.weights_[s == 1] == 1).all() and model.weights_[y == 0].mean() < 0.1


@pytest.mark.parametrize("retrain", [False, True])
def test_probabilities_worked_by_hand(retrain):
    """Half of the positives are labelled, so a place with a quarter labelled is half positive."""
    X = np.repeat([[0], [1], [2]], 400, axis=0)
    s = np.concatenate([np.arange(400) < labelled for labelled in (0, 100, 200)])
    model = PUClassifier(DecisionTreeClassifier(), prior=0.5, retrain=retrain).fit(X, s)
    assert model.theta_ == pytest.approx(0.5)
    np.testing.assert_allclose(model.predict_proba([[0], [1], [2]])[:, 1], [0, 0.5, 1], atol=0.02)


def test_the_labelled_class_is_never_guessed(hidden):
    X, _, s = hidden
    names = np.where(s, "known", "unknown")
    with pytest.raises(ValueError, match="pos_label"):
        PUClassifier(SMALL).fit(X, names)
    named = PUClassifier(SMALL, pos_label="known").fit(X, names)
    np.testing.assert_array_equal(
        named.predict_proba(X)[:, ::-1], PUClassifier(SMALL).fit(X, s).predict_proba(X)
    )


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"prior": 0.01}, "labelled fraction"),
        ({"prior": "guess"}, "one of"),
        ({"prior": 1, "retrain": True}, "nothing to retrain"),
        ({"estimator": KNeighborsClassifier(), "retrain": True}, "sample_weight"),
    ],
)
def test_bad_settings_are_named(hidden, settings, message):
    X, _, s = hidden
    with pytest.raises(ValueError, match=message):
        PUClassifier(SMALL).set_params(**settings).fit(X, s)
