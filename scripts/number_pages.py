"""Write into the notebooks all that follows from their order in _toc.yml.

That is the numbers of chapters, figures, tables and exercises, the links to them, and the front page's
contents. They stand in the source, so that JupyterLab shows them too. A new figure may have any label of the
form "Figure 0.name", and mentions of it on the same page follow.
"""

import posixpath
import re
from collections import Counter
from itertools import count, pairwise
from pathlib import Path

import nbformat
import yaml
from nbformat import NotebookNode

from milpaper.saved import atomic

ROOT = Path(__file__).parents[1]
LABEL = r"(?:Figure|Table|Exercise) (?:\d+|I+)\.\w+"
# A label is defined as an argument of its own, or at the start of a caption or an exercise.
DEFINITION = re.compile(rf'(?m)(?:"|^\*\*?)({LABEL})(?:"|\. | \(|\.\*)')
MENTION = re.compile(rf"(?<!\[){LABEL}")
LINK = re.compile(rf"(?<=\[)(?:Chapter \d+|{LABEL})(?=\]\(([^#)]+)(?:#cell-id=([\w-]+))?)")
SECTIONS = re.compile(r"paper\.ipynb\), [^*]*?(Sections? [\d.]*\d(?:(?:,| and| to) [\d.]*\d)*)")
#: Each part ends with a page of evidence, whose labels take the part's number.
EVIDENCE = {"dissimilarity/paper.ipynb": "I", "mixture/paper.ipynb": "II", "beyond/evidence.ipynb": "III"}
CHAPTER = re.compile(r"(dissimilarity|mixture|beyond)/(?!assignment|paper|evidence)")


def number_labels(cells: list[NotebookNode], number: str) -> None:
    counts: Counter[str] = Counter()
    new = {}
    for cell in cells:
        for label in DEFINITION.findall(cell.source):
            kind = label.split()[0]
            counts[kind] += 1
            new[label] = f"{kind} {number}.{counts[kind]}"
    for cell in cells:
        cell.source = MENTION.sub(lambda found: new[found[0]], cell.source)


def number_page(page: str, cells: list[NotebookNode], number: str) -> None:
    if CHAPTER.match(page):
        cells[0].source = re.sub(r"^# (?:\d+\. )?", f"# {number}. ", cells[0].source)
    number_labels(cells, number)


def title(notebook: NotebookNode) -> str:
    return notebook.cells[0].source.splitlines()[0].removeprefix("# ")


def number_links(cells: list[NotebookNode], folder: str, pages: dict[str, NotebookNode]) -> None:
    def renumbered(link: re.Match[str]) -> str:
        target = pages[posixpath.normpath(posixpath.join(folder, link[1]))]
        if link[0].startswith("Chapter"):
            return f"Chapter {title(target).partition('.')[0]}"
        [cell] = [cell for cell in target.cells if cell.id == link[2]]
        return DEFINITION.findall(cell.source)[0]

    for cell in cells:
        cell.source = LINK.sub(renumbered, cell.source)


def numbered_pages() -> dict[str, NotebookNode]:
    """Each page's notebook as it should be, by its path within the book."""

    def read(page: str) -> NotebookNode:
        return nbformat.read(ROOT / "book" / page, as_version=4)

    pages = {"index.ipynb": read("index.ipynb")}
    numbers = map(str, count(1))
    contents = ["## Contents"]
    for part in yaml.safe_load((ROOT / "_toc.yml").read_text("utf-8"))["parts"]:
        contents.append(f"\n**{part['caption']}**\n")
        for page in (f"{each['file'].removeprefix('book/')}.ipynb" for each in part["chapters"]):
            pages[page] = notebook = read(page)
            if CHAPTER.match(page) or page in EVIDENCE:
                number_page(page, notebook.cells, EVIDENCE.get(page) or next(numbers))
            sections = SECTIONS.search(notebook.cells[0].source)
            contents.append(f"- [{title(notebook)}]({page})" + (f" *{sections[1]}*" if sections else ""))
    for page, notebook in pages.items():
        number_links(notebook.cells, posixpath.dirname(page), pages)
    pages["index.ipynb"].cells[-2].source = "\n".join(contents)
    for page, following in pairwise(pages):
        target = posixpath.relpath(following, posixpath.dirname(page) or ".")
        pages[page].cells[-1].source = f"Next: [{title(pages[following])}]({target})"
    return pages


if __name__ == "__main__":
    for page, notebook in numbered_pages().items():
        with atomic(ROOT / "book" / page) as temporary:
            nbformat.write(notebook, temporary)
