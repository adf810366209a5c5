"""What nbval does not check: that the book is whole, and that the README is true."""

import json
import pkgutil
import re
import shlex
from functools import cache
from itertools import pairwise
from pathlib import Path

import nbformat
import pandas as pd
import pytest
from click.testing import CliRunner
from sklearn.svm import SVC

import milpaper
from milpaper.bags.checks import LARGEST_VALUE
from milpaper.cli import main
from milpaper.datasets.readers.options import MAX_BYTES, MAX_VALUES
from milpaper.dissimilarity.measures import MAX_PAIRS
from milpaper.evaluation import mean_interval
from milpaper.experiments.field import family_means
from milpaper.experiments.results import published, stored, table1_against_printed
from milpaper.notebook import checks, settings
from milpaper.notebook.checks import FAILED
from milpaper.notebook.output import book_table
from milpaper.notebook.verdicts import above, gather_verdicts, judge, within
from scripts.number_pages import CHAPTER, EVIDENCE, numbered_pages
from scripts.refresh_notebooks import DIAGRAMS, diagram

ROOT = Path(__file__).parents[1]
BOOK = ROOT / "book"
NOTEBOOKS = sorted([*BOOK.glob("*.ipynb"), *BOOK.glob("[!.]*/*.ipynb")])
PAGES = re.findall(r"book/(\S+)", (ROOT / "_toc.yml").read_text())
README = (ROOT / "README.md").read_text("utf-8")
CONTENTS = {
    "dissimilarity": {"Section": [1, 2, 3, 4, 4.1, 5, 6], "Eq.": [1], "Fig.": [1, 2], "Table": [1]},
    "mixture": {
        "Section": [1, 2, 2.1, 2.2, 3, 4, 4.1, 4.2, 5],
        "Eq.": range(1, 14),
        "Fig.": [1, 2],
        "Table": [1],
    },
}
each_notebook = pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)


@cache
def cells(path, kind):
    return [cell for cell in json.loads(path.read_text("utf-8"))["cells"] if cell["cell_type"] == kind]


def source(cell):
    return "".join(cell["source"])


def prose(path):
    """A page's Markdown: that of its cells, then that which its code writes."""
    outputs = [output.get("data", {}) for cell in cells(path, "code") for output in cell["outputs"]]
    written = ["".join(output.get("text/markdown", "")) for output in outputs]
    return "\n\n".join([*map(source, cells(path, "markdown")), *written])


API = re.findall(r"(?m)^- `(.*)`$", prose(BOOK / "use/api.ipynb"))


@each_notebook
def test_every_cell_ran_in_order_and_in_silence(path):
    code = cells(path, "code")
    assert [cell["execution_count"] for cell in code] == list(range(1, len(code) + 1))
    assert not [output for cell in code for output in cell["outputs"] if output.get("name") == "stderr"]


@each_notebook
def test_no_stored_check_has_failed(path):
    assert FAILED not in path.read_text("utf-8")


@each_notebook
def test_the_prose_is_plain_markdown_with_links_that_lead_somewhere(path):
    text = prose(path)
    assert not re.search(r"\{[a-z:]+\}`|```\{|\$\$ *\(|(?m:^\(.*\)=$)", text)
    for target, fragment in re.findall(r"\]\((?!https://)([^)#]+)#?([^)]*)\)", text):
        page = path.parent / target
        assert page.suffix == ".ipynb" and page.is_file(), target
        headings = [line.replace(" ", "-") for line in re.findall(r"(?m)^#+ (.*)", prose(page))]
        anchors = [f"cell-id={cell['id']}" for cell in cells(page, "markdown") + cells(page, "code")]
        assert fragment in ["", *headings, *anchors], fragment


@each_notebook
def test_every_figure_has_a_caption_and_alternative_text(path):
    everything = json.loads(path.read_text("utf-8"))["cells"]
    for cell, following in pairwise(everything):
        outputs = [output.get("data", {}) for output in cell.get("outputs", [])]
        if any("image/png" in output for output in outputs):
            assert cell["metadata"]["mystnb"]["image"]["alt"]
            assert "".join(outputs[-1].get("text/markdown", following["source"])).startswith("*")


@each_notebook
def test_checks_are_out_of_sight_and_never_raise(path):
    for cell in cells(path, "code"):
        assert not re.search(r"(?m)^\s*assert\b|assert_stored", source(cell))
        if re.search(r"\bcheck(_stored)?\(", source(cell)):
            assert (
                cell["metadata"]["tags"] == ["remove-cell"] and cell["metadata"]["jupyter"]["source_hidden"]
            )


@pytest.mark.parametrize("page", [page for page in PAGES if CHAPTER.match(page) or page.startswith("use/")])
def test_a_chapter_that_shows_code_has_one_cell_of_settings(page):
    tags = [cell["metadata"].get("tags", []) for cell in cells(BOOK / f"{page}.ipynb", "code")]
    visible = [each for each in tags if each in ([], ["parameters"])]
    assert not visible or (visible[0] == ["parameters"] and visible.count(["parameters"]) == 1)


@pytest.mark.parametrize("page", [page for page in PAGES if CHAPTER.match(page)])
def test_a_chapter_has_its_question_conclusion_caveats_and_exercises(page):
    path = BOOK / f"{page}.ipynb"
    first, *rest = map(source, cells(path, "markdown"))
    assert "?**" in first and re.search(r"\*(\[(First|Second) paper\]\(paper|Beyond the papers)", first)
    headings = re.findall(r"(?m)^## (.*)", "\n".join(rest))
    assert headings[-2:] == ["What to take away", "Exercises"]
    assert prose(path).count("> **Caveats.**") == 1
    exercises = [text for text in rest if "**Exercise" in text]
    assert all("<summary>Solution</summary>" in text for text in exercises)
    assert all(kind in "".join(exercises) for kind in ["(on paper)", "(change a setting)"])


@pytest.mark.parametrize("line", re.findall(r"<br> `(.*?)`", prose(BOOK / "beyond/guide.ipynb")))
def test_each_line_of_the_guide_runs(line, toy):
    names = {name.rpartition(".")[2]: pkgutil.resolve_name(name) for name in API}
    made = eval(line, names | {"bags": toy[0], "y": toy[1], "SVC": SVC})
    assert hasattr(made, "fit") or ".fit(" in line


def test_the_numbers_the_contents_and_the_next_links_follow_the_order_of_the_pages():
    assert {path.relative_to(BOOK).with_suffix("").as_posix() for path in NOTEBOOKS} == set(PAGES)
    assert not list(BOOK.rglob("*.md"))  # Jupyter would open one as source text
    for page, notebook in numbered_pages().items():
        assert notebook == nbformat.read(BOOK / page, as_version=4), f"{page}: run `make notebooks`"


@each_notebook
def test_a_chapters_figures_tables_and_exercises_count_from_one(path):
    title = re.match(r"# (\d+)\. ", prose(path))
    if chapter := title[1] if title else EVIDENCE.get(path.relative_to(BOOK).as_posix()):
        for kind in ["Figure", "Table", "Exercise"]:
            labels = re.findall(rf"(?m)^\*+{kind} (\w+)\.(\w+)", prose(path))
            explorers = re.findall(rf"<i>{kind} (\w+)\.(\w+)", path.read_text("utf-8"))
            found = sorted((number, int(place)) for number, place in labels + explorers)
            assert found == [(chapter, place) for place in range(1, len(found) + 1)]


@each_notebook
def test_a_citation_leads_to_its_own_entry(path):
    entries = {cell["id"]: source(cell) for cell in cells(BOOK / "references.ipynb", "markdown")}
    for text, cell in re.findall(
        r"\[([^\]]+\d{4}[ab]?\)?)\]\([./]*references.ipynb(?:#cell-id=)?([\w-]*)\)", prose(path)
    ):
        assert (
            entries[cell].startswith(text.split()[0].strip(","))
            and re.search(r"\d{4}", text)[0] in entries[cell]
        )


def test_a_changed_setting_is_announced_and_silences_remarks(monkeypatch, capsys):
    variables = {"alpha": 0.3, "bag": [1, 2]}
    monkeypatch.setattr(settings, "_variables", lambda: variables)

    def page():
        settings.shipped(alpha=0.3, bag=[1, 2])
        settings.remark("It does, by far.")
        return capsys.readouterr().out

    shown = page()
    assert "by far" in shown and settings.CHANGED not in shown
    variables["bag"] = [1, 2, 3]
    shown = page()
    assert "by far" not in shown and f"{settings.CHANGED} `bag`" in shown


@pytest.mark.parametrize("setting", ["table", "folder"])
def test_your_own_data_simulates_nothing_once_a_setting_has_changed(setting, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    precious = tmp_path / "diagnoses.csv"
    precious.write_text("mine")
    settings, simulation = map(source, cells(BOOK / "use/own-data.ipynb", "code")[:2])
    variables = {}
    exec(f"{settings}\n{setting} = {str(precious)!r}\n{simulation}", variables)
    assert precious.read_text() == "mine" and list(tmp_path.iterdir()) == [precious]
    assert not variables["is_simulated"]


def named_sections(path):
    """The sections that a chapter's opening says it covers."""
    opening = source(cells(path, "markdown")[0])
    return re.findall(r"\d(?:\.\d)?", re.search(r"Sections? ([\d.]+(?:(?:,| and) [\d.]+)*)", opening)[1])


@pytest.mark.parametrize("part", CONTENTS)
def test_everything_in_a_paper_is_one_click_from_its_cell(part):
    page = BOOK / part / "paper.ipynb"
    table = prose(page).split("## Find it in the book")[1].split("##")[0]
    rows = re.findall(r"(?m)^\| \[(\S+) ([\w.]+)\]\(([\w.]+)(?:#cell-id=(\S+))?\) \|.*\|(.*)\|$", table)
    verdicts = gather_verdicts(BOOK).query("link.str.startswith(@part)")
    listed = CONTENTS[part] | {"Claim": verdicts["item"].str.extract(r"claim (\w+)")[0].dropna()}
    expected = [(kind, str(number)) for kind, numbers in listed.items() for number in numbers]
    assert sorted(row[:2] for row in rows) == sorted(expected)
    assert all(f"({link.partition('/')[2]})" in table for link in verdicts["link"])
    for kind, number, target, cell_id, code in rows:
        names = re.findall("`(.*?)`", code)
        assert names or kind in ("Section", "Claim")
        assert all(any(entry.endswith(f".{name}") for entry in API) for name in names)
        chapter = page.with_name(target)
        if kind == "Section":
            assert any(named.startswith(number) for named in named_sections(chapter)), chapter
            assert any(not cell["metadata"].get("tags") for cell in cells(chapter, "code"))
        else:
            [cell] = [each for each in nbformat.read(chapter, 4).cells if each.id == cell_id]
            words = {"Eq.": f"\\tag{{Eq. {number}}}", "Claim": f"claim {number}"}.get(
                kind, f"{kind} {number}"
            )
            assert words in cell.source + str(cell.get("outputs", "")), (kind, number)


@pytest.mark.parametrize("name", DIAGRAMS)
def test_the_front_page_shows_the_chapters_diagrams(name):
    assert (BOOK / "_static" / name).read_bytes() == diagram(DIAGRAMS[name])
    assert f'src="_static/{name}"' in prose(BOOK / "index.ipynb")


def test_the_reference_has_every_public_name_and_limit():
    assert {f"milpaper.{name}" for name in milpaper.__all__} <= set(API)
    assert all(pkgutil.resolve_name(name).__doc__ for name in API)
    page = prose(BOOK / "use/commands.ipynb")
    limits = [f"{MAX_BYTES:,} bytes", f"{MAX_VALUES:,} values", f"{MAX_PAIRS:,} pairs", str(LARGEST_VALUE)]
    assert all(limit in page for limit in limits)


def test_the_tally_has_a_verdict_on_every_figure_table_and_claim():
    verdicts = gather_verdicts(BOOK)
    pd.testing.assert_frame_equal(verdicts, book_table("verdicts"))
    assert verdicts["item"].is_unique
    items = ["Fig. 1", "Fig. 2", "Table 1", *(f"claim {number}" for number in range(1, 10))]
    whole_items = verdicts["item"].str.extract(r"(I+, \D+\d+)", expand=False)
    assert set(whole_items) == {f"{paper}, {item}" for paper in ("I", "II") for item in items} | {
        "II, claim 10"
    }


@pytest.mark.parametrize(
    ("findings", "outcome"),
    [
        ([True, True], "replicated"),
        ([False, True], "partly"),
        ([None, True], "partly"),
        ([None], "undecided"),
        ([None, False], "not replicated"),
    ],
)
def test_the_rule_for_verdicts(findings, outcome):
    assert judge(findings) == outcome


def test_an_interval_supports_a_claim_contradicts_it_or_leaves_it_open():
    intervals = [(1, 2), (-1, 2), (0, 0), (-5, -4)]
    assert [above(each) for each in intervals] == [True, None, None, False]
    assert [within(each, 0, 3) for each in intervals] == [True, None, True, False]


def test_a_check_reports_a_difference_without_raising(monkeypatch):
    shown = []
    monkeypatch.setattr(checks, "publish", lambda text, html: shown.append((FAILED in text, html)))
    row = stored("mixture_accuracy").head(1)
    for live in (row, row.assign(accuracy=0), row.assign(dataset="mine")):
        checks.check_stored("mixture_accuracy", live, ["dataset"])
    assert shown == [(False, checks.NOTHING), (True, checks.NOTHING), (True, checks.NOTHING)]
    checks.check(False, "1 < 0")
    assert shown[-1][0] and "1 &lt; 0" in shown[-1][1]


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
    table = table1_against_printed()
    means = table.groupby("direction")["auc"].mean()
    accuracy = stored("mixture_accuracy")["accuracy"].mean()
    printed = published("mixture_accuracy").query("method == 'mixture'")["accuracy"].mean()
    birds = stored("alpha_recorded").query("dataset.str.startswith('birds')")
    birds = birds.query("classifier == 'SVM' and method == 'robust'")
    families = family_means(stored("field_auc"))
    next_best = families.drop(columns="multiview").mean().idxmax()
    low, high = mean_interval(families["multiview"] - families[next_best])
    assert low < 0 < high and abs(means["cd"] - means["avg"]) < 1
    for phrase in [
        f"by {table['difference'].abs().mean():.1f} on average",
        f"adds about {means['cd'] - means[['to', 'from']].mean():.0f} points",
        f"{accuracy:.1f}% on its five datasets, against a printed {printed:.1f}%",
        f"off by {(birds['estimate'] - birds['truth']).abs().mean():.2f}",
        f"on {len(families)} families of real datasets is {families['multiview'].mean():.1f}",
        f"against {families[next_best].mean():.1f} for the next best",
    ]:
        assert phrase in README
