"""Record what the release a98337d offers, computes and stores, for tests/test_release.py.

Only that commit may write these files. Run this script with its Python, from the root of its checkout.
"""

import ast
import inspect
import json
import os
import pickle
import re
from pathlib import Path
from pkgutil import resolve_name
from tempfile import TemporaryDirectory

import click
import numpy as np
import pandas as pd
from sklearn.base import is_classifier
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC

import milpaper as mp
from milpaper.cli import main

FOLDER = Path(__file__).parent
EXPERIMENTS = ["dissimilarity-measures", "mixture-synthetic", "recommended-baselines"]
REQUIRED = "<required>"
OPTIONAL = "<optional>"


def public_names():
    on_page = re.findall(r"auto(?:class|function):: (\S+)", Path("book/use/api.md").read_text("utf-8"))
    return {f"milpaper.{name}" for name in mp.__all__} | set(on_page)


def names_in_chapter(path):
    """What a chapter imports from the package, and the attributes that it takes from those modules."""
    cells = json.loads(path.read_text("utf-8"))["cells"]
    code = "\n".join("".join(cell["source"]) for cell in cells if cell["cell_type"] == "code")
    nodes = list(ast.walk(ast.parse(code)))
    imported = {
        alias.asname or alias.name: f"{node.module}.{alias.name}"
        for node in nodes
        if isinstance(node, ast.ImportFrom) and node.module.startswith("milpaper")
        for alias in node.names
    }
    modules = {alias: name for alias, name in imported.items() if inspect.ismodule(resolve_name(name))}
    attributes = {
        f"{modules[node.value.id]}.{node.attr}"
        for node in nodes
        if isinstance(node, ast.Attribute) and getattr(node.value, "id", None) in modules
    }
    return set(imported.values()) | attributes


def with_methods(names):
    """Add the public methods that the package itself defines."""
    methods = {
        f"{name}.{method}"
        for name in names
        if inspect.isclass(resolve_name(name))
        for method, function in inspect.getmembers(resolve_name(name), inspect.isfunction)
        if function.__module__.startswith("milpaper") and not method.startswith("_")
    }
    return names | methods


def parameters(thing):
    """Each parameter's kind and default, in order. Anything but a function or a class has none."""
    if not (inspect.isfunction(thing) or inspect.isclass(thing)):
        return {}
    return {
        name: [parameter.kind.name, plain(parameter.default)]
        for name, parameter in inspect.signature(thing).parameters.items()
    }


def plain(default):
    if default is inspect.Parameter.empty:
        return REQUIRED
    return json.loads(json.dumps(default, default=lambda _: OPTIONAL))


def flags(command):
    """Options by each of their spellings, and arguments by their position."""
    found = {}
    arguments = [each for each in command.params if isinstance(each, click.Argument)]
    for parameter in command.params:
        facts = parameter.to_info_dict()
        spellings = parameter.opts + parameter.secondary_opts
        if parameter in arguments:
            spellings = [f"argument {arguments.index(parameter)}"]
        for key in spellings:
            found[key] = {
                **{name: plain(facts.get(name)) for name in ("default", "required", "is_flag", "multiple")},
                "choices": list(facts["type"].get("choices", [])),
            }
    return found


def pages(root):
    return re.findall(
        r"(?:root|file): (\S+?)(?:\.md|\.ipynb)?$", (root / "_toc.yml").read_text("utf-8"), re.M
    )


def interface():
    public = with_methods(public_names())
    chapters = [path for page in pages(Path()) if (path := Path(f"{page}.ipynb")).exists()]
    used = with_methods(set().union(*map(names_in_chapter, chapters)))
    return {
        "all": dict.fromkeys(mp.__all__, True),
        "public": {name: parameters(resolve_name(name)) for name in sorted(public)},
        "chapters": {name: parameters(resolve_name(name)) for name in sorted(used - public)},
        "commands": {name: flags(command) for name, command in {"": main, **main.commands}.items()},
        "pages": dict.fromkeys(pages(Path()), True),
    }


def cases():
    """For each model: itself, its training input and labels, and new input."""
    data = mp.make_mixture_bags(0.5, n_positive=9, n_negative=9, bag_size=9, random_state=0)
    bags = [bag[: 5 + i % 5] for i, bag in enumerate(data.bags)]
    known = bags[::2] + bags[1::6]
    y = np.concatenate([data.y[::2], data.y[1::6]])
    new = bags[3::6] + bags[5::6]
    usual = known, y, new
    frames = [pd.DataFrame(bag, columns=["a", "b"]) for bag in known], y, new
    named = known, np.where(y, "ill", "well"), new
    wide = [np.tile(bag, 8) for bag in known], y, [np.tile(bag, 8) for bag in new]
    pairs = mp.precompute_dissimilarities(known), y, mp.precompute_dissimilarities(new, known)
    logistic = LogisticRegression(tol=1e-10)
    return {
        "scaler": (mp.BagScaler(), *frames),
        "space": (mp.DissimilaritySpace(measure="maxmin", direction="both", max_prototypes=5), *usual),
        "1-NN": (mp.DissimilarityClassifier(), *frames),
        "logistic": (mp.DissimilarityClassifier(logistic, measure="minmin", pos_label="ill"), *named),
        "precomputed": (mp.DissimilarityClassifier(measure="precomputed"), *pairs),
        "recommended": (mp.make_recommended_classifier(), *named),
        "k-NN mixture": (mp.MixtureClassifier(), *usual),
        "wide mixture": (mp.MixtureClassifier(alpha="lopu", hold_out="bags", random_state=0), *wide),
        "SVM mixture": (mp.MixtureClassifier(SVC(), alpha="bbe", pos_label="ill", random_state=0), *named),
        "weighted": (mp.ConceptWeightedClassifier(), *usual),
        "weighted space": (mp.ConceptWeightedSpace(max_prototypes=3), *usual),
    }


def output(model, X):
    return model.decision_function(X) if is_classifier(model) else np.vstack(model.transform(X)).ravel()


def program():
    """A user's program, which leaves all that it can at its default."""
    musk = mp.load_dataset("musk1")
    results = {"musk1": mp.bag_dissimilarities(musk.bags[:4])}
    for model in (mp.DissimilarityClassifier(), mp.MixtureClassifier(), mp.ConceptWeightedClassifier()):
        model.fit(musk.bags[::2], musk.y[::2])
        results[type(model).__name__] = model.decision_function(musk.bags[1::8])
    drawn = {
        "concept": mp.make_concept_bags(random_state=0),
        "distribution": mp.make_distribution_bags(random_state=0),
        "digit": mp.make_digit_bags(0.3, random_state=0),
        "cluster": mp.make_cluster_bags(0.3, random_state=0),
        "mixture": mp.make_mixture_bags(0.3, random_state=0),
    }
    for name, data in drawn.items():
        results[name] = [len(data.bags), data.y.sum(), np.vstack(data.bags).sum()]
    data = drawn["mixture"]
    mixture = mp.MixtureClassifier(random_state=0).fit(data.bags, data.y)
    results["estimates"] = [mixture.alpha_, mixture.beta_, mixture.theta_, *mixture.alpha_interval()]
    results["concept probabilities"] = mixture.predict_concept_proba(data.bags)[0][:10]
    results["threshold"] = mp.bag_threshold(mixture.alpha_, 0.3, [1, 10])
    nearest = np.array([[1.0, 2.0], [4.0, 8.0], [4.0, 5.0]])
    real = np.array([[True, True], [True, True], [False, True]])
    for name in ("minmin", "meanmin", "maxmin"):
        results[name] = resolve_name(f"milpaper.dissimilarity.measures.{name}")(nearest, real)
    return {name: np.ravel(values).tolist() for name, values in results.items()}


def write_json(name, sections):
    """One entry to a line."""
    blocks = []
    for title, entries in sections.items():
        lines = [f"  {json.dumps(key)}: {json.dumps(value)}" for key, value in entries.items()]
        blocks.append(f'"{title}": {{\n' + ",\n".join(lines) + "\n}")
    (FOLDER / name).write_text("{" + ",\n".join(blocks) + "}\n", "utf-8")


if __name__ == "__main__":
    write_json("interface.json", interface())
    models = {name: model.fit(X, y) for name, (model, X, y, _) in cases().items()}
    (FOLDER / "models.pickle").write_bytes(pickle.dumps(models))
    scores = {name: output(models[name], case[-1]).tolist() for name, case in cases().items()}
    write_json("numbers.json", {"models": scores, "program": program()})
    with TemporaryDirectory() as empty:
        os.environ["MILPAPER_DATA"] = empty  # bundled data only
        main(["reproduce", *EXPERIMENTS, "--out", str(FOLDER / "results")], standalone_mode=False)
