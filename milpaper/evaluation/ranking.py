"""Comparing methods by paired tests. A table has a column for each method, and higher is better."""

from itertools import combinations

import numpy as np
import pandas as pd
from scipy.stats import rankdata, ttest_rel

LEVEL = 0.05


def check_complete(scores: pd.DataFrame) -> None:
    """Paired tests need each method on each of at least two rows."""
    if not isinstance(scores, pd.DataFrame) or any(dtype.kind not in "iuf" for dtype in scores.dtypes):
        raise ValueError("The scores must be a DataFrame of numbers, with the datasets' names as its index.")
    if min(scores.shape) < 2:
        raise ValueError(f"A comparison needs 2 datasets and 2 methods, but the table is {scores.shape}.")
    for row, column in np.argwhere(scores.isna())[:1]:
        cell = f"{scores.columns[column]!r} has no score on {scores.index[row]!r}"
        raise ValueError(f"{cell}. Compute it, or drop that method or that dataset.")


def not_worse_than_best(folds: pd.DataFrame) -> pd.Series:
    """For each method, whether it is not significantly worse than the best (one-sided paired t-test, 5%)."""
    check_complete(folds)
    best = folds[folds.mean().round(6).idxmax()]
    return folds.apply(
        lambda scores: scores.equals(best) or ttest_rel(scores, best, alternative="less").pvalue >= LEVEL
    )


def mean_ranks(scores: pd.DataFrame) -> pd.Series:
    """Each method's mean rank over the rows, best first. Rank 1 is the best."""
    check_complete(scores)
    return scores.rank(axis=1, ascending=False).mean().sort_values(kind="stable")


def holm(p_values: np.ndarray) -> np.ndarray:
    """Holm's step-down adjustment for testing several hypotheses."""
    order = np.argsort(p_values)
    adjusted = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1)[np.argsort(order)]


def signed_rank_test(differences: np.ndarray) -> float:
    """Wilcoxon's two-sided p-value, without the zeros. With ties, SciPy's is slow or else approximate."""
    differences = differences[differences != 0]
    ranks = (2 * rankdata(np.abs(differences))).astype(int)  # doubled, since a tie gives half ranks
    pmf = np.ones(1)  # the distribution of the sum of ranks, if the signs are random
    for rank in ranks:
        pmf = (np.append(pmf, np.zeros(rank)) + np.append(np.zeros(rank), pmf)) / 2
    smaller_sum = min(ranks[differences > 0].sum(), ranks[differences < 0].sum())
    return min(2 * pmf[: smaller_sum + 1].sum(), 1)


def wilcoxon_holm(scores: pd.DataFrame) -> pd.DataFrame:
    """The adjusted p-value of the signed-rank test, for each pair of methods."""
    check_complete(scores)
    pairs = list(combinations(scores, 2))
    differences = [(scores[a] - scores[b]).to_numpy().round(9) for a, b in pairs]
    adjusted = holm(np.array([signed_rank_test(each) for each in differences]))
    table = pd.DataFrame(1.0, index=scores.columns, columns=scores.columns)
    for (a, b), p_value in zip(pairs, adjusted):
        table.loc[a, b] = p_value
        table.loc[b, a] = p_value
    return table


def indistinct_groups(scores: pd.DataFrame) -> list[list[str]]:
    """The longest runs of methods, in order of rank, in which no pair differs significantly at 5%."""
    methods = list(mean_ranks(scores).index)
    p_values = wilcoxon_holm(scores)
    runs = [methods[i : j + 1] for i, j in combinations(range(len(methods)), 2)]
    runs = [run for run in runs if (p_values.loc[run, run] >= LEVEL).all(axis=None)]
    return [run for run in runs if not any(set(run) < set(other) for other in runs)]
