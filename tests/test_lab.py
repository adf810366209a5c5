"""The chapters in a real JupyterLab, with no extension, as `make lab` starts it."""

import json
import os
import re
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest
from playwright.sync_api import expect

ROOT = Path(__file__).parents[1]
RAW_MARKUP = re.compile(r"\{(glue|doc|cite|eq|ref|py|important)\b|\$\$|\\frac|\\tag|\]\(|\*\*|</?[a-z]+>|```")
PATIENCE = 180_000  # ms, for a whole chapter on a busy machine

pytestmark = pytest.mark.browser


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    """The address of a server on a copy of the book, with settings of its own."""
    folder = tmp_path_factory.mktemp("lab")
    shutil.copytree(ROOT / "book", folder / "book")
    # Otherwise only the cells in view are on the page.
    settings = folder / "config/lab/user-settings/@jupyterlab/notebook-extension/tracker.jupyterlab-settings"
    settings.parent.mkdir(parents=True)
    settings.write_text('{"windowingMode": "none"}')
    own_folders = {
        f"JUPYTER_{name.upper()}_DIR": str(folder / name) for name in ("config", "data", "runtime")
    }
    options = re.search(r"jupyter-lab (.*)", (ROOT / "Makefile").read_text())[1].split()
    options += ["--no-browser", "--allow-root", "--ip=127.0.0.1", "--port=0", "--LabApp.news_url=None"]
    options += ["--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate"]
    options += ["--LabApp.extension_manager=readonly", "--ServerApp.log_level=ERROR"]
    server = subprocess.Popen(
        [sys.executable, "-m", "jupyterlab", *options], cwd=folder, env=os.environ | own_folders
    )
    try:
        while not list(folder.glob("runtime/jpserver-*.html")):  # written after the .json
            assert server.poll() is None, "JupyterLab did not start"
            time.sleep(0.2)
        info = json.loads(next(folder.glob("runtime/jpserver-*.json")).read_text())
        yield info["url"], info["token"]
    finally:
        server.terminate()
        server.wait()


@pytest.fixture
def open_page(browser, lab):
    address, token = lab
    page = browser.new_page(viewport={"width": 1280, "height": 900})
    page.set_default_timeout(PATIENCE)
    page.route(re.compile(f"^(?!{re.escape(address)})"), lambda route: route.abort())

    def open_in_lab(name=None):
        path = f"lab/tree/{name}.ipynb?reset&" if name else "?"
        page.goto(f"{address}{path}token={token}")
        page.locator(".jp-Notebook:visible h1").wait_for()
        return page, page.locator(".jp-Notebook:visible")

    yield open_in_lab
    page.close()


def run_all(page, notebook, name):
    """Clear the outputs, run, and wait for the last of them. A folded cell shows no prompt to wait for."""
    cells = json.loads((ROOT / "book" / f"{name}.ipynb").read_text("utf-8"))["cells"]
    last = max(i for i, cell in enumerate(cells) if cell.get("outputs"))
    outputs = notebook.locator(".jp-Cell").nth(last).locator(".jp-OutputArea-output")
    idle = page.locator(".jp-Notebook-ExecutionIndicator[data-status='idle']:visible")
    idle.wait_for()
    choose(page, "Edit", "editmenu:clear-all")
    expect(notebook.locator(".jp-OutputArea-output")).to_have_count(0)
    choose(page, "Run", "runmenu:run-all")
    outputs.first.wait_for(state="attached")
    idle.wait_for()
    expect(notebook.locator("[data-mime-type='application/vnd.jupyter.stderr']")).to_have_count(0)


def choose(page, menu, command):
    page.get_by_role("menuitem", name=menu, exact=True).click()
    page.locator(f".lm-Menu-item[data-command='{command}']").click()


def raw_markup(notebook):
    """In all that is meant as prose, once the formulas are set."""
    expect(notebook.locator(".jp-RenderedMarkdown", has_text="$")).to_have_count(0, timeout=PATIENCE)
    prose = notebook.locator(".jp-RenderedMarkdown, .jp-RenderedHTML").all_inner_texts()
    assert prose
    return [text for text in prose if RAW_MARKUP.search(text)]


def test_lab_starts_on_the_front_page_which_runs_and_leads_on(open_page):
    page, notebook = open_page()
    expect(notebook.locator("h1")).to_contain_text("Bags, concepts and unlabelled examples")
    run_all(page, notebook, "index")
    assert raw_markup(notebook) == []
    notebook.get_by_role("link", name="Learning from bags").first.click()
    expect(notebook.locator("h1")).to_contain_text("Learning from bags", timeout=PATIENCE)
    assert notebook.locator(".jp-RenderedImage img").first.evaluate("image => image.naturalWidth") > 0
    notebook.locator("summary").first.click()
    expect(notebook.locator("details p", has_text="There are 2 × 3 pairs")).to_be_visible()
    notebook.get_by_role("link", name="How far apart are two bags?").click()
    expect(notebook.locator("h1")).to_contain_text("2. How far apart", timeout=PATIENCE)


def test_a_papers_page_opens_a_chapter_at_its_figure(open_page):
    page, notebook = open_page("dissimilarity/paper")
    assert raw_markup(notebook) == []
    notebook.get_by_role("link", name="Fig. 1", exact=True).click()
    expect(notebook.locator("h1")).to_contain_text("From dissimilarities", timeout=PATIENCE)
    expect(notebook.locator("em", has_text="Figure 3.2.")).to_be_in_viewport(timeout=30_000)
    assert raw_markup(notebook) == []


def test_the_directions_can_be_switched(open_page):
    page, notebook = open_page("dissimilarity/direction")
    expect(notebook.locator(".explorer img:visible")).to_have_count(2)  # also before the first run
    run_all(page, notebook, "dissimilarity/direction")
    assert raw_markup(notebook) == []
    answers = notebook.locator("details.answer pre")
    expect(answers).to_have_count(3)
    expect(answers.filter(visible=True)).to_have_count(0)
    notebook.get_by_role("radio", name="negative").click()
    expect(notebook.locator("[data-frame]:visible")).to_contain_text("from a negative prototype")


def test_the_slider_moves(open_page):
    page, notebook = open_page("mixture/synthetic")
    run_all(page, notebook, "mixture/synthetic")
    assert raw_markup(notebook) == []
    slider = notebook.get_by_role("slider")
    slider.click(position={"x": slider.bounding_box()["width"] - 2, "y": 5})
    expect(notebook.locator("[data-frame]:visible")).to_contain_text("α = 0.9,")
