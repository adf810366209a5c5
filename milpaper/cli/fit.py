"""`milpaper fit`."""

import sys
from pathlib import Path
from typing import Any

import click
import numpy as np

from milpaper.bags import Dataset
from milpaper.cli.inputs import (
    Reading,
    check_prototypes,
    data_options,
    describe,
    input_files,
    load,
    method_option,
    number_classes,
)
from milpaper.cli.outputs import OUTPUT, check_outputs
from milpaper.evaluation.summary import NO_INTERVAL
from milpaper.methods import make_model
from milpaper.saved import SavedModel

MODEL_ENDING = ".joblib"
SETTINGS = ("scale", "max_prototypes", "class_weight")


@click.command()
@click.argument("source", metavar="DATA")
@click.option("--out", type=OUTPUT, required=True, help=f"The model file, ending in {MODEL_ENDING}.")
@method_option
@data_options
def fit(source: str, out: Path, method: str, **options: Any) -> None:
    """Train on DATA, and save the model for `milpaper predict`.

    The file contains raw training instances. By default there are up to 5,400, or 480 for each class if that
    is more, so it can hold all of a small study. Some other methods keep them all. Protect it as you protect
    the data. Opening a model file runs code, so use only one that comes from someone you trust. In Python:
    milpaper.load_model("model.joblib")

    \b
    Examples:
      milpaper fit train.csv --out model.joblib
      milpaper fit slides --labels slides.csv --group case_id --out model.joblib
    """
    check_outputs([(out, [MODEL_ENDING])], input_files(source, options["labels"]))
    data, saved = prepare(source, method, options)
    train(saved, data).save(out)
    click.echo(f"Wrote {out}")


def prepare(source: str, method: str, options: Reading) -> tuple[Dataset, SavedModel]:
    """The training data with its classes numbered, and a model that is still to be fitted."""
    check_prototypes([method], options["max_prototypes"])
    reading = {name: value for name, value in options.items() if name not in SETTINGS}
    data = load(source, reading)
    seen = {"classes": [] if data.y is None else np.unique(data.y).tolist()}  # before any are pooled
    data.y, names = number_classes(data, reading["pos_label"])
    settings = {name: options[name] for name in SETTINGS}
    model = make_model(method, **settings, n_classes=len(names), verbose=sys.stderr.isatty())
    return data, SavedModel(model, method, names, data.feature_names, data.roles | seen)


def train(saved: SavedModel, data: Dataset) -> SavedModel:
    click.echo(f"Training the method {saved.method!r} on {describe(data, data.y, saved.classes)}")
    model = saved.fit(data).model[-1]
    if hasattr(model, "held_out_auc_"):
        interval = model.held_out_interval_
        spread = " (95% CI {:.0f} to {:.0f})".format(*interval) if interval else f". {NO_INTERVAL}"
        click.echo(f"Held-out AUC of the training bags: {model.held_out_auc_:.0f}{spread}")
    return saved
