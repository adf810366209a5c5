"""Execute the named chapters, or all of them, and store their outputs in place."""

import sys
from base64 import b64decode
from pathlib import Path

import nbformat
from nbclient import NotebookClient

from milpaper.notebook.verdicts import gather_verdicts
from milpaper.saved import atomic

BOOK = Path(__file__).parents[1] / "book"
VERDICTS = BOOK.parent / "data" / "verdicts.csv"
#: The front page and the README show these chapters' diagrams.
DIAGRAMS = {
    "first-method.png": "dissimilarity/direction.ipynb",
    "second-method.png": "mixture/combining.ipynb",
}


def diagram(page: str) -> bytes:
    [cell] = [cell for cell in nbformat.read(BOOK / page, as_version=4).cells if cell.id == "figure-method"]
    return b64decode(cell.outputs[0].data["image/png"])


def refresh(path: Path) -> None:
    notebook = nbformat.read(path, as_version=4)
    resources = {"metadata": {"path": path.parent}}
    NotebookClient(notebook, record_timing=False, coalesce_streams=True, resources=resources).execute()
    notebook.metadata.language_info = {"name": "python", "pygments_lexer": "ipython3"}  # without the version
    with atomic(path) as temporary:
        nbformat.write(notebook, temporary)


if __name__ == "__main__":
    # The pages at the top come last, because they count the verdicts.
    chapters = [*sorted(BOOK.glob("[!.]*/*.ipynb")), *sorted(BOOK.glob("*.ipynb"))]
    for chapter in map(Path, sys.argv[1:] or chapters):
        print(chapter.name, flush=True)
        refresh(chapter)
        with atomic(VERDICTS) as temporary:
            gather_verdicts(BOOK).to_csv(temporary, index=False, lineterminator="\n")
    for name, page in DIAGRAMS.items():
        (BOOK / "_static" / name).write_bytes(diagram(page))
