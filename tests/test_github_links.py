"""A small book, built inside and outside a GitHub repository."""

import subprocess
from pathlib import Path

import nbformat
import pytest
from sphinx.cmd.build import build_main

SCRIPTS = Path(__file__).parents[1] / "scripts"
CONFIGURATION = """
extensions = ["myst_nb", "sphinx_book_theme", "github_links"]
html_theme = "sphinx_book_theme"
html_theme_options = {"navbar_persistent": []}
nb_execution_mode = "off"
exclude_patterns = ["_build"]
"""


@pytest.fixture(autouse=True)
def outside_github_actions(monkeypatch):
    monkeypatch.setenv("GITHUB_REPOSITORY", "")
    monkeypatch.syspath_prepend(SCRIPTS)


def build(folder, origin):
    (folder / "conf.py").write_text(CONFIGURATION)
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_markdown_cell("# A page")])
    notebook.metadata.kernelspec = {"name": "python3", "display_name": "Python 3", "language": "python"}
    nbformat.write(notebook, folder / "index.ipynb")
    subprocess.run(["git", "init", "--quiet"], cwd=folder, check=True)
    subprocess.run(["git", "remote", "add", "origin", origin], cwd=folder, check=True)
    assert build_main(["-q", str(folder), str(folder / "_build/html")]) == 0
    return (folder / "_build/html/index.html").read_text("utf-8")


def test_a_github_clone_gets_its_link_and_a_colab_notebook_that_installs(tmp_path):
    page = build(tmp_path, "git@github.com:example/book.git")
    assert 'href="https://github.com/example/book"' in page
    assert "https://colab.research.google.com/github/example/book/blob/colab/index.ipynb" in page
    install, heading = nbformat.read(tmp_path / "_build/colab/index.ipynb", as_version=4).cells
    assert install.source.startswith('%pip install --quiet "milpaper @ git+https://github.com/example/book@')
    assert heading.source == "# A page"


def test_another_clone_gets_no_address(tmp_path):
    page = build(tmp_path, "https://git.example.org/example/book.git")
    assert "colab.research" not in page and "github.com/example" not in page
    assert not (tmp_path / "_build/colab").exists()
