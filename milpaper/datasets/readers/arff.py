"""Weka's relational ARFF: each row holds a bag's id, its instances and its class."""

import re
from itertools import takewhile
from pathlib import Path
from warnings import warn

import pandas as pd

from milpaper.bags import Dataset
from milpaper.datasets.readers.grouping import group_arrays
from milpaper.datasets.readers.options import Options, check_values
from milpaper.datasets.readers.tables import lines_of

QUOTED = r"""'(?:[^'\\]++|\\.)*+'|"(?:[^"\\]++|\\.)*+\""""
WORD = r"""[^\s,{}%'"][^\s,{}%]*"""
ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}
ATTRIBUTE = rf"(?im)^@attribute\s+({QUOTED}|{WORD})[ \t]*(?:\{{(.*))?"


def read_arff(path: Path, options: Options) -> Dataset:
    lines = (line.strip() for line in lines_of(path, options.encoding))
    header = "\n".join(takewhile(lambda line: not line.lower().startswith("@data"), lines))
    parts = re.split(rf"(?im)^@attribute\s+(?:{QUOTED}|{WORD})\s+relational\b|^@end", header)
    declared = [re.findall(ATTRIBUTE, part) for part in parts]
    if len(parts) != 3 or len(declared[0]) != 1 or len(declared[2]) > 1:
        raise ValueError("It cannot be read as ARFF with a bag id, a relational attribute and a class.")
    nominals = [[dict.fromkeys(map(_unquote, _tokens(text)[:-1])) for _, text in part] for part in declared]
    before, inner, after = nominals
    data = [line for line in lines if line and not line.startswith("%")]
    check_values(sum(line.count(r"\n") + 1 for line in data), len(inner))
    bags: dict[str, list[list[str]]] = {}
    for line in data:
        bag_id, bag, *label = _values(line, [*before, {}, *after], f"The row that starts {line[:20]!r}")
        if bag_id in bags:
            raise ValueError(f"Bag {bag_id!r} has 2 rows, but in ARFF each bag has one.")
        instances = [_values(row, inner, f"An instance of {bag_id!r}") for row in bag.strip().split("\n")]
        bags[bag_id] = [[bag_id, "".join(label), *values] for values in instances]
    names = ["(bag)", "(label)", *(_unquote(name) for name, _ in declared[1])]
    table = pd.DataFrame([row for rows in bags.values() for row in rows], columns=names, dtype=object)
    return group_arrays(table.iloc[:, 2:], table["(bag)"], table["(label)"], options)


def _tokens(line: str) -> list[str]:
    """Spaces separate values, as commas do, except in a dense row that has commas."""
    bare = rf"{WORD}(?: +{WORD})*" if "," in line and not line.startswith("{") else WORD
    return [token for token in re.findall(rf"{QUOTED}|{bare}|%.*|[^\s,]", line) if token[0] != "%"]


def _unquote(token: str) -> str:
    if token[0] not in "'\"":
        return "" if token == "?" else token
    return re.sub(r"\\(.)", lambda escape: ESCAPES.get(escape[1], escape[1]), token[1:-1])


def _values(line: str, attributes: list[dict[str, None]], where: str) -> list[str]:
    """One value for each attribute. `attributes` holds the declared values of those that are nominal."""
    tokens = _tokens(line.strip())
    if tokens[-3::2] == ["{", "}"]:
        warn("The weights in braces are left out: all bags and instances count the same.", stacklevel=2)
        tokens = tokens[:-3]
    values = [_unquote(token) for token in tokens]
    if tokens[:1] == ["{"] and tokens[-1] == "}" and len(tokens) % 2 == 0:
        # A sparse row leaves out zeros, and first nominal values. Unknown positions count as surplus.
        given = dict(zip(values[1:-1:2], values[2:-1:2]))
        values = [given.pop(str(i), next(iter(nominal), "0")) for i, nominal in enumerate(attributes)]
        values += given.values()
    if len(values) != len(attributes):
        raise ValueError(f"{where} has {len(values)} values for {len(attributes)} attributes.")
    for value, nominal in zip(values, attributes):
        if nominal and value and value not in nominal:
            raise ValueError(f"{where} has {value!r}, which its attribute does not declare.")
    return values
