"""Weka's relational ARFF: each row holds a bag's id, its instances and its class."""

import csv
import re
from collections import Counter
from io import StringIO
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.io import arff

from milpaper.bags import Dataset, bag_sizes
from milpaper.datasets.readers.grouping import group_arrays
from milpaper.datasets.readers.options import Options
from milpaper.datasets.readers.tables import decode

LAYOUT = "a nominal bag id, a relational attribute of numbers, and a class"


def read_arff(path: Path, options: Options) -> Dataset:
    text = "\n".join(line.strip() for line in decode(path, options.encoding).split("\n") if line.strip())
    try:
        records, meta = arff.loadarff(StringIO(text + "\n"))
    except UnicodeEncodeError as error:
        raise ValueError(f"SciPy reads only ASCII ids and classes, and {error.object!r} is not.") from error
    except (arff.ArffError, csv.Error, ValueError, IndexError, StopIteration, NotImplementedError) as error:
        cause = "a row has too few values" if isinstance(error, IndexError) else str(error) or "it ends early"
        raise ValueError(f"It cannot be read as ARFF with {LAYOUT}: {cause}.") from error
    if meta.types()[1:2] != ["relational"] or len(meta.types()) > 3 or not len(records):
        raise ValueError(f"A multi-instance ARFF file has rows of {LAYOUT}. Save other tables as CSV.")
    ids, bags, *classes = ([_text(cell) for cell in records[name]] for name in meta.names())
    bag_id, count = Counter(ids).most_common(1)[0]
    if count > 1:
        raise ValueError(f"Bag {bag_id!r} has {count} rows, but in ARFF each bag has one.")
    _check_no_surplus(text, ids, bags)
    instances, sizes = pd.DataFrame(np.concatenate(bags)).map(_text), bag_sizes(bags)
    labels = np.repeat(classes[0], sizes) if classes else None
    return group_arrays(instances.to_numpy(), np.repeat(ids, sizes), labels, list(instances.columns), options)


def _text(cell: Any) -> Any:
    """SciPy gives nominal values as bytes, and a missing one as "?"."""
    return ("" if cell == b"?" else cell.decode()) if isinstance(cell, bytes) else cell


def _check_no_surplus(text: str, ids: list, bags: list) -> None:
    """SciPy drops the values that no attribute declares, without a word."""
    body = re.split(r"(?im)^@data.*\n", text, maxsplit=1)[1]
    rows = [row for row in body.split("\n") if not row.startswith("%")]
    for bag_id, bag, row in zip(ids, bags, rows):
        inner = max(re.findall(r"'[^']*'|\"[^\"]*\"", row), key=lambda part: part.count(","), default="")
        values = [value for value in re.split(r"[,\t]|\\n", inner[1:-1]) if value.strip()]
        if inner[1:-1] != bag_id and len(values) > len(bag) * len(bag.dtype.names):
            raise ValueError(f"Bag {bag_id!r} has an instance with more values than there are attributes.")
