"""Reading the NEW of `milpaper predict` with the options that described TRAIN."""

import warnings
from pathlib import Path

import numpy as np
import pandas as pd

from milpaper.bags import Dataset
from milpaper.bags.arrays import bag_sizes, constant_features
from milpaper.bags.names import columns_of, find_columns
from milpaper.cli.inputs import Reading, is_users, load
from milpaper.datasets.readers.layout import Layout
from milpaper.datasets.readers.options import FORMS, IDLE, ROLES, Options
from milpaper.datasets.readers.tables import PARSERS, parse_table
from milpaper.saved import SavedModel

DEFAULTS = {name: default for name, default in Options._field_defaults.items() if name != "path"}


def layout_of(source: str, known: Dataset, reading: Reading) -> Reading:
    """What a model keeps of TRAIN: its columns' roles, by name where they have one, and any constants."""
    constant = constant_features(known.bags) & isinstance(known.bags[0], np.ndarray)
    kept: Reading = {"constants": {i: known.bags[0][0, i] for i in np.flatnonzero(constant)}}
    if Path(source).is_dir():
        return kept
    kept |= {role: reading[role] for role in ROLES}
    by_position = [role for role in ROLES if any(map(_is_position, np.atleast_1d(reading[role] or ())))]
    layout = _layout(source, reading) if by_position else None
    if layout and layout.header:
        names = [name or str(i) for i, name in enumerate(layout.header)]
        for role in by_position:
            found = tuple(names[i] for i in layout.find(role, reading[role]))
            kept[role] = found if role in ("ignore", "features") else found[0]
    elif "features" in by_position:
        kept |= (
            {"features": tuple(known.feature_names)}
            if columns_of(known.bags[0])
            else {"positions": _positions(layout)}
        )
    return kept


def load_new(new: str, saved: SavedModel, inherited: Reading, own: Reading) -> Dataset:
    """NEW with the model's features. It takes its `own` options, and the `inherited` ones that can apply."""
    positions = inherited.get("positions")
    is_file = Path(new).is_file()
    idle = IDLE.get(Path(new).suffix.lower(), ()) if is_file else (*ROLES, *FORMS)
    shared = {name: inherited[name] for name in (*ROLES, *FORMS) if name in inherited and name not in idle}
    if "bag" in own:  # another layout, in which the positions of TRAIN mean nothing
        unused = (shared.pop("label", None), shared.pop("group", None), *shared.get("ignore", ()))
        shared["ignore"] = [name for name in unused if name and not _is_position(name)]
    reading = DEFAULTS | shared | own | {"skip_labels": True}
    try:
        if positions and "features" not in own:
            _check_positions(positions, new, reading)
        data = load(new, reading)
        if "skip_rows" not in own and reading["skip_rows"]:
            _check_nothing_skipped(data, new, reading)
        return _with_features(data, saved.feature_names, new)
    except ValueError as error:
        if not (is_file and is_users(new)):
            raise
        others = ["bag", *(name for name in ("features", "sheet", "skip_rows") if inherited.get(name))]
        flags = " or ".join(f"--new-{name.replace('_', '-')}" for name in others)
        raise ValueError(f"{error} If NEW is laid out differently from TRAIN, set {flags}.") from error


def note_constants(data: Dataset, saved: SavedModel) -> None:
    """Say which features the model passes over, if NEW has other values in them."""
    constants = saved.reading["constants"] if isinstance(data.bags[0], np.ndarray) else {}
    changed = [i for i, value in constants.items() if any((bag[:, i] != value).any() for bag in data.bags)]
    if names := [repr(saved.feature_names[i]) for i in changed]:
        shown = ", ".join(names[:10]) + (", ..." if len(names) > 10 else "")
        warnings.warn(f"What is constant in the training data is not used: {shown}.", stacklevel=2)


def _is_position(column: str) -> bool:
    return column.lstrip("-").isdigit()


def _layout(source: str, reading: Reading) -> Layout | None:
    """That of a table. It warns when it is loaded."""
    if Path(source).suffix.lower() not in PARSERS:
        return None
    with warnings.catch_warnings(action="ignore"):
        return parse_table(Path(source), Options(**reading))[1]


def _positions(layout: Layout | None) -> tuple | None:
    """A table's last column, and those of its labels, bags and features."""
    return (layout.used[-1], layout.label, layout.bag, layout.features) if layout else None


def _check_positions(train: tuple, new: str, reading: Reading) -> None:
    if found := _positions(_layout(new, reading)):
        last, label, *others = train
        same_width = found[0] == last or (found[0] == last - 1 and label == last)
        if not same_width or list(found[2:]) != others:
            raise ValueError(f"`features` gives positions in TRAIN, but {new} has other columns.")


def _check_nothing_skipped(data: Dataset, new: str, reading: Reading) -> None:
    try:
        with warnings.catch_warnings(action="ignore"):
            whole = load(new, reading | {"skip_rows": 0})
    except ValueError:
        return  # so the skipped rows are no part of the table
    lost = bag_sizes(whole.bags).sum() - bag_sizes(data.bags).sum()
    if lost:
        raise ValueError(f"`skip_rows` would drop {lost} of the instances in {new}.")


def _with_features(data: Dataset, wanted: list[str], source: str) -> Dataset:
    """Without real names, only the number of features can be checked."""
    numbered = [f"x{i}" for i in range(len(data.feature_names))]
    if data.feature_names == numbered and len(numbered) != len(wanted):
        raise ValueError(f"{source} has {len(numbered)} features, but the model has {len(wanted)}.")
    if data.feature_names != wanted:
        order = find_columns(data.feature_names, wanted, source)
        surplus = {name: i for i, name in enumerate(data.feature_names) if i not in order}
        if surplus and columns_of(data.bags[0]):
            values = pd.DataFrame(
                {name: np.concatenate([bag[:, i] for bag in data.bags]) for name, i in surplus.items()}
            )
            data.instance_info = pd.concat([data.instance_info, values], axis=1)
        data.bags = [bag[:, order] for bag in data.bags]
    return data
