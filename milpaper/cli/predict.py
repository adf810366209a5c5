"""`milpaper predict`."""

import warnings
from pathlib import Path
from typing import Any

import click
import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline
from tqdm import tqdm

from milpaper.bags import Bags, Dataset, bag_sizes
from milpaper.cli.inputs import data_options, describe, files_behind, load, two_classes
from milpaper.cli.outputs import OUTPUT, TABLES, check_outputs, write_table
from milpaper.datasets.readers.columns import plain
from milpaper.methods import METHODS, make_model


@click.command()
@click.argument("train")
@click.argument("new")
@click.option(
    "--out", type=OUTPUT, required=True, help="Each bag's id, label and score: .csv, .tsv or .xlsx."
)
@click.option("--instances", type=OUTPUT, help="The same for each instance, from the mixture classifier.")
@click.option("--method", type=click.Choice(METHODS), default="recommended", show_default=True)
@click.option("--new-bag", metavar="COLUMN", help="The bag column of NEW, if NEW is laid out differently.")
@data_options
def predict(
    train: str,
    new: str,
    out: Path,
    instances: Path | None,
    method: str,
    new_bag: str | None,
    scale: bool,
    max_prototypes: int | None,
    **reading: Any,
) -> None:
    """Train on TRAIN, and label the bags of NEW.

    A bag's score is above zero for the positive class. Features are matched by name, and labels in NEW
    are not read.

    \b
    Examples:
      milpaper predict train.csv new.csv --out predictions.csv
      milpaper predict train.xlsx new.xlsx --pos-label ill --out bags.xlsx --instances cells.xlsx
    """
    check_outputs([(out, TABLES), (instances, TABLES)], files_behind(train) + files_behind(new))
    known = load(train, reading)
    y, names = two_classes(known, reading["pos_label"])
    unknown = load(new, _reading_for_new(reading, new_bag))
    bags = _matched(unknown, known.feature_names, new)
    click.echo(f"Training the method {method!r} on {describe(known, y, names)}")
    labels, ids = np.array(names, dtype=object), np.array(unknown.bag_ids, dtype=object)
    methods = dict.fromkeys([method, "mixture"] if instances else [method])
    models = {
        each: make_model(each, scale, max_prototypes).fit(known.bags, y)
        for each in tqdm(methods, desc="training", disable=None, leave=False)
    }
    scores = models[method].decision_function(bags)
    write_table(pd.DataFrame({"bag": ids, "label": labels[(scores > 0) * 1], "score": scores.round(6)}), out)
    if instances:
        write_table(_instance_table(models["mixture"], bags, ids, labels), instances)


def _reading_for_new(reading: dict[str, Any], new_bag: str | None) -> dict[str, Any]:
    """With `new_bag`, NEW has its own layout, in which the positions of TRAIN mean nothing."""
    if new_bag is not None:
        by_name = [
            name for name in (reading["label"], *reading["ignore"]) if name and not name.lstrip("-").isdigit()
        ]
        reading = reading | {"bag": new_bag, "label": None, "ignore": by_name}
    return reading | {"skip_labels": True}


def _matched(data: Dataset, wanted: list[str], source: str) -> Bags:
    """The bags, with their columns in the order of the training data."""
    loose = {plain(name): i for i, name in enumerate(data.feature_names)}
    exact = {name: i for i, name in enumerate(data.feature_names)}
    order = [exact.get(name, loose.get(plain(name))) for name in wanted]
    hint = "If its columns are laid out differently, set --new-bag."
    if missing := [name for i, name in enumerate(wanted) if order[i] is None or order[i] in order[:i]]:
        raise ValueError(f"{source} lacks the feature {', '.join(map(repr, missing[:5]))}. {hint}")
    if extra := [name for i, name in enumerate(data.feature_names) if i not in order]:
        if data.feature_names == [f"x{i}" for i in range(len(data.feature_names))]:  # not real names
            raise ValueError(f"{source} has {len(data.feature_names)} features, not {len(wanted)}. {hint}")
        warnings.warn(
            f"The training data lacks {', '.join(map(repr, extra))}, so it is not used.", stacklevel=2
        )
    return [bag[:, np.array(order)] for bag in data.bags]


def _instance_table(model: Pipeline, bags: Bags, ids: np.ndarray, labels: np.ndarray) -> pd.DataFrame:
    """Instances count from 1 within their bag, and the score is the concept probability."""
    mixture, bags, sizes = model[-1], model[:-1].transform(bags), bag_sizes(bags)
    return pd.DataFrame(
        {
            "bag": np.repeat(ids, sizes),
            "instance": np.concatenate([np.arange(1, size + 1) for size in sizes]),
            "label": labels[np.concatenate(mixture.predict_instances(bags)) * 1],
            "score": np.concatenate(mixture.predict_concept_proba(bags)).round(6),
        }
    )
