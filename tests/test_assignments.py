"""Each assignment, with its solution and with plausible wrong answers. nbval runs the blank ones."""

import json
from contextlib import redirect_stdout
from functools import cache
from io import StringIO
from pathlib import Path
from unittest.mock import patch

import matplotlib.pyplot as plt
import numpy as np
import pytest
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from milpaper.notebook.marking import RIGHT, WRONG, mark
from milpaper.rivals import make_summary_classifier

ROOT = Path(__file__).parents[1]
each_assignment = pytest.mark.parametrize("part", ["dissimilarity", "mixture", "beyond"])
PASS_MARK = 85
SPECK = 39

#: For each part: the task, a piece of the solution, and what a student might write in its place.
MISTAKES = {
    "dissimilarity": [
        (1, "[-count:]", "[:count]"),
        (1, "[-count:]", "[-count]"),
        (1, "[-count:]", "[len(distances) - count :]"),
        (1, "[-count:].mean()", "[-count:].sum() / count"),
        (1, "np.sort(distances)", "distances"),
        (1, "np.sort(distances)", "np.unique(distances)"),
        (1, "np.sort(distances)[-count:]", "distances[distances >= np.sort(distances)[-count:][0]]"),
        (1, "np.sort(distances)[-count:].mean()", "np.median(np.sort(distances)[-count:])"),
        (2, "100 * ", ""),
        (2, " + (leads == 0) / 2", ""),
        (2, "(leads == 0) / 2", "(leads == 0)"),
        (2, "leads > 0", "leads < 0"),
        (2, "np.mean((leads > 0) + (leads == 0) / 2)", "(0.5 + abs(np.sign(leads).mean()) / 2)"),
        (3, "np.flatnonzero(folds != fold)", "np.arange(len(y))"),
        (3, "folds != fold", "folds == (fold + 1) % 4"),
        (3, "np.arange(len(y)) % 4", "np.arange(len(y)) * 4 // len(y)"),
        (3, "max(counts,", "min(counts,"),
        (3, "max(counts,", "max(counts[::-1],"),
        (3, "max(counts, key=held_out_auc)", "np.argmax([held_out_auc(n) for n in counts])"),
        (3, "return auc(y, scores)", "return sum(auc(y[i::4], scores[i::4]) for i in range(4))"),
    ],
    "mixture": [
        (1, "((X[:, None] - X) ** 2).sum(axis=2)", "abs(X[:, None, 0] - X[:, 0])"),
        (1, "((X[:, None] - X) ** 2).sum(axis=2)", "abs(X[:, None, -1] - X[:, -1])"),
        (1, "((X[:, None] - X) ** 2)", "abs(X[:, None] - X)"),
        (1, "((X[:, None] - X) ** 2)", "((X[:, None] - X)[..., :2] ** 2)"),
        (1, "** 2).sum(axis=2)", "** 2).max(axis=2)"),
        (1, "** 2).sum(axis=2)", ").sum(axis=2) ** 2"),
        (1, "groups[:, None] == groups", "np.eye(len(X))"),
        (1, "np.inf", "0"),
        (1, "[:, :k]", "[:, 1 : k + 1]"),
        (1, ".mean(axis=1)", ".sum(axis=1)"),
        (1, ".mean(axis=1)", ".mean(axis=1) > 0.5"),
        (2, "1 - posteriors[~in_positive]", "posteriors[~in_positive]"),
        (2, "posteriors[~in_positive]", "posteriors"),
        (2, "np.mean(1 - posteriors", "np.median(1 - posteriors"),
        (2, "in_positive.mean()", "0.5"),
        (2, "(theta * beta)", "theta * beta"),
        (2, "beta), 0)", "beta), -np.inf)"),
        (3, "/ theta, 0)", "/ theta, -np.inf)"),
        (3, "(1 - posteriors) / theta", "(1 - posteriors) * theta"),
        (3, "1 - (1 - posteriors) / theta", "posteriors / theta"),
        (3, "theta = (1 - beta)", "theta = (1 - alpha)"),
        (4, "concept_probability(posteriors, alpha, beta) >=", "posteriors >="),
        (4, " >= 0.5", ""),
        (4, ">= 0.5", "> 0.5"),
        (4, "> threshold", ">= threshold"),
        (4, "> threshold", "> 0"),
        (4, "> threshold", "> 0.5"),
        (4, "> threshold", "> alpha * beta"),
        (4, "alpha * beta + (", "alpha * beta - ("),
        (4, " * len(posteriors)", ""),
    ],
    "beyond": [
        (1, "return folds", "return np.arange(len(y)) % n_folds"),
        (1, "return folds", "return np.sort(folds)"),
        (1, "% n_folds", "% 2"),
        (1, "% n_folds", "// n_folds"),
        (2, "abs(auc(y, feature) - 50)", "auc(y, feature)"),
        (2, "- 50", "- 0.5"),
        (2, "np.argmax", "np.argmin"),
        (2, "bag.mean(axis=0)", "bag.max(axis=0)"),
        (2, "bag.mean(axis=0)", "bag.sum(axis=0)"),
        (2, "auc(y, feature) - 50", "feature[y == 1].mean() - feature[y == 0].mean()"),
        (3, "np.delete(bag, speck, axis=1)", "bag"),
        (3, ".decision_function(new)", ".decision_function(bags)"),
        (3, ".decision_function(new)", ".predict_proba(new)"),
        (3, ".decision_function(new)", ".predict_proba(new)[:, 0]"),
    ],
}


def code_cells(part):
    cells = json.loads((ROOT / "book" / part / "assignment.ipynb").read_text("utf-8"))["cells"]
    return {cell["id"]: cell for cell in cells if cell["cell_type"] == "code"}


def solution(part):
    return (ROOT / "solutions" / f"{part}.py").read_text("utf-8")


@cache
def solved(part):
    """The variables of the solved notebook, what it printed, and the lines and bars of each figure."""
    variables, figures = {}, []

    def show():
        axes = plt.gcf().axes
        bars = [list(each.datavalues) for ax in axes for each in ax.containers]
        figures.append(bars or [list(line.get_ydata()) for ax in axes for line in ax.lines])

    plt.switch_backend("agg")
    with plt.rc_context(), patch.object(plt, "show", show), redirect_stdout(StringIO()) as printed:
        for source in ("".join(cell["source"]) for cell in code_cells(part).values()):
            exec(solution(part) if source.endswith("    ...") else source, variables)
    plt.close("all")
    return variables, printed.getvalue(), figures


@each_assignment
def test_the_solution_passes_and_reaches_the_figure(part):
    variables, printed, (*_, ours, theirs) = solved(part)
    assert printed.count(RIGHT) == len(variables["done"]) >= 3 and WRONG not in printed
    for target, mine in zip(ours, theirs, strict=True):
        assert mine[: len(target)] == pytest.approx(target)


@pytest.mark.parametrize(
    ("part", "task", "right", "wrong"), [(part, *each) for part in MISTAKES for each in MISTAKES[part]]
)
def test_a_plausible_mistake_fails_its_task(part, task, right, wrong, capsys):
    assert solution(part).count(right) == 1
    variables = solved(part)[0] | {"done": dict.fromkeys(range(task), True)}
    exec(solution(part).replace(right, wrong), variables)
    exec("".join(code_cells(part)[f"mark-{task}"]["source"]), variables)
    assert not variables["done"][task] and "The case:" in capsys.readouterr().out


def test_outliers_give_the_curve_a_peak_that_cross_validation_finds():
    clean, outliers, [chosen] = solved("dissimilarity")[2][-1]
    assert clean[0] > max(clean) - 1
    assert chosen > max(outliers[0], outliers[-1]) + 5


def test_holding_out_instances_inflates_alpha_and_the_accuracy():
    at_the_largest_effect = [line[-1] for line in solved("mixture")[2][-1]]
    (by_instance, by_bag, truth), accuracies = at_the_largest_effect[:3], at_the_largest_effect[3:]
    assert by_instance > 2 * truth and by_bag < truth
    assert accuracies[0] > accuracies[2] + 10 and accuracies[1] == pytest.approx(accuracies[2], abs=7)


def test_no_image_of_the_project_is_in_two_bags():
    variables = solved("beyond")[0]
    images = np.delete(np.vstack(variables["bags"] + variables["_elsewhere"]), SPECK, axis=1)
    assert len(np.unique(images, axis=0)) == len(images)


@pytest.mark.parametrize("seed", range(3))  # the notebook uses 0
def test_the_project_needs_a_model_of_instances(seed):
    variables = solved("beyond")[0]
    (bags, y), (new, y_new) = variables["_offices"](seed)
    assert variables["auc"](y_new, variables["score_new_bags"](bags, y, new)) > PASS_MARK + 5

    means = FunctionTransformer(lambda bags: [bag.mean(axis=0) for bag in bags])
    for pixels in (np.arange(64), np.delete(np.arange(64), SPECK)):
        train, test = ([bag[:, pixels] for bag in each] for each in (bags, new))
        centre = np.vstack(train).mean(axis=0)
        naive = {
            "size": [len(bag) for bag in test],
            "longest vector": [np.linalg.norm(bag, axis=1).max() for bag in test],
            "farthest from the centre": [np.linalg.norm(bag - centre, axis=1).max() for bag in test],
            "ridge on the mean": make_summary_classifier().fit(train, y).decision_function(test),
        }
        for model in (LogisticRegression(max_iter=1000), ExtraTreesClassifier(50, random_state=0)):
            naive[f"{model} on the mean"] = (
                make_pipeline(means, model).fit(train, y).predict_proba(test)[:, 1]
            )
        for name, scores in naive.items():
            area = variables["auc"](y_new, np.array(scores))
            assert max(area, 100 - area) < PASS_MARK - 5, name


@each_assignment
def test_a_blank_one_fails_each_task_with_a_message(part):
    outputs = [output for cell in code_cells(part).values() for output in cell["outputs"]]
    printed = "".join("".join(output.get("text", "")) for output in outputs)
    assert printed.count(WRONG) >= 3 and RIGHT not in printed
    assert "error" not in {output["output_type"] for output in outputs}


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: 1 / 0, "ZeroDivisionError"),
        (lambda: [1], "shape"),
        (lambda: [1, 3], "should be [1 2]"),
        (lambda: "x", "ValueError"),
    ],
)
def test_a_mistake_is_named_with_its_case(call, words, capsys):
    assert not mark("Task", ("easy", lambda: 1, 1), ("the hint", call, [1, 2]))
    printed = capsys.readouterr().out
    assert words in printed and "the hint" in printed and "easy" not in printed
