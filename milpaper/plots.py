"""Figures that compare methods."""

from collections.abc import Sequence
from itertools import cycle, product

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import ArrayLike
from sklearn.metrics import roc_curve

from milpaper.evaluation import summarise_scores
from milpaper.evaluation.ranking import indistinct_groups, mean_ranks

GREY = "#999999"
INK = "#222222"
SERIES = ["#009E73", "#CC79A7", INK, "#E69F00", "#56B4E9", GREY]  # from the palette of Okabe and Ito
WIDTH = 7.6  # inches, which fill the book's column


def dot_chart(ax: Axes, names: Sequence[str], values: ArrayLike, errors: ArrayLike, label: str) -> None:
    """A value with its error bar for each name, from the top down."""
    ax.errorbar(values, range(len(names)), xerr=errors, fmt="o", color=INK, capsize=3)
    ax.set_yticks(range(len(names)), names)
    ax.set(xlabel=label, ylim=(len(names) - 0.5, -0.5))
    ax.grid(axis="y", color="#EEEEEE")


def comparison_figure(table: pd.DataFrame) -> Figure:
    """The AUC and the accuracy of each method, from the table of `milpaper evaluate`."""
    figure = Figure(figsize=(WIDTH, max(3, 0.3 * len(table))), dpi=150, layout="constrained")
    axes = figure.subplots(1, 2, sharey=True)
    for ax, (column, name) in zip(axes, {"auc": "AUC × 100", "accuracy": "accuracy, %"}.items()):
        dot_chart(
            ax, list(table["method"]), table[column], table[f"{column}_se"], f"{name} (± standard error)"
        )
    axes[0].set_ylabel("method")
    sns.despine(figure)
    return figure


def roc_curves(scores: pd.DataFrame, ax: Axes) -> None:
    """Each method's ROC curve, from :func:`~milpaper.evaluation.held_out_scores`.

    Each fold has its own model, and so its own scale of scores. A curve is therefore the mean of the
    folds' curves, and the area under it is their mean AUC. More classes are averaged in the same way.
    """
    false_rates = np.linspace(0, 1, 1001)
    styles = product(["-", "--", ":"], SERIES)
    for row, (line, colour) in zip(summarise_scores(scores).itertuples(), cycle(styles)):
        folds = scores[scores["method"] == row.method].groupby(list(scores.filter(["fold", "class"])))
        found = [np.interp(false_rates, *roc_curve(fold["positive"], fold["score"])[:2]) for _, fold in folds]
        interval = "" if np.isnan(row.auc_low) else f" ({row.auc_low:.1f} to {row.auc_high:.1f})"
        label = f"{row.method}: {row.auc:.1f}{interval}"
        ax.plot([0, *false_rates], [0, *np.mean(found, axis=0)], line, color=colour, label=label)
    ax.axline((0, 0), slope=1, color=GREY, linewidth=0.6, zorder=0)
    ax.set(xlabel="false positive rate", ylabel="true positive rate", aspect="equal")
    ax.legend(title="AUC × 100 (95% CI)", loc="center left", bbox_to_anchor=(1, 0.5), frameon=False)


def roc_figure(scores: pd.DataFrame) -> Figure:
    """:func:`roc_curves` in a figure of their own."""
    figure = Figure(figsize=(WIDTH, 4.2), dpi=150, layout="compressed")
    roc_curves(scores, figure.subplots())
    sns.despine(figure)
    return figure


def critical_difference(scores: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """Draw each method's mean rank. A bar joins methods with no significant difference (Wilcoxon–Holm).

    Parameters
    ----------
    scores : DataFrame
        A row for each dataset and a column for each method. Higher is better.
    ax : Axes, optional
        Where to draw, by default in a new figure.
    """
    ranks = mean_ranks(scores)
    groups = indistinct_groups(scores)
    count = len(ranks)
    bar_spacing = 0.35
    first_name = bar_spacing * (len(groups) + 2)
    if ax is None:
        _, ax = plt.subplots(figsize=(WIDTH, 1 + 0.28 * (first_name + count / 2)), layout="constrained")
    for place, (method, rank) in enumerate(ranks.items()):
        on_left = place < count / 2
        depth = first_name + min(place, count - 1 - place)
        edge = 0.7 if on_left else count + 0.3
        ax.plot([rank, rank, edge], [0, depth, depth], color=INK, linewidth=0.7, clip_on=False)
        ax.text(edge, depth, f" {method} ({rank:.1f}) ", ha="right" if on_left else "left", va="center")
    for level, group in enumerate(groups, start=1):
        ax.plot(ranks[group], [bar_spacing * level] * len(group), color=SERIES[0], linewidth=3.5)
    ax.set(xlim=(1, count), xticks=range(1, count + 1), xlabel="mean rank (1 is best)")
    ax.set(ylim=(first_name + count / 2 - 0.5, 0), yticks=[])
    ax.xaxis.set(ticks_position="top", label_position="top")
    sns.despine(ax=ax, top=False, bottom=True, left=True)
    return ax
