"""MATLAB files in the PRTools, Andrews and cell-array layouts."""

import warnings
import zlib
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from scipy.io import loadmat
from scipy.io.matlab import MatlabOpaque, MatReadError
from scipy.sparse import issparse

from milpaper.bags import Dataset, bag_sizes, check_bags
from milpaper.datasets.readers.grouping import group_arrays
from milpaper.datasets.readers.options import Options, check_values, option

EXPORT = (
    "In MATLAB, export plain arrays with a row for each instance: "
    "save('bags.mat', 'features', 'bag_ids', 'labels', '-v7')."
)


def read_matlab(path: Path, options: Options) -> Dataset:
    try:
        variables = {name: value for name, value in loadmat(path).items() if not name.startswith("__")}
    except NotImplementedError as error:
        raise ValueError(f"SciPy cannot read MATLAB's -v7.3 format. {EXPORT}") from error
    except (MatReadError, OSError, ValueError, TypeError, IndexError, zlib.error) as error:
        raise ValueError(f"It is not a whole MATLAB file ({error}).") from error
    if {"features", "bag_ids"} <= set(variables):
        return _instance_rows(variables["features"], variables["bag_ids"], variables.get("labels"), options)
    layouts = {name: layout for name, value in variables.items() if (layout := _layout(value))}
    if len(layouts) == 1:
        [(name, layout)] = layouts.items()
        return layout(variables[name], options)
    if layouts:
        raise ValueError(f"It holds several datasets ({', '.join(layouts)}). Save each in its own file.")
    if any(isinstance(value, MatlabOpaque) for value in variables.values()):
        raise ValueError(f"It holds an opaque MATLAB object, which only MATLAB can open. {EXPORT}")
    raise ValueError(
        f"Its variables {list(variables)} are in no PRTools, Andrews or cell-array layout. {EXPORT}"
    )


def _layout(value: Any) -> Any:
    if {"data", "nlab", "lablist", "ident"} <= set(value.dtype.names or ()):
        return _prtools
    if value.dtype == object and value.ndim == 2 and value.shape[1] in (1, 2) and value.size:
        return _cells if value[0, 0].dtype.kind in "biuf" else None
    return None


def _dense(matrix: Any) -> np.ndarray:
    if matrix.ndim != 2:
        raise ValueError(f"Expected a matrix, but found an array of shape {matrix.shape}.")
    check_values(*matrix.shape)
    return matrix.toarray() if issparse(matrix) else matrix


def _vector(value: Any) -> np.ndarray:
    """A numeric vector, a character matrix or a cell array, with one entry for each row."""
    flat = np.ravel(_dense(value) if issparse(value) else value)
    if flat.dtype == object:
        flat = np.array([cell.item() if cell.size == 1 else "" for cell in flat])
    if flat.dtype.kind == "f" and (np.abs(flat) < 2**53).all() and not (flat % 1).any():
        return flat.astype(int)  # MATLAB's 7 is a float, but its id is "7"
    return np.char.strip(flat) if flat.dtype.kind == "U" else flat


def _instance_rows(features: Any, ids: Any, labels: Any, options: Options) -> Dataset:
    """Andrews' layout. With labels 0/1 or -1/1, a bag is positive if one of its instances is."""
    labels = None if labels is None else _vector(labels)
    if labels is not None and set(labels.tolist()) in ({0, 1}, {-1, 1}):
        options = replace(options, instance_labels=True, pos_label=None)
    data = group_arrays(_dense(features), _vector(ids), labels, [], options)
    if data.instance_y and all(len(set(bag)) == 1 for bag in data.instance_y):
        data.instance_y = None  # mere copies of the bag's label
    return data


def _prtools(value: Any, options: Options) -> Dataset:
    fields = value.flat[0]
    if "milbag" not in (fields["ident"].dtype.names or ()):
        raise ValueError(f"The PRTools dataset has no bag ids in ident.milbag. {EXPORT}")
    names, current = fields["lablist"], 0
    if (
        names.dtype == object and names.shape[1] == 4
    ):  # several label lists; the last row says which is in use
        current = int(names[-1, 1].item()) - 1 if names[-1, 1].size == 1 else 0
        names = names[current, 0]
    numbers = fields["nlab"].reshape(fields["data"].shape[0], -1)[:, current].astype(int)
    classes = [{"negative": "0", "positive": "1"}.get(name, name) for name in _vector(names).astype(str)]
    if numbers.max() > len(classes):
        raise ValueError("The PRTools dataset has a class number in nlab that lablist does not name.")
    labels = np.array(["", *classes])[numbers.clip(0)]  # class number 0 means unlabelled
    labels = labels.astype(int) if set(labels) == {"0", "1"} else labels
    return _instance_rows(fields["data"], fields["ident"].flat[0]["milbag"], labels, options)


def _cells(cells: np.ndarray, options: Options) -> Dataset:
    """A row for each bag: its instances, then its label."""
    ids = [str(number) for number in range(1, len(cells) + 1)]
    check_values(sum(bag.shape[0] for bag in cells[:, 0]), max(bag.shape[-1] for bag in cells[:, 0]))
    bags = check_bags([_dense(bag) for bag in cells[:, 0]], ids=ids)
    features, sizes = np.vstack(bags), bag_sizes(bags)
    y = _vector(cells[:, 1]) if cells.shape[1] == 2 else None
    labels = None if y is None else np.repeat(y, sizes)
    if features.shape[1] == 1 or options.features or not np.isin(features[:, -1], [-1, 0, 1]).all():
        return group_arrays(features, np.repeat(ids, sizes), labels, [], options)
    # Files in this layout often end each instance with its label, which would leak the answer.
    leaks = y is not None and np.array_equal([(bag[:, -1] == 1).any() for bag in bags], y == 1)
    fate = "agrees with the bag labels, so it is read as instance labels" if leaks else "is used as a feature"
    warnings.warn(
        f"The last column of each bag looks like a label, and {fate}. "
        f"To decide yourself, set {option('features')}.",
        stacklevel=2,
    )
    data = group_arrays(features[:, :-1] if leaks else features, np.repeat(ids, sizes), labels, [], options)
    if leaks:
        data.instance_y = [bag[:, -1].astype(int) for bag in bags]
    return data
