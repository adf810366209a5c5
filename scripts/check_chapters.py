"""Run every chapter in an empty folder: as it is, and again with other settings.

It needs only the package with its extra "notebook".
"""

import sys
from argparse import ArgumentParser
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import nbformat
from kernel_sockets import use_named_sockets
from nbclient import NotebookClient

from milpaper.notebook.checks import FAILED
from milpaper.notebook.settings import CHANGED

BOOK = Path(__file__).parents[1] / "book"
OWN_FILES = """
import numpy, pandas
folder, table, group_column = ".", "mine.csv", None
for i in range(20):
    numpy.save(f"{i}.npy", numpy.random.default_rng(i).normal(i % 2, 1, (9, 3)))
pandas.DataFrame({"slide_id": range(20), "diagnosis": ["normal", "tumour"] * 10}).to_csv(table, index=False)
"""
#: For each chapter with settings: others that a reader might try, and words that must then appear.
CHANGES = {
    "dissimilarity/bags": ("bag_size = 4; seed = 7", "240 instances"),
    "dissimilarity/measures": ("A = np.array([[0.5, 1]]); seed = 7", "From A to B: [1.25]"),
    "dissimilarity/space": ("concept_width = 0.5; seed = 7", "a concept of width 0.5"),
    "dissimilarity/direction": ("alpha = 1; seed = 7", "witness rate of 1"),
    "dissimilarity/datasets": ("dataset = 'protein'", "protein: Dataset(193 bags"),
    "dissimilarity/table": ("dataset = 'elephant'; direction = 'to'", "elephant, to: AUC"),
    "dissimilarity/winners": ("level = 0.01", "At the 0.01 level"),
    "dissimilarity/scratch": ("n_bags = 10; seed = 7", "10 training bags"),
    "mixture/classics": ("width = 2; seed = 7", "a width of 2"),
    "mixture/assumption": ("alpha = 0.8; beta = 0.1; seed = 7", "α = 0.8"),
    "mixture/rule": ("alpha = 0.01; beta = 0.05; k = 5; seed = 7", "no point is concept"),
    "mixture/lopu": ("alpha = 0.95; beta = 0.2; seed = 7", "α = 0.95"),
    "mixture/estimating": ("alpha = 0.7; beta = 0.05; seed = 7", "α = 0.7"),
    "mixture/combining": ("alpha = 0.6; bag_size = 10; seed = 7", "α = 0.6"),
    "mixture/synthetic": ("alpha = 0.05; seed = 7", "redrawn at α = 0.05"),
    "mixture/benchmarks": ("dataset = 'elephant'; C = 1; clump = 2; seed = 7", "elephant, C = 1"),
    "mixture/scratch": ("true_alpha = 0.03; seed = 7", "is really 0.03"),
    "beyond/alpha": ("alpha = 0.1; n_bags = 60; seed = 7", "true α is 0.1"),
    "beyond/rarity": ("bag_size = 3; seed = 7", "in bags of 3"),
    "beyond/pooling": ("digit = 8; seed = 7", "the digit 8"),
    "beyond/witness": ("bag_size = 3; seed = 7", "Bags of 3, exemplars"),
    "beyond/ranking": ("methods = ['multiview', 'cd', 'mean']", "3 methods"),
    "beyond/guide": ("bag_size = 3; seed = 7", "Bags of 3:"),
    "use/own-data": (OWN_FILES, "10 of 20 bags are tumour"),
    "use/probabilities": ("n_positive = 40; digit = 3; seed = 7", "40 positive bags"),
    "use/recipes": ("seed = 7", "of the labels are right"),
    "use/benchmark": ("datasets = ['musk1', 'elephant', 'musk2']", "elephant musk2"),
    "use/speed": ("dataset = 'elephant'; max_prototypes = 7", "(200, 7)"),
}


def run(notebook: nbformat.NotebookNode) -> str:
    """The text of all outputs, on one line."""
    with TemporaryDirectory() as folder:
        NotebookClient(notebook, resources={"metadata": {"path": folder}}).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    texts = [output.get("text") or output["data"]["text/plain"] for output in outputs]
    return " ".join(" ".join(texts).split())


def faults(path: Path, as_shipped: bool) -> list[str]:
    notebook = nbformat.read(path, as_version=4)
    found = [f"{path.name}: a check fails"] if FAILED in run(notebook) else []
    for cell in notebook.cells:
        if "parameters" in cell.metadata.get("tags", []) and not as_shipped:
            settings, expected = CHANGES[f"{path.parent.name}/{path.stem}"]
            cell.source += f"\n{settings}"
            text = run(notebook)
            for words in [expected] if path.parent.name == "use" else [expected, CHANGED]:
                if words not in text:
                    found.append(f"{path.name}: with {settings}, no output says {words!r}")
    print(path.name, flush=True)
    return found


if __name__ == "__main__":
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("chapters", nargs="*", type=Path)
    parser.add_argument("--as-shipped", action="store_true", help="Change no setting.")
    arguments = parser.parse_args()
    chapters = arguments.chapters or [*BOOK.glob("*.ipynb"), *BOOK.glob("[!.]*/*.ipynb")]
    with ProcessPoolExecutor(2, initializer=use_named_sockets) as pool:
        results = pool.map(partial(faults, as_shipped=arguments.as_shipped), chapters)
        sys.exit("\n".join(fault for found in results for fault in found) or None)
