"""A Sphinx extension that gives the site its extras, so that the notebooks can stay plain for Jupyter."""

import json
import pkgutil
import re
from pathlib import Path

from docutils import nodes
from sphinx.addnodes import pending_xref
from sphinx.application import Sphinx

API_PAGE = "book/use/api"
API_ENTRY = re.compile(r"(?m)^- `(milpaper\.[\w.]+)`$")
DOCS_LINK = re.compile(r'(?<=api\.html#)milpaper(?:\.[a-z_]+)*\.(\w+)(?=(?:\.\w+)?")')
FIGURE = re.compile(r'<img [^>]*src="([^"]*_images/[^"]+)"[^>]*>')


def jupyter_slug(heading: str) -> str:
    """The anchor that Jupyter gives a heading."""
    return heading.replace(" ", "-")


def autodoc_block(entry: re.Match) -> str:
    name = entry[1]
    directive = f".. autofunction:: {name}"
    if isinstance(pkgutil.resolve_name(name), type):
        directive = f".. autoclass:: {name}"
    return f"```{{eval-rst}}\n{directive}\n```"


def prepare_notebook(app: Sphinx, page: str, source: list[str]) -> None:
    """Give each cell that links can reach an anchor, and turn the API page's names into their entries."""
    notebook = json.loads(source[0])
    cells = []
    for cell in notebook["cells"]:
        if cell["id"].startswith(("eq-", "figure-", "table-", "claim-", "ref-")):
            anchor = f'<div class="cell-anchor" id="{cell["id"]}"></div>'
            cells.append(
                {"cell_type": "markdown", "id": f"to-{cell['id']}", "metadata": {}, "source": anchor}
            )
        if cell["cell_type"] == "markdown" and page == API_PAGE:
            cell["source"] = API_ENTRY.sub(autodoc_block, "".join(cell["source"]))
        cells.append(cell)
    source[0] = json.dumps(notebook | {"cells": cells})


def link_cells(app: Sphinx, page: nodes.document) -> None:
    """Jupyter follows a link to a cell's id. On the site, it leads to that cell's anchor."""
    for link in list(page.findall(pending_xref)):
        if cell := (link.get("reftargetid") or "").partition("cell-id=")[2]:
            address = app.builder.get_relative_uri(app.env.docname, link["reftarget"])
            link.replace_self(
                nodes.reference("", "", *link[0].children, refuri=f"{address}#{cell}", internal=True)
            )


def api_names(root: Path) -> dict[str, str]:
    """From the short forms of each name on the API page, with and without its module, to the full one."""
    notebook = json.loads((root / f"{API_PAGE}.ipynb").read_text("utf-8"))
    text = "\n".join("".join(cell["source"]) for cell in notebook["cells"])
    return {".".join(name.split(".")[-parts:]): name for name in API_ENTRY.findall(text) for parts in (1, 2)}


def link_api_names(app: Sphinx, page: nodes.document) -> None:
    """Link `is_concept`, or `MixtureClassifier()`, to its entry."""
    if app.env.docname == API_PAGE:
        return
    names = api_names(Path(app.srcdir))
    for code in list(page.findall(nodes.literal)):
        target = names.get(code.astext().partition("(")[0])
        if target and not isinstance(code.parent, nodes.reference | nodes.title | pending_xref):
            link = pending_xref("", refdomain="py", reftype="obj", reftarget=target, refwarn=True)
            code.replace_self(link)
            link += code


def keep_equations_whole(app: Sphinx, page: nodes.document) -> None:
    """Sphinx would wrap an equation of several lines in `split`, where MathJax refuses a \\tag."""
    for equation in page.findall(nodes.math_block):
        equation[:] = [nodes.Text(rf"\[{equation.astext()}\]")]
        equation["nowrap"] = True


def keep_punctuation_with_formulas(app: Sphinx, page: nodes.document) -> None:
    """A line could otherwise start with the comma that follows a formula."""
    for formula in page.findall(nodes.math):
        after = formula.next_node(descend=False, siblings=True)
        if isinstance(after, nodes.Text) and after.startswith(tuple(".,;:?")):
            formula += nodes.Text(rf"\text{{{after[0]}}}")
            formula.parent[formula.parent.index(formula) + 1] = nodes.Text(after[1:])


def finish_page(app: Sphinx, page: str, template: str, context: dict, tree: nodes.document | None) -> None:
    """Open an answer, whose cell is a fold already, and let each figure open at its full size."""
    if "body" in context:
        body = context["body"].replace('<details class="answer">', '<details class="answer" open>')
        context["body"] = FIGURE.sub(r'<a class="full-size" href="\1">\g<0></a>', body)


def mend_page(app: Sphinx, page: str, template: str, context: dict, tree: nodes.document | None) -> None:
    """Drop Thebe's script, which is declared twice and never used, and lead "[docs]" to the right anchor."""
    scripts = context["script_files"]
    scripts[:] = [each for each in scripts if "THEBE" not in each.attributes.get("body", "")]
    if page.startswith("_modules/") and "body" in context:
        names = api_names(Path(app.srcdir))
        context["body"] = DOCS_LINK.sub(lambda link: names.get(link[1], link[0]), context["body"])


def setup(app: Sphinx) -> dict[str, bool]:
    app.connect("source-read", prepare_notebook)
    app.connect("doctree-read", link_cells)
    app.connect("doctree-read", link_api_names)
    app.connect("doctree-read", keep_equations_whole)
    app.connect("doctree-read", keep_punctuation_with_formulas)
    app.connect("html-page-context", finish_page)
    app.connect("html-page-context", mend_page, priority=900)  # after the theme has added its scripts
    return {"parallel_read_safe": True}
