"""MATLAB files in the PRTools, Andrews and cell-array layouts."""

import zlib
from dataclasses import replace
from pathlib import Path
from warnings import warn

import numpy as np
import pandas as pd
from scipy.io.matlab import MatReadError, loadmat
from scipy.sparse import csr_array, issparse

from milpaper.bags import Dataset, check_bags
from milpaper.bags.arrays import Bag, bag_sizes
from milpaper.bags.options import option
from milpaper.datasets.readers.grouping import group_arrays
from milpaper.datasets.readers.options import MAX_VALUES, Options, check_values

UNREADABLE = (MatReadError, NotImplementedError, OSError, ValueError, TypeError, IndexError, zlib.error)
PRTOOLS = {"data", "nlab", "lablist", "ident"}
EXPORT = "Instead, export a row per instance: save('bags.mat', 'features', 'bag_ids', 'labels', '-v7')."


def read_matlab(path: Path, options: Options) -> Dataset:
    try:
        variables = {name: value for name, value in loadmat(path).items() if not name.startswith("__")}
    except UNREADABLE as error:
        raise ValueError(f"It is not a complete MATLAB file of -v7 or older ({error}). {EXPORT}") from error
    labels = _vector(variables.pop("labels")) if "labels" in variables else None
    if {"features", "bag_ids"} <= set(variables):
        return _instance_rows(variables["features"], variables["bag_ids"], labels, options)
    prtools = [x for x in variables.values() if PRTOOLS.issubset(x.dtype.names or ())]
    cells = [x for x in variables.values() if x.dtype == object and x.size and x.flat[0].dtype.kind in "biuf"]
    if len(prtools + cells) != 1:
        raise ValueError(f"It needs one PRTools, Andrews or cell-array dataset that is not opaque. {EXPORT}")
    return _prtools(prtools[0].flat[0], options) if prtools else _cells(cells[0], labels, options)


def _dense(matrix: Bag) -> np.ndarray:
    check_values(matrix.shape[0], matrix.shape[-1])
    return csr_array(matrix).toarray() if issparse(matrix) else matrix


def _vector(value: Bag) -> np.ndarray:
    """A numeric vector, a character matrix or a cell array, with one entry for each row."""
    flat = np.ravel(_dense(value))
    if flat.dtype == object:
        flat = np.array([cell.item() if cell.size == 1 else "" for cell in flat])
    if flat.dtype.kind == "f" and (np.abs(flat) < 2**53).all() and not (flat % 1).any():
        return flat.astype(int)  # MATLAB's 7 is a float, but its id is "7"
    return np.char.strip(flat) if flat.dtype.kind == "U" else flat


def _instance_rows(features: Bag, ids: np.ndarray, labels: np.ndarray | None, options: Options) -> Dataset:
    """Andrews' layout. With labels 0/1 or -1/1, a bag is positive if one of its instances is."""
    if labels is not None and set(labels.tolist()) in ({0, 1}, {-1, 1}):
        options = options._replace(instance_labels=True, pos_label=None)
    all_columns = not (options.features or options.ignore) and options.group is None
    if issparse(features) and np.prod(features.shape) > MAX_VALUES and all_columns:
        # Too large to be made dense, so its row numbers are grouped in its place.
        matrix = csr_array(features)
        rows = _instance_rows(
            np.arange(matrix.shape[0])[:, None], ids, labels, options._replace(features=[0])
        )
        return replace(rows, bags=[matrix[bag[:, 0].astype(int)] for bag in rows.bags], feature_names=[])
    data = group_arrays(pd.DataFrame(_dense(features)).add_prefix("x"), _vector(ids), labels, options)
    if data.instance_y and all(len(set(bag)) == 1 for bag in data.instance_y):
        data.instance_y = None  # only copies of the bag's label
    return data


def _prtools(fields: np.void, options: Options) -> Dataset:
    if "milbag" not in (fields["ident"].dtype.names or ()):
        raise ValueError(f"The PRTools dataset has no bag ids in ident.milbag. {EXPORT}")
    names = fields["lablist"]
    current = 0
    if names.dtype == object and names.shape[1] == 4:  # several lists; the last row says which is in use
        current = int(names[-1, 1].item()) - 1 if names[-1, 1].size == 1 else 0
        names = names[current, 0]
    numbers = fields["nlab"].reshape(fields["data"].shape[0], -1)[:, current].astype(int)
    classes = [{"negative": "0", "positive": "1"}.get(name, name) for name in _vector(names).astype(str)]
    if numbers.max() > len(classes):
        raise ValueError("The PRTools dataset has a class number in nlab that lablist does not name.")
    labels = np.array(["", *classes])[numbers.clip(0)]  # class number 0 means unlabelled
    labels = labels.astype(int) if set(labels) == {"0", "1"} else labels
    return _instance_rows(fields["data"], fields["ident"].flat[0]["milbag"], labels, options)


def _cells(cells: np.ndarray, y: np.ndarray | None, options: Options) -> Dataset:
    """A row for each bag, with its instances and its label; or a row or a column of bags alone."""
    if cells.shape[1:] == (2,) and all(np.prod(label.shape) <= 1 for label in cells[:, 1]):
        y = _vector(cells[:, 1])
        cells = cells[:, :1]
    if 1 not in cells.shape or (y is not None and len(y) != cells.size):
        raise ValueError(f"Its cell array of shape {cells.shape} does not give each bag one label. {EXPORT}")
    ids = [str(number) for number in range(1, cells.size + 1)]
    check_values(sum(bag.shape[0] for bag in cells.flat), max(bag.shape[-1] for bag in cells.flat))
    bags = check_bags([_dense(bag) for bag in cells.flat], ids=ids)
    features = pd.DataFrame(np.vstack(bags)).add_prefix("x")
    leaks = False
    # Files in this layout often end each instance with its label, which would leak the bag's label.
    if features.shape[1] > 1 and not options.features and set(features.iloc[:, -1]) <= {-1, 0, 1}:
        leaks = y is not None and np.array_equal([(bag[:, -1] == 1).any() for bag in bags], y == 1)
        if leaks:
            treatment = "agrees with the bags', so it is read as instance labels"
        elif y is None and not options.skip_labels:
            raise ValueError(
                f"The bags have no labels, but the last column looks like one. Set {option('features')}."
            )
        else:
            treatment = "is used as a feature"
        warn(
            f"The last column looks like a label, and {treatment}. To choose, set {option('features')}.",
            stacklevel=2,
        )
    labels = None if y is None else np.repeat(y, bag_sizes(bags))
    features = features.iloc[:, :-1] if leaks else features
    data = group_arrays(features, np.repeat(ids, bag_sizes(bags)), labels, options)
    return replace(data, instance_y=[bag[:, -1].astype(int) for bag in bags]) if leaks else data
