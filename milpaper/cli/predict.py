"""`milpaper predict`."""

import warnings
from pathlib import Path
from typing import Any

import click
import numpy as np
import pandas as pd
from click.core import ParameterSource

from milpaper.bags import Dataset
from milpaper.bags.arrays import bag_sizes
from milpaper.bags.options import counted, option
from milpaper.cli.fit import MODEL_ENDING, SETTINGS, prepare, train
from milpaper.cli.inputs import Reading, data_options, input_files, load, method_option
from milpaper.cli.outputs import OUTPUT, TABLES, check_outputs, check_rows, print_scores, write_outputs
from milpaper.datasets.readers.cells import match_label
from milpaper.datasets.readers.options import FORMATTING, ROLES, UNUSED
from milpaper.evaluation.summary import score_table, summarise_scores
from milpaper.methods import check_scores_instances
from milpaper.mixture import MixtureClassifier
from milpaper.saved import SavedModel, load_model


@click.command()
@click.argument("source", metavar="MODEL_OR_TRAIN")
@click.argument("new")
@click.option(
    "--out", type=OUTPUT, required=True, help="Each bag's id, label and score: .csv, .tsv or .xlsx."
)
@click.option("--instances", type=OUTPUT, help="Each instance's score, in the same formats.")
@method_option
@data_options
def predict(source: str, new: str, out: Path, instances: Path | None, method: str, **options: Any) -> None:
    """Label the bags of NEW, with a saved model or with one that is trained now.

    Opening a model file runs code, so use only one that comes from someone you trust. With a model file,
    the options describe NEW. With TRAIN they describe both, but --labels is for TRAIN alone.

    A bag's score is above zero for the positive class, and multiview adds that class's probability. Three
    or more classes each get a column. If NEW has labels, the AUC and the recalls are shown.

    \b
    Examples:
      milpaper predict model.joblib new-slides --out bags.csv --instances patches.csv
      milpaper predict model.joblib slides --labels second-cohort.csv --out bags.csv
      milpaper predict train.xlsx new.xlsx --pos-label ill --out bags.xlsx --instances cells.xlsx
    """
    check_outputs([(out, TABLES), (instances, TABLES)], input_files(source, new, options["labels"]))
    context = click.get_current_context()
    given = [name for name in context.params if context.get_parameter_source(name) != ParameterSource.DEFAULT]
    training = None
    if Path(source).suffix.lower() == MODEL_ENDING:
        for name in set(given) & {"method", "pos_label", "instance_labels", *SETTINGS}:
            raise ValueError(f"{option(name)} cannot apply to a model that is already trained. Leave it out.")
        saved = load_model(source)
    else:
        training, saved = prepare(source, method, options)
        unused = UNUSED.get(Path(new).suffix.lower(), FORMATTING) if Path(source).is_file() else FORMATTING
        given = [name for name in given if name in FORMATTING and name not in unused]
    data = load_new(new, saved, {name: options[name] for name in given if name in options})
    if instances:
        check_scores_instances(saved.model)
        check_rows(instances, bag_sizes(data.bags).sum())
    if training:
        train(saved, training)
    scores = saved.decision_function(data.bags, ids=data.bag_ids)
    tables = {out: _bag_table(saved, data, scores)}
    if instances:
        tables[instances] = _instance_table(saved, data)
    click.echo(
        f"Labelled {counted(len(scores), 'bag')}, with {counted(bag_sizes(data.bags).sum(), 'instance')}"
    )
    write_outputs(tables)
    _compare_with_labels(saved, data, scores)


def load_new(new: str, saved: SavedModel, given: Reading) -> Dataset:
    """NEW, read with the `given` options, and otherwise with the roles that the training columns had."""
    usable = [name for name in ROLES if name not in UNUSED.get(Path(new).suffix.lower(), ())]
    if not Path(new).is_file() and "labels" not in given:
        usable = ["ignore", "features"] if Path(new).is_dir() else []
    elif Path(new).is_file():
        usable.remove("file")
    roles = {name: saved.reading[name] for name in usable if saved.reading.get(name)}
    if "file" in saved.reading and "file" not in roles and Path(new).is_dir():
        warnings.warn(
            f"Each file counts as a bag. To join them as in training, give {option('labels')}.", stacklevel=2
        )
    if {"independent", "group_pattern"} & set(given):
        roles.pop("group", None)
    if "width" in saved.reading and "bag" in given:  # another layout, where positions mean nothing
        roles = {}
    elif saved.is_named and usable:
        roles["features"] = saved.feature_names
    data = load(new, roles | given | {"skip_labels": True})
    if not saved.is_named and len(data.feature_names) != len(saved.feature_names):
        raise ValueError(
            f"{new} has {counted(len(data.feature_names), 'feature')}, "
            f"but the model has {len(saved.feature_names)}. "
            "If it is laid out differently, run `milpaper fit`, then `milpaper predict` with its own options."
        )
    width = data.roles.get("width")
    if roles.get("features") and saved.reading.get("width", width) != width:
        raise ValueError(
            f"The features were given by position, but {new} has other columns. Run `milpaper fit`, then "
            f"`milpaper predict` with its own {option('bag')} and {option('features')}."
        )
    return data


def _columns(name: str, values: np.ndarray, saved: SavedModel) -> dict[str, np.ndarray]:
    """One column for two classes, and else one for each."""
    if values.ndim == 1:
        return {name: values.round(6)}
    return {f"{name}_{label}": column.round(6) for label, column in zip(saved.classes, values.T)}


def _bag_table(saved: SavedModel, data: Dataset, scores: np.ndarray) -> pd.DataFrame:
    """A bag without instances gets a row without a score."""
    columns = {"label": saved.labels_of(scores), **_columns("score", scores, saved)}
    if saved.is_calibrated:
        probabilities = saved.probabilities_of(scores)
        columns |= _columns("probability", probabilities[:, 1] if scores.ndim == 1 else probabilities, saved)
    return pd.DataFrame(columns, data.bag_ids).reindex(data.bag_ids + data.skipped).reset_index(names="bag")


def _instance_table(saved: SavedModel, data: Dataset) -> pd.DataFrame:
    """Instances count from 1 within their bag. Only the mixture gives them labels."""
    sizes = bag_sizes(data.bags)
    numbers = np.concatenate([np.arange(1, size + 1) for size in sizes])
    table = pd.DataFrame({"bag": np.repeat(np.array(data.bag_ids, dtype=object), sizes), "instance": numbers})
    if isinstance(mixture := saved.model[-1], MixtureClassifier):
        is_concept = mixture.predict_instances(saved.model[:-1].transform(data.bags))
        table["label"] = saved.labels_of(np.concatenate(is_concept))
    table = table.assign(**_columns("score", np.concatenate(saved.score_instances(data.bags)), saved))
    return table if data.instance_info is None else table.join(data.instance_info, rsuffix="_given")


def _compare_with_labels(saved: SavedModel, data: Dataset, scores: np.ndarray) -> None:
    """Show the AUC and the recalls of those bags that have a label. The labels change no prediction."""
    truth = pd.DataFrame({"label": data.y, "group": data.groups}, data.bag_ids)
    if data.bag_info is not None:
        columns = [data.roles.get(role) for role in truth]
        truth = data.bag_info.reindex(columns=columns).set_axis(list(truth), axis=1)
    if (labels := truth["label"].reset_index(drop=True).dropna().astype(str)).empty:
        return
    numbers = dict.fromkeys(saved.reading.get("classes", []), 0)  # pooled classes count as negative
    numbers |= {label: number for number, label in enumerate(saved.classes)}
    y = labels.map(lambda text: numbers.get(match_label(text, np.array(saved.classes[1:])), -1))
    if y.min() < 0:
        warnings.warn(
            f"There is no AUC: the model has no class {labels[y.idxmin()]!r}, only {list(numbers)}.",
            stacklevel=2,
        )
        return
    names = np.where(truth["group"].isna(), range(len(truth)), truth["group"].astype(object))
    groups = pd.factorize(names)[0]
    table = score_table(y.index, groups[y.index], y.to_numpy(), scores[y.index])
    click.echo(f"\nAgainst the labels of {counted(len(labels), 'bag')}, in percent")
    print_scores(summarise_scores(table.assign(method=saved.method, fold=0), refitted=False), saved.classes)
    click.echo("\nThis is a valid test only if none of these bags, or their patients, were in training.")
