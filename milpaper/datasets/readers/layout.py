"""Detecting a table's separator, header, column roles and decimal mark from its first rows."""

import re
from collections.abc import Sequence
from typing import Any
from warnings import warn

import numpy as np
import pandas as pd

from milpaper.bags.names import plain
from milpaper.bags.options import option
from milpaper.datasets.readers.cells import as_numbers, as_text, is_value
from milpaper.datasets.readers.options import Column, Options

ROLES = {"bag": ("bag", "bag_id", "bagid"), "label": ("label", "bag_label", "class", "target")}
ID_NAME = r"index|idx|level_0|bag|bagid|class|target|(row|instance)(_?(id|name|number))?|(.*_)?(id|label)"
PERSON = "patient|subject|donor|participant|person|individual|case|mouse|rat|animal"
PERSON_NAME = rf"({PERSON})([_.-]?(id|no|nr|number|name|code|#)\.?)?"
THOUSANDS = r"[+-]?[1-9][0-9]{0,2},[0-9]{3}"


def separator(lines: list[str]) -> str:
    """A tab, semicolon or bar if most lines have one, since in such files a comma may be the decimal mark."""
    unquoted = [re.sub('"[^"]*"', "", line) for line in lines]
    for sep in "\t;|":
        rows = [line for line in unquoted if sep in line]
        if len(rows) > len(lines) / 2:
            # It is part of an id, as in sp|P1, if commas split those rows evenly and into more numbers.
            even = len({row.count(",") for row in rows}) == 1
            gain = sum(map(is_value, rows[-1].split(","))) - sum(map(is_value, rows[-1].split(sep)))
            return "," if even and gain > 0 else sep
    return ","


def decimal_mark(table: pd.DataFrame, features: list[int]) -> str:
    """A comma if some cell proves it, as 0,5 does and 1,234 does not, and if no cell has a point."""
    cells = table.select_dtypes(exclude=["number", "bool"]).filter(features).to_numpy().ravel()
    if any("." in str(cell) for cell in cells):
        return "."
    commas = (as_text(cell) for cell in cells if "," in str(cell))
    is_proved = any(is_value(text) and not re.fullmatch(THOUSANDS, text) for text in commas)
    return "," if is_proved and not (table.select_dtypes("float") % 1 > 0).any(axis=None) else "."


def split_header(rows: dict[int, list[str]], width: int, options: Options) -> tuple[list[str], pd.DataFrame]:
    """The names of the columns (none without a header) and the rows of data. Both go by row number."""
    skipped = [rows.pop(number) for number in list(rows) if number <= options.skip_rows]
    start = next((number for number, row in rows.items() if np.count_nonzero(row) > 1), None)
    if start is None:
        raise ValueError(
            f"It is empty, or no row has two cells. Check {option('sep')} and {option('skip_rows')}."
        )
    for title in [number for number in rows if number < start]:
        warn(f"Row {title} ({''.join(rows[title])[:40]!r}) is taken as a title, and left out.", stacklevel=2)
    padded = {number: row + [""] * (width - len(row)) for number, row in rows.items() if number >= start}
    cells = pd.DataFrame(np.array(list(padded.values()), dtype=object), index=list(padded), dtype=object)
    if not (_has_header(cells, options) if options.header is None else options.header):
        if (
            options.skip_labels
            and skipped
            and list(map(is_value, skipped[-1])) == list(map(is_value, rows[start]))
        ):
            raise ValueError(f"{option('skip_rows')} would drop a row that looks like an instance.")
        return [], cells
    body = cells.iloc[1:]
    # R's write.table starts each row with its name, and gives those names no cell in the header.
    one_short = len(rows[start]) < width and body[len(rows[start])].ne("").all()
    if one_short and body[0].is_unique and all(name.isdigit() or not is_value(name) for name in body[0]):
        return ["", *padded[start][:-1]], body
    return padded[start], body


def _has_header(cells: pd.DataFrame, options: Options) -> bool:
    grid = cells.loc[:, cells.ne("").any()].to_numpy()
    first = grid[0]
    new = (grid[1:] != first).all(axis=0)
    given = (options.bag, options.label, options.group)
    asked = [plain(name) for name in given if name and not is_value(str(name))]
    # A known name is a header's, unless it is also a value further down, like the label "target".
    if any(plain(cell) in (*ROLES["bag"], *ROLES["label"], *asked) for cell in first[new]):
        return True
    values = np.vectorize(is_value)(grid)
    numeric = values[1:].sum(axis=0) > len(grid[1:]) / 2
    if not values[0, numeric].any() and np.count_nonzero(first) > len(first) / 2:
        return True
    # A header may be made of numbers: pandas' 0, 1, 2, or the wavelengths of a spectrum.
    counting = list(first[first != ""]) == [str(i) for i in range(np.count_nonzero(first))]
    over_labels = any(len(set(column)) == 2 < len(column) / 4 for column in grid[1:, new & ~numeric].T)
    over_spectra = (
        0 < numeric.sum() < len(first) and new[~numeric].all() and _starts_with_axis(grid[:, numeric])
    )
    if values[0, numeric].all() and not (counting or over_labels or over_spectra):
        return False
    advice = f"Set {option('header', True)}, {option('header', False)} or {option('skip_rows')}."
    raise ValueError(f"Row {cells.index[0]} may be a header, a title or data. {advice}")


def _starts_with_axis(grid: np.ndarray) -> bool:
    """Whether the first row is in order, and unlike the rest in that, or in being whole numbers."""
    numbers = as_numbers(pd.Series(grid.ravel()).str.replace(",", "."), ".").reshape(grid.shape)
    in_order = np.abs(np.sign(np.diff(numbers)).sum(axis=1)) == grid.shape[1] - 1
    whole = numbers == numbers.round()
    alone_in_order = grid.shape[1] > 5 and not in_order[1:].any()
    alone_whole = grid.shape[1] > 1 and whole[0].all() and not whole[1:].all(axis=0).any()
    return in_order[0] and (alone_in_order or alone_whole)


class Layout:
    """The `decimal` mark, and the positions of the columns in each role."""

    def __init__(self, header: list[str], sample: pd.DataFrame, options: Options) -> None:
        if sample.empty and options.holds != "bag":
            raise ValueError("The table has no rows of data.")
        self.header = header
        self.names = header or [""] * sample.shape[1]
        if repeated := [name for name, again in zip(header, pd.Index(header).duplicated()) if name and again]:
            raise ValueError(
                f"Two columns are named {repeated[0]!r}. Rename one, or set {option('skip_rows')}."
            )
        # Empty columns keep their place, but negative positions count from the last one in use.
        self.used = [i for i, name in enumerate(self.names) if name or any(map(as_text, sample[i]))]
        optional = options.skip_labels or options.holds != "instances"
        self.ignored = self.find("ignore", options.ignore, optional)
        chosen = self.find("features", options.features)
        self.kept = self.find("keep", options.keep, optional) + chosen
        if (both := set(self.ignored) & set(self.kept)) and not options.skip_labels:
            raise ValueError(
                f"{self.describe(min(both))} is both kept and in {option('ignore')}. Choose one."
            )
        self._find_roles(options)
        taken = set(self.role_positions.values())
        if taken & set(chosen) or self.label in (self.bag, self.group) and self.label is not None:
            raise ValueError("The bag ids, groups, labels and features must be in different columns.")
        rest = [i for i in range(len(self.names)) if i not in taken and i not in self.ignored]
        self.people = [
            i for i in rest if re.fullmatch(PERSON_NAME, plain(self.names[i])) and i not in self.kept
        ]
        self.blank: list[int] = []
        self.features = [
            i for i in chosen or rest if options.holds != "labels" and self._is_feature(i, sample)
        ]
        if not self.features and options.holds != "labels":
            raise ValueError(f"No column is left for the features. {self._listing()}")
        self.decimal = options.decimal or decimal_mark(sample, self.features)

    def _find_roles(self, options: Options) -> None:
        self.file = self._role("file", options.file, False, [])
        self.group = self._role(
            "group", options.group, options.skip_labels or options.holds != "instances", []
        )
        self.bag = self.label = None
        if options.holds == "bag":
            return
        self.bag = self._role("bag", options.bag, False, [])
        if self.bag is None and options.holds == "labels":
            self.bag = self._role("bag", "slide_id" if self.file is None else self.file, True, [])
        if self.bag is None:
            raise ValueError(f"No column is named 'bag'. Choose one with {option('bag')}. {self._listing()}")
        taken = [self.bag, self.group, *self.ignored, *self.kept]
        self.label = self._role("label", options.label, options.skip_labels, taken)

    @property
    def role_positions(self) -> dict[str, Any]:
        roles = {"bag": self.bag, "label": self.label, "file": self.file, "group": self.group}
        return {role: position for role, position in roles.items() if position is not None}

    @property
    def feature_names(self) -> list[str]:
        return [self.header[i] for i in self.features if self.header]

    def name(self, position: int) -> str:
        """How an option would name a column."""
        return self.names[position] or str(position)

    def roles(self, options: Options) -> dict[str, Any]:
        """The options that find these columns again. Without a header, they fit only a table as wide."""
        found: dict[str, Any] = {role: self.name(i) for role, i in self.role_positions.items()}
        if options.holds == "labels":
            return found | {"ignore": options.ignore, "features": options.features}
        found |= {"ignore": list(map(self.name, self.ignored)), "keep": list(map(self.name, self.kept))}
        found["features"] = list(map(self.name, self.features)) if options.features else []
        if not self.header:
            last = self.used[-1] - (self.label == self.used[-1])  # new bags may lack a last column of labels
            found |= {"columns": list(map(self.name, self.features)), "width": last + 1}
        return found

    def describe(self, position: Any) -> str:
        return f"column {self.names[position] or position!r}"

    def _listing(self) -> str:
        if not self.header:
            return f"There is no header, so give positions, from 0 to {self.used[-1]}."
        advice = f"If that is wrong, set {option('skip_rows')} or {option('sep')}."
        return f"The header starts with {self.header[:8]}. {advice}"

    def find(self, role: str, columns: Sequence[Column], optional: bool = False) -> list[int]:
        """The positions of columns that are given by name or by position."""
        positions = []
        for column in columns:
            found = [i for i, name in enumerate(self.names) if name == column]
            if not found and isinstance(column, str):
                found = [i for i, name in enumerate(self.names) if plain(name) == plain(column)]
            if not found and re.fullmatch("-?[0-9]+", str(column)):
                position = int(column) + (self.used[-1] + 1 if int(column) < 0 else 0)
                found = [position] if position in range(len(self.names)) else []
            if len(found) > 1 or not (found or optional):
                count = "more than one" if found else "no"
                wanted = "the features" if role == "features" else option(role)
                raise ValueError(f"There is {count} column {column!r} for {wanted}. {self._listing()}")
            positions += found
        return positions

    def _role(self, role: str, given: Column | None, optional: bool, taken: list[int | None]) -> int | None:
        usual = ROLES.get(role, ())
        found = [i for i, name in enumerate(self.names) if plain(name) in usual and i not in taken]
        if given is not None:
            found = self.find(role, [given], optional)
        if len(found) > 1:
            raise ValueError(
                f"The {role} could be {' or '.join(map(self.describe, found))}. Set {option(role)}."
            )
        return found[0] if found else None

    def _is_feature(self, position: int, sample: pd.DataFrame) -> bool:
        name = plain(self.names[position])
        if position in self.kept or (name == "row" and {"col", "column"} & set(map(plain, self.names))):
            return True
        if position in self.people and not (re.fullmatch(PERSON, name) and _are_values(sample[position])):
            return False
        if re.fullmatch(r"|unnamed:_\d+", name) if self.header else position not in self.used:
            if position > (self.bag or 0) or not all(as_text(cell).isdigit() for cell in sample[position]):
                self.blank.append(position)
                return False
            what = "a saved row index"
        elif re.fullmatch(ID_NAME, name):
            what = "an id or a label, by its name"
        elif not self.header and position - 1 == self.bag and _all_names(sample[position]):
            what = "the names of the instances, as in UCI's files"
        else:
            return True
        advice = f"To use it, set {option('keep', self.name(position))}."
        warn(f"{self.describe(position)} looks like {what}, and is left out. {advice}", stacklevel=2)
        return False


def _are_values(cells: pd.Series) -> bool:
    return all(is_value(as_text(cell)) for cell in cells.iloc[:200])


def _all_names(cells: pd.Series) -> bool:
    """Distinct cells, none of them a number in disguise such as "1,234.5" or "12 %"."""
    return cells.is_unique and not any(is_value(re.sub(r"[\s.,'%$€£]", "", cell)) for cell in cells)
