"""A sample of every table in data/results is recomputed. `SAMPLES` has the unusual ones."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

import pandas as pd
import pytest

from benchmarks import positive_unlabelled
from milpaper import load_dataset, precompute_dissimilarities
from milpaper.datasets.raw import DATA
from milpaper.evaluation import benchmark_folds, make_folds, score_models
from milpaper.experiments import (
    alp_accuracy,
    alpha_truth,
    dissimilarity_synthetic,
    field,
    imbalance,
    instance_ranking,
    mixture_accuracy,
    mixture_synthetic,
    multiview,
    rarity,
    svr_accuracy,
)
from milpaper.experiments.registry import EXPERIMENTS
from milpaper.experiments.results import DECIMALS, published, stored
from milpaper.notebook.output import book_table

MUSK = ["musk1"]
BIRD = "birds/winter-wren"
RULE = ["classifier", "method"]
SVM_TOLERANCE = 0.005  # the solver stops at a point that depends on rounding


class Sample(NamedTuple):
    """`recompute` returns some rows, with at least the stored columns. `keys` identify a row."""

    keys: list[str]
    recompute: Callable[[], pd.DataFrame | list[dict]]
    needs: str = "musk1"
    tolerance: float = 10**-DECIMALS


def polygon_repeats(alpha, **settings):
    repeats = range(mixture_synthetic.REPEATS)
    return pd.DataFrame([mixture_synthetic.score_repeat(alpha, each, **settings)[0] for each in repeats])


def with_stored_svm_settings(experiment):
    """Choosing C and γ takes most of the time, and the sample of mixture_accuracy_folds checks that."""
    folds = stored("mixture_accuracy_folds").query("dataset == 'musk1'")
    with patch.object(mixture_accuracy.SvmFold, "choose", side_effect=zip(folds["C"], folds["gamma"])):
        return experiment(MUSK)


@patch.multiple(mixture_accuracy, COSTS=[1], GAMMAS=[2, 8])
def part_of_the_grid():
    return mixture_accuracy.grid(MUSK)


def field_cells():
    """Two folds of every method, and of a few on sparse and on drawn bags."""
    tables = []
    for name, methods in {
        "musk1": field.METHODS,
        "web": ["mean", "mi-svm"],
        "rare-points/10": ["miles"],
    }.items():
        data = load_dataset(name)
        for number in (0, 7):
            models = {method: field.model_for(name, method) for method in methods}
            scores = score_models(models, data.bags, data.y, [benchmark_folds(name)[number]])
            tables.append(scores.assign(dataset=name, fold=number))
    return pd.concat(tables, ignore_index=True)


SAMPLES = {
    "alpha_coverage": Sample(
        ["source", "alpha", "draw", "method"], lambda: alpha_truth.score_intervals("digits", 0.2, 7)
    ),
    "alpha_dealt": Sample(
        ["dataset", "alpha", "tilt", "draw", *RULE],
        lambda: alpha_truth.score_deal("cells", 0.1, 0.2, 3),
        tolerance=SVM_TOLERANCE,
    ),
    "rarity": Sample(["world", "alpha", "size", "draw"], lambda: rarity.score_draw("inside", 0.15, 10, 2)),
    "svr_accuracy_folds": Sample(
        ["dataset", "fold"], lambda: svr_accuracy.score_fold("musk1", 4), tolerance=SVM_TOLERANCE
    ),
    "multiview_ablation": Sample(["dataset", "method"], lambda: multiview.ablation(MUSK)),
    "alp_accuracy_folds": Sample(["dataset", "chosen", "fold"], lambda: alp_accuracy.score_fold("musk1", 2)),
    "field_auc_folds": Sample(["dataset", "method", "fold"], field_cells),
    "instances_birds": Sample(
        ["dataset", "method"], lambda: instance_ranking.score_species(BIRD, "mixture"), needs=BIRD
    ),
    "mechanism_imbalance": Sample(
        ["dataset", "thinning", "direction"],
        lambda: imbalance.score_thinning(
            "corel/dogs", "1:1", precompute_dissimilarities(load_dataset("corel/dogs").bags)
        ),
    ),
    "dissimilarity_measures": Sample(
        ["problem", "draw", "measure"], lambda: dissimilarity_synthetic.score_draw("concept", 3)
    ),
    "mixture_accuracy_folds": Sample(
        ["dataset", "fold"], lambda: mixture_accuracy.score_fold("musk1", 17), tolerance=SVM_TOLERANCE
    ),
    "mixture_choices": Sample(
        ["dataset", "choice"],
        lambda: with_stored_svm_settings(mixture_accuracy.choices),
        tolerance=SVM_TOLERANCE,
    ),
    "mixture_draws_by_alpha": Sample(
        ["alpha", "fixed_count", "repeat"],
        lambda: [mixture_synthetic.score_repeat(0.4, 3, fixed_count=fixed)[0] for fixed in (False, True)],
    ),
    "mixture_grid": Sample(["dataset", "C", "gamma"], part_of_the_grid, tolerance=SVM_TOLERANCE),
    "mixture_small_alpha_draws": Sample(
        ["bags", "k", "repeat"], lambda: mixture_synthetic.score_each_k(23, 240, False)
    ),
    "mixture_small_alpha_fixed": Sample(
        ["bags", "k", "repeat"], lambda: mixture_synthetic.score_each_k(11, 60, True)
    ),
    "mixture_variants": Sample(
        ["dataset", "features", "fold"],
        lambda: mixture_accuracy.score_variant("elephant", "as given", 13),
        tolerance=SVM_TOLERANCE,
    ),
    "mixture_synthetic": Sample(["alpha"], lambda: mixture_synthetic.summarise(polygon_repeats(0.2))),
    "mixture_synthetic_folds": Sample(["alpha", "repeat"], lambda: mixture_synthetic.score_repeat(0.7, 4)),
}


TABLES = {path.stem: each for each in EXPERIMENTS.values() for path in each.paths(Path())}


def test_every_stored_table_belongs_to_an_experiment():
    names = [path.name for path in (DATA / "results").iterdir()]
    assert (
        {name.removesuffix(".csv") for name in names if name.endswith(".csv")} == set(TABLES) >= set(SAMPLES)
    )


# A summary is checked against its folds in test_reproduce.py.
@pytest.mark.parametrize(
    "name",
    [name for name, each in TABLES.items() if name not in SAMPLES and name == each.paths(Path())[-1].stem],
)
def test_the_first_dataset_recomputes(name, need):
    """The usual sample. An experiment without datasets runs whole."""
    experiment, expected = TABLES[name], stored(name)
    if experiment.datasets:
        need(first := experiment.datasets[0])
        expected = expected[expected["dataset"] == first].reset_index(drop=True)
    live = experiment.run([first]) if experiment.datasets else experiment.run()
    pd.testing.assert_frame_equal(live, expected, check_dtype=False, rtol=0, atol=10**-DECIMALS)


@pytest.mark.parametrize("name", SAMPLES)
def test_a_sample_recomputes(name, need):
    sample = SAMPLES[name]
    need(sample.needs)
    table = stored(name)
    live = pd.DataFrame(sample.recompute())[table.columns]
    assert len(live)
    expected = live[sample.keys].merge(table, how="left", validate="one_to_one")[table.columns]
    pd.testing.assert_frame_equal(live, expected, check_dtype=False, rtol=0, atol=sample.tolerance)


def test_a_draw_of_the_comparison_with_pulearn_recomputes():
    keys = ["dataset", "draw", "method"]
    live = pd.DataFrame(positive_unlabelled.score_draw("breast cancer", 3))
    expected = live[keys].merge(book_table("benchmarks/positive_unlabelled"), how="left")
    pd.testing.assert_frame_equal(live, expected, rtol=0, atol=10**-DECIMALS)


@pytest.mark.parametrize("method", published("rivals")["method"].unique())
def test_a_rival_comes_near_its_published_figure_on_elephant(method):
    """Other folds and settings move a figure by a few points. A broken rival is near 50."""
    printed = published("rivals").query("dataset == 'elephant' and method == @method")
    data = load_dataset("elephant")
    live = score_models(
        {method: field.model_for("elephant", method)}, data.bags, data.y, make_folds(data.y, 1, n_folds=3)
    )
    assert len(printed) and (live[printed["score"]].mean().to_numpy() > printed["value"] - 10).all()
