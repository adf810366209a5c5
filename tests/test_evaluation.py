import numpy as np
import pytest
from scipy.stats import ttest_1samp
from sklearn.metrics import roc_auc_score

from milpaper.evaluation import auc, mean_interval


def test_auc_is_scikit_learns_with_ties(rng):
    y = rng.integers(2, size=200)
    scores = rng.integers(5, size=200)
    assert auc(y, scores) == pytest.approx(100 * roc_auc_score(y, scores))


@pytest.mark.parametrize("confidence", [0.5, 0.95])
def test_a_t_test_just_rejects_the_ends_of_the_interval(rng, confidence):
    values = rng.normal(size=7)
    low, high = mean_interval(values, confidence)
    assert low < values.mean() < high
    assert [ttest_1samp(values, end).pvalue for end in (low, high)] == pytest.approx([1 - confidence] * 2)


def test_equal_values_give_an_interval_of_no_width():
    assert mean_interval([0, 0, 0]) == (0, 0)


@pytest.mark.parametrize("arguments", [([1],), ([1, np.nan],), ([[1, 2], [3, 4]],), ([1, 2], 95)])
def test_an_interval_refuses_bad_input(arguments):
    with pytest.raises(ValueError, match="at least 2 finite|confidence"):
        mean_interval(*arguments)
