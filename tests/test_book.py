"""What nbval does not check: that the book is whole, and that the README is true."""

import json
import pkgutil
import re
import shlex
from pathlib import Path

import pytest
from click.testing import CliRunner

import milpaper
from milpaper.bags import LARGEST_VALUE
from milpaper.cli import main
from milpaper.datasets.readers.options import MAX_BYTES, MAX_VALUES
from milpaper.dissimilarity.measures import MAX_PAIRS
from milpaper.experiments.alpha_truth import CHOSEN_RULE
from milpaper.experiments.results import published, stored, table1_against_printed
from milpaper.notebook.verdicts import gather_verdicts, judge

ROOT = Path(__file__).parents[1]
BOOK = ROOT / "book"
NOTEBOOKS = sorted([*BOOK.glob("*.ipynb"), *BOOK.glob("[!.]*/*.ipynb")])
README = (ROOT / "README.md").read_text("utf-8")
CONTENTS = {
    "First": {"Section": [1, 2, 3, 4, 4.1, 5, 6], "Eq.": [1], "Fig.": [1, 2], "Table": [1]},
    "Second": {
        "Section": [1, 2, 2.1, 2.2, 3, 4, 4.1, 4.2, 5],
        "Eq.": range(1, 14),
        "Fig.": [1, 2],
        "Table": [1],
    },
}
each_notebook = pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)


def cells(path, kind):
    return [cell for cell in json.loads(path.read_text("utf-8"))["cells"] if cell["cell_type"] == kind]


@each_notebook
def test_every_cell_ran_in_order_and_in_silence(path):
    code = cells(path, "code")
    assert [cell["execution_count"] for cell in code] == list(range(1, len(code) + 1))
    assert not [output for cell in code for output in cell["outputs"] if output.get("name") == "stderr"]


@each_notebook
def test_every_figure_has_a_caption_and_alternative_text(path):
    for cell in cells(path, "code"):
        if any("image/png" in output.get("data", {}) for output in cell["outputs"]):
            assert (
                cell["metadata"]["mystnb"]["figure"]["caption"] and cell["metadata"]["mystnb"]["image"]["alt"]
            )
            assert {"hide-input", "remove-input"} & set(cell["metadata"]["tags"])


@pytest.mark.parametrize(
    "path", [*BOOK.glob("dissimilarity/*.ipynb"), *BOOK.glob("mixture/*.ipynb")], ids=lambda path: path.stem
)
def test_a_chapter_has_its_question_exercises_and_summary(path):
    first, *_, last = ("".join(cell["source"]) for cell in cells(path, "markdown"))
    assert "?**" in first and "Section" in first and last.startswith("## What to take away")
    assert sum("hide-cell" in cell["metadata"].get("tags", []) for cell in cells(path, "code")) in (2, 3)


def test_every_page_is_in_the_contents():
    pages = {path.relative_to(ROOT).with_suffix("").as_posix() for path in [*NOTEBOOKS, *BOOK.rglob("*.md")]}
    assert pages == set(re.findall(r"book/\S+", (ROOT / "_toc.yml").read_text()))


@pytest.mark.parametrize("paper", CONTENTS)
def test_the_map_is_complete(paper):
    table = (BOOK / "map.md").read_text("utf-8").split(f"## {paper} paper")[1].split("##")[0]
    rows = {row[0]: row for row in re.findall(r"(?m)^\| (\S+ [\d.]+) \|(.*)\|(.*)\|(.*)\|$", table)}
    assert set(rows) == {
        f"{kind} {number}" for kind, numbers in CONTENTS[paper].items() for number in numbers
    }
    reference = (BOOK / "use" / "api.md").read_text("utf-8").split()
    for item, _, chapters, code in rows.values():
        text = "".join(
            (BOOK / f"{name}.ipynb").read_text("utf-8") for name in re.findall("`(.*?)`", chapters)
        )
        assert item.split()[1] in text if item.startswith("Section") else item in text
        names = re.findall("`~(.*?)`", code)
        assert names or item.startswith("Section")
        assert all(name in reference and pkgutil.resolve_name(name).__doc__ for name in names)


def test_the_reference_has_every_public_name_and_limit():
    assert {f"milpaper.{name}" for name in milpaper.__all__} <= set((BOOK / "use/api.md").read_text().split())
    page = (BOOK / "use/formats.md").read_text("utf-8")
    limits = [f"{MAX_BYTES:,} bytes", f"{MAX_VALUES:,} values", f"{MAX_PAIRS:,} pairs", str(LARGEST_VALUE)]
    assert all(limit in page for limit in limits)


def test_every_claim_figure_and_table_has_one_verdict():
    expected = [f"{paper}, {item}" for paper in ("I", "II") for item in ["Fig. 1", "Fig. 2"]]
    expected += [f"{paper}, claim {number}" for paper in ("I", "II") for number in range(1, 10)]
    assert sorted(gather_verdicts(BOOK)["item"]) == sorted(
        [*expected, "I, Table 1", "II, claim 10 and Table 1"]
    )


def test_the_rule_for_verdicts():
    outcomes = [judge(passed) for passed in ([True, True], [False, True], [False, False])]
    assert outcomes == ["replicated", "partly", "not replicated"]


def test_the_readme_example_runs(capsys):
    [code] = re.findall(r"(?s)```python\n(.*?)```", README)
    exec(code)
    assert 0.8 < float(capsys.readouterr().out) <= 1


@pytest.mark.parametrize("line", re.findall(r"(?m)^milpaper (.*)", README))
def test_the_readme_commands_run(line, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = CliRunner().invoke(main, shlex.split(line))
    assert result.exit_code == 0, result.output


def test_the_readme_quotes_the_stored_results():
    table, mixture = table1_against_printed(), stored("mixture_accuracy").set_index("dataset")
    printed = published("mixture_accuracy").query("method == 'mixture'").set_index("dataset")
    gap = (mixture - printed.drop(columns="method")).abs()
    birds = stored("alpha_birds").groupby(["background", "classifier", "hold_out", "method"])
    birds = birds.get_group(("recorded", *CHOSEN_RULE))
    assert gap["accuracy"].max() <= 3
    for phrase in [
        f"{table['agrees'].sum()} of the {len(table)} cells",
        f"difference of {table['difference'].abs().mean():.2f}",
        f"within 0.1 on {(gap['alpha'] <= 0.1).sum()} of the 5",
        f"mean AUC of {stored('recommended_auc')['auc'].mean():.1f}",
        f"against {table.groupby('dataset')['auc_printed'].max().mean():.1f}",
        f"mean error is {(birds['estimate'] - birds['truth']).abs().mean():.2f}",
    ]:
        assert phrase in README
