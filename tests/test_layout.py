import ast
import doctest
import importlib
import pkgutil
import subprocess
import sys
from pathlib import Path

import pytest

import milpaper

MODULES = [module.name for module in pkgutil.walk_packages(milpaper.__path__, "milpaper.")]
LAYERS = [
    ["bags", "files"],
    ["dissimilarity", "mixture", "datasets"],
    ["weighted"],
    ["rivals"],
    ["methods"],
    ["evaluation"],
    ["experiments"],
    ["plots"],
    ["cli", "notebook"],
]
LEVEL = {part: level for level, parts in enumerate(LAYERS) for part in parts}


@pytest.mark.parametrize("name", MODULES)
def test_imports_point_one_way(name):
    own, source = name.split(".")[1], Path(importlib.util.find_spec(name).origin).read_text("utf-8")
    imported = [node.module for node in ast.walk(ast.parse(source)) if isinstance(node, ast.ImportFrom)]
    parts = {module.split(".")[1] for module in imported if module.startswith("milpaper.")} - {own}
    assert not [part for part in parts if LEVEL[part] >= LEVEL[own]]


def test_the_package_and_the_command_load_neither_plots_nor_the_book():
    code = "import sys, milpaper.cli; print({'matplotlib', 'IPython', 'myst_nb'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_the_examples_in_docstrings():
    results = [doctest.testmod(importlib.import_module(name)) for name in MODULES]
    assert sum(result.attempted for result in results) >= 5
    assert not any(result.failed for result in results)
