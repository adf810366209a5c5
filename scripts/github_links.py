"""A Sphinx extension for a book that is built in a GitHub repository: a link to it, and Colab buttons.

Colab opens notebooks from a branch, and such a notebook must install the package from the same
repository. The sources cannot know its address, so the build writes copies that do, to _build/colab,
and the workflow pushes those to the branch.
"""

import os
import posixpath
import re
import subprocess
from functools import partial
from pathlib import Path

import nbformat
from sphinx.application import Sphinx
from sphinx.config import Config

BRANCH = "colab"
LINK = r"\]\(([\w./-]+\.ipynb)#?([^)]*)\)"


def git(folder: Path, *arguments: str) -> str:
    """What git prints, or nothing outside a repository."""
    if not (folder / ".git").exists():
        return ""
    return subprocess.run(["git", "-C", folder, *arguments], capture_output=True, text=True).stdout.strip()


def repository(folder: Path) -> str | None:
    """The address of the GitHub repository, from GitHub Actions or from the clone's origin."""
    origin = re.search(
        r"[@/]github\.com[:/]([\w.-]+/[\w.-]+?)(?:\.git)?/?$", git(folder, "remote", "get-url", "origin")
    )
    name = os.environ.get("GITHUB_REPOSITORY") or (origin and origin[1])
    return f"https://github.com/{name}" if name else None


def add_buttons(app: Sphinx, config: Config) -> None:
    if address := repository(Path(app.srcdir)):
        config.html_theme_options.update(
            repository_url=address,
            repository_branch=BRANCH,
            use_repository_button=True,
            launch_buttons={"colab_url": "https://colab.research.google.com"},
        )


def write_colab_copies(app: Sphinx, error: Exception | None) -> None:
    root = Path(app.srcdir)
    address = repository(root)
    if error or not address:
        return
    commit = git(root, "rev-parse", "--verify", "--quiet", "HEAD") or "HEAD"
    install = f'%pip install --quiet "milpaper @ git+{address}@{commit}"'
    site = f"https://colab.research.google.com/github/{address.removeprefix('https://github.com/')}/blob/{BRANCH}"
    for page in app.env.found_docs:
        notebook = nbformat.read(root / f"{page}.ipynb", as_version=4)
        link = partial(re.sub, LINK, partial(colab_link, root=root, page=page, site=site))
        for cell in notebook.cells:
            cell.metadata.id = cell.id  # by which Colab finds a cell
            cell.source = link(cell.source).replace(
                'src="_static', f'src="{address}/raw/{commit}/book/_static'
            )
            for data in (
                output.data for output in cell.get("outputs", []) if "text/markdown" in output.get("data", {})
            ):
                data["text/markdown"] = link(data["text/markdown"])
            if cell.metadata.get("jupyter", {}).get("source_hidden"):
                cell.metadata.cellView = "form"
                cell.source = re.sub(r"\A# ", "# @title ", cell.source)
        notebook.cells.insert(0, nbformat.v4.new_code_cell(install, id="install"))
        copy = Path(app.outdir).parent / BRANCH / f"{page}.ipynb"
        copy.parent.mkdir(parents=True, exist_ok=True)
        nbformat.write(notebook, copy)


def colab_link(link: re.Match[str], root: Path, page: str, site: str) -> str:
    """Colab follows neither a relative link nor a heading, but it scrolls to a cell."""
    target, fragment = posixpath.normpath(f"{posixpath.dirname(page) or '.'}/{link[1]}"), link[2]
    for cell in nbformat.read(root / target, as_version=4).cells if fragment else []:
        headings = [line.replace(" ", "-") for line in re.findall(r"(?m)^#+ (.*)", cell.source)]
        if fragment in [f"cell-id={cell.id}", *headings]:
            return f"]({site}/{target}#scrollTo={cell.id})"
    return f"]({site}/{target})"


def setup(app: Sphinx) -> dict[str, bool]:
    app.connect("config-inited", add_buttons, priority=100)  # before the theme reads its options
    app.connect("build-finished", write_colab_copies)
    return {"parallel_read_safe": True}
