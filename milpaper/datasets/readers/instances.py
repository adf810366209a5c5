"""Opening the file of one bag. Nothing is unpickled."""

from functools import cache
from pathlib import Path
from zipfile import BadZipFile

import numpy as np
import pandas as pd

from milpaper.bags.names import named
from milpaper.datasets.readers.grouping import split_columns
from milpaper.datasets.readers.options import Options
from milpaper.datasets.readers.tables import naming, parse_table

Opened = tuple[np.ndarray, pd.DataFrame]  # the features of each instance, and what else is known of it
FEATURES = ("features", "feats")  # as CLAM and TRIDENT name them, and as STAMP does
CONVERT = "numpy.save(path.with_suffix('.npy'), torch.load(path, weights_only=True).float().numpy())"


def open_file(path: Path, options: Options) -> Opened:
    with naming(path):
        try:
            return OPENERS[path.suffix.lower()](path, options)
        except (OSError, EOFError, BadZipFile) as error:
            raise ValueError(f"It is damaged: {error}") from error


def _open_npy(path: Path, options: Options) -> Opened:
    with path.open("rb") as file:
        return _from_arrays(np.lib.format.read_array(file, allow_pickle=False), None, "", options)


def _open_npz(path: Path, options: Options) -> Opened:
    with path.open("rb") as opened, np.lib.npyio.NpzFile(opened, allow_pickle=False) as file:
        name = file.files[0] if len(file.files) == 1 else _features_among(file.files)
        return _from_arrays(file[name], file.get("coords"), "", options)


def _open_h5(path: Path, options: Options) -> Opened:
    import h5py  # slow to import

    with h5py.File(path, "r") as file:
        features = file[_features_among(list(file))]
        encoder = features.attrs.get("encoder", file.attrs.get("extractor", ""))
        encoder = encoder.decode() if isinstance(encoder, bytes) else str(encoder)
        return _from_arrays(np.asarray(features), file.get("coords"), encoder, options)


def _open_torch(path: Path, options: Options) -> Opened:
    raise ValueError(f"It is a PyTorch file, which can run code. Convert each such path: {CONVERT}")


def _open_table(path: Path, options: Options) -> Opened:
    table, layout = parse_table(path, options._replace(holds="bag", bag=None, label=None, file=None))
    is_blank = table.isna() | table.isin([""])
    table = table[~is_blank.all(axis=1)]
    values, info = split_columns(table, layout, np.arange(len(table)))
    return named(values, layout.feature_names), info


def _features_among(names: list[str]) -> str:
    if found := [name for name in FEATURES if name in names]:
        return found[0]
    raise ValueError(f"It holds {names}, but no array named {' or '.join(map(repr, FEATURES))}.")


def _from_arrays(values: np.ndarray, coords: np.ndarray | None, encoder: str, options: Options) -> Opened:
    """The features are named after their encoder, so that a model rejects those of another."""
    values = values[0] if values.ndim == 3 and len(values) == 1 else values  # a batch of one slide
    values = values if values.size else np.empty((0, 0))
    if values.ndim != 2 or values.dtype.kind not in "biuf":
        raise ValueError(f"It must hold numbers, a row for each instance, but its shape is {values.shape}.")
    info = pd.DataFrame(index=range(len(values)))
    if coords is not None and len(values):
        places = np.asarray(coords)
        if places.shape[:-1] not in [(len(values),), (1, len(values))]:
            raise ValueError(f"It has {len(values)} instances, but coords of shape {places.shape}.")
        info = pd.DataFrame(dict(zip("xyz", places.reshape(len(values), -1).T)))
    names = _numbered(f"{encoder}_" if encoder else "x", values.shape[1])
    if not (unused := set(options.ignore).intersection(names)):
        return named(values, names if encoder else ()), info
    table = pd.DataFrame(values, columns=names)
    return table.drop(columns=unused), info.join(table[sorted(unused)])


@cache
def _numbered(prefix: str, count: int) -> list[str]:
    return [f"{prefix}{i}" for i in range(count)]


ARRAYS = {".npy": _open_npy, ".npz": _open_npz, ".h5": _open_h5, ".hdf5": _open_h5}
TABLES = dict.fromkeys([".csv", ".tsv", ".xlsx"], _open_table)
OPENERS = {**ARRAYS, **TABLES, ".txt": _open_table, ".pt": _open_torch, ".pth": _open_torch}
