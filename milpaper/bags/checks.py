"""The one place where bags are validated."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.sparse import coo_array, csr_array, issparse
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from milpaper.bags.arrays import Bag, BagLike, Bags, BagsLike, as_sparse, constant_features, without_features
from milpaper.bags.names import BagList, Columns, columns_of, find_columns, group_of, named, plain

# Standardising squared distances takes fourth powers, which must not overflow.
LARGEST_VALUE = 1e70
FEW_BAGS = 12  # with fewer, a column may match the labels by chance


def check_bags(
    X: BagsLike,
    *,
    n_features: int | None = None,
    columns: Columns = (),
    ids: Sequence[str] | None = None,
    keep_float32: bool = False,
) -> Bags:
    """Return `X` as a list of finite 2-D float64 arrays, or say which bag is wrong and why.

    `X` is a list, a Series, an object array or a 3-D array, and a bag is an array, a DataFrame or a SciPy
    sparse matrix. Masked instances are left out. If any bag is sparse, all come back as CSR arrays.
    Named features are put in the order of `columns`, or else of the first bag that has names. The bags keep
    those names and their groups, and the list rejects a split that divides a group. A bag that is already in
    this form is not copied. With `keep_float32`, float32 and float16 are kept too. Errors name a bag by its
    position, or by `ids`.
    """
    given = as_list(X)
    bags = as_arrays(given, n_features, columns, ids, keep_float32)
    columns = list(columns) or first_columns(given)
    return BagList(named(bag, columns, group_of(own)) for bag, own in zip(bags, given))


def first_columns(bags: list) -> Columns:
    """The names of the first bag that has any."""
    return next(filter(None, map(columns_of, bags)), [])


def as_arrays(
    X: BagsLike,
    n_features: int | None = None,
    columns: Columns = (),
    ids: Sequence[str] | None = None,
    keep_float32: bool = False,
) -> Bags:
    """:func:`check_bags` without the names and the groups, which would only slow a computation."""
    bags = []
    for position, given in enumerate(as_list(X)):
        name = f"bag {position}" if ids is None else f"bag {ids[position]!r}"
        own = columns_of(given)
        if own and columns and own != list(columns):
            if not n_features and len(own) > len(columns):
                find_columns(columns, own, "the first bag")
            order = find_columns(own, columns, name)
            given = given.iloc[:, order] if hasattr(given, "iloc") else np.asarray(given)[:, order]
        columns = columns or own
        bags.append(_check_bag(given, name, keep_float32))
        if bags[-1].shape[1] != (width := n_features or bags[0].shape[1]):
            raise ValueError(f"{name} has {bags[-1].shape[1]} features, but {width} were expected.")
    return as_sparse(bags) if any(issparse(bag) for bag in bags) else bags


def as_list(X: BagsLike) -> list:
    """The bags as a list, from any supported container."""
    if hasattr(X, "bag_ids"):
        raise ValueError("Expected a list of bags, got a Dataset. Pass its .bags (and its .y as the labels).")
    shape = getattr(X, "shape", ())
    if len(shape) == 2:
        raise ValueError(
            f"Expected a list of bags, got one 2-D matrix of shape {shape}, so bag 0 would be a single "
            "row. Pass one 2-D array for each bag; read_bags groups the rows of a table into bags."
        )
    if isinstance(X, str | dict) or not np.iterable(X):
        raise ValueError(f"Expected a list of bags, got {type(X).__name__}.")
    if len(shape) == 3 and not np.ma.is_masked(X):
        _check_padding(np.asarray(X))
    if not (bags := list(X)):
        raise ValueError("There are no bags.")
    return bags


def _check_padding(X: np.ndarray) -> None:
    """Reject rows of a padding value, such as 0 or -1, that are nearly all at one end of their bags."""
    for end, rows in {"ends": X[:, ::-1], "starts": X}.items() if X.size else ():
        is_flat = (rows[:, 0] == rows[:, 0, :1]).all(axis=1) & ((X.shape[2] > 1) | (rows[:, 0, 0] == 0))
        if not is_flat.any():
            continue
        filler = Counter(rows[is_flat, 0, 0].tolist()).most_common(1)[0][0]
        is_filler = (rows == filler).all(axis=2)
        at_end = np.logical_and.accumulate(is_filler, axis=1)
        # Other padding is rarer, and needs more evidence: real trajectories may all start at the origin.
        enough = 1 if (end, filler) == ("ends", 0) else max(5, len(X) * at_end[:, 0].all() + 1)
        if at_end.sum() >= max(enough, 0.9 * is_filler.sum()) and not at_end[:, -1].any():
            raise ValueError(
                f"bag {at_end[:, 0].argmax()} {end} with rows of {filler or 'zeros'}, which look like "
                "padding. Pass a list of the bags without them, or mask them. If they are instances, pass "
                "list(X)."
            )


def _check_bag(given: BagLike, name: str, keep_float32: bool) -> Bag:
    is_narrow = isinstance(given, np.ndarray) and given.dtype.char in "ef"
    dtype = np.asarray(given).dtype.char if keep_float32 and is_narrow else np.float64
    if np.ma.is_masked(given) and np.ndim(given) == 2:
        mask = np.ma.getmaskarray(np.ma.asarray(given))
        if (mask != mask[:, :1]).any():
            raise ValueError(f"{name} has a masked value in an unmasked instance. Fill it, or mask the row.")
        given = np.asarray(given)[~mask[:, 0]]
    try:
        if np.iscomplexobj(given):
            raise TypeError("it is complex")
        bag = _canonical_csr(given) if issparse(given) else np.asarray(given, dtype, order="C")
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} is not a table of real numbers: {error}.") from error
    if 0 in bag.shape:
        raise ValueError(f"{name} is empty: its shape is {bag.shape}.")
    if bag.ndim != 2:
        raise ValueError(
            f"{name} has shape {bag.shape}, but a bag is 2-D: (instances, features). "
            "Pass a list of such bags, not a plain 2-D matrix."
        )
    if not _is_finite(bag if isinstance(bag, np.ndarray) else bag.data):
        raise ValueError(f"{name} has {_first_bad_value(bag)}.")
    return bag


def _is_finite(values: np.ndarray) -> bool:
    if values.dtype == np.float16:  # NumPy's float16 is slow. The largest bit patterns are inf and NaN
        return values.view(np.int16).max() < 0x7C00 and values.view(np.uint16).max() < 0xFC00
    return float(values.min(initial=0)) > -LARGEST_VALUE and float(values.max(initial=0)) < LARGEST_VALUE


def _canonical_csr(given: csr_array) -> csr_array:
    """Sorted indices, no repeated entry and no stored zero, so that equal instances are stored alike."""
    bag = given if isinstance(given, csr_array) else csr_array(given)
    bag = bag.astype(np.float64, copy=False)
    if not (bag.has_canonical_format and bag.data.all()):
        bag = bag.copy()
        bag.sum_duplicates()
        bag.eliminate_zeros()
    return bag


def _first_bad_value(bag: Bag) -> str:
    entries = coo_array(bag.astype(np.float64))
    first = np.argmin(np.abs(entries.data) < LARGEST_VALUE)
    value = entries.data[first]
    cause = "a NaN" if np.isnan(value) else f"an infinite or too large value ({value})"
    return f"{cause} at instance {entries.row[first]}, feature {entries.col[first]}"


def validate_bags(
    estimator: BaseEstimator,
    X: BagsLike,
    *,
    reset: bool,
    accept_sparse: bool = False,
    keep_float32: bool = False,
    keep_constants: bool = False,
) -> Bags:
    """`check_bags` for an estimator: record the features in `fit`, and require them afterwards.

    A feature that is constant in `fit` carries no information, yet a new value could dominate the distances.
    So it is set to zero, in `fit` and afterwards, unless `keep_constants`.
    """
    given = as_list(X)
    if reset:
        bags = as_arrays(given, keep_float32=keep_float32)
        estimator.n_features_in_ = bags[0].shape[1]
        estimator._columns = first_columns(given)
        estimator._constant = constant_features(bags) & (not keep_constants)
        vars(estimator).pop("feature_names_in_", None)
        if estimator._columns and all(isinstance(column, str) for column in estimator._columns):
            estimator.feature_names_in_ = np.array(estimator._columns, dtype=object)
    else:
        check_is_fitted(estimator)
        bags = as_arrays(given, estimator.n_features_in_, estimator._columns, keep_float32=keep_float32)
    if issparse(bags[0]) and not accept_sparse:
        raise ValueError(
            f"{type(estimator).__name__} needs dense bags. Reduce the features with TruncatedSVD, call "
            ".toarray() on each bag, or use DissimilarityClassifier, which takes sparse bags."
        )
    return without_features(bags, getattr(estimator, "_constant", np.zeros(0, bool)))  # format 2 has none


def check_training(X: BagsLike, y: ArrayLike | None, groups: ArrayLike | None = None) -> None:
    """Reject input that would silently give a wrong score, such as misaligned Series or a label column."""
    if isinstance(X, Iterator):
        raise ValueError("The bags can be read only once. Pass a list of them.")
    _check_paired({"bags": X, "labels": y, "groups": groups})
    if y is not None and isinstance(X, list | tuple | pd.Series) and FEW_BAGS <= len(X) == np.size(y):
        _check_frames(list(X), pd.factorize(np.ravel(y))[0])


def _check_paired(given: dict[str, object]) -> None:
    """Bags, labels and groups are paired by position, so the indexes of Series must agree with that."""
    indexes = {name: each.index for name, each in given.items() if isinstance(each, pd.Series | pd.DataFrame)}
    # An unnamed integer index is only a row number.
    keyed = {name: index for name, index in indexes.items() if index.name or index.dtype.kind != "i"}
    for (first, own), (second, other) in combinations(keyed.items(), 2):
        common = own[own.isin(other)]  # not all, in a fold of cross-validation
        if len(common) > len(own) / 2 and common.tolist() != other[other.isin(own)].tolist():
            raise ValueError(
                f"The {first} and the {second} have the same index in different orders. To pair them by "
                f"index, pass {second}.loc[{first}.index], and by position, {second}.to_numpy()."
            )


def _check_frames(bags: list, classes: np.ndarray) -> None:
    """The DataFrames of ``table.groupby("bag")`` still hold the id and the label, which are not features."""
    if not all(isinstance(bag, pd.DataFrame) and len(bag) and bag.columns.is_unique for bag in bags):
        return
    for name, column in pd.concat([bag.iloc[:1] for bag in bags]).items():
        is_label = 0 < classes.max() < len(classes) / 2 and (pd.factorize(column)[0] == classes).all()
        if (is_label or plain(name) in ("bag", "bag_id")) and all(bag[name].nunique() == 1 for bag in bags):
            raise ValueError(
                f"The column {name!r} holds each bag's {'label' if is_label else 'id'}, which would leak the "
                "labels. Drop it, or let read_bags make the bags. To keep it, pass arrays."
            )
