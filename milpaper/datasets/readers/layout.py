"""Stage 1: deciding, from a table's first rows, its separator, header, columns and decimal mark."""

import re
from collections.abc import Sequence
from warnings import warn

import numpy as np
import pandas as pd

from milpaper.bags.names import plain
from milpaper.datasets.readers.cells import as_numbers, as_text, is_value
from milpaper.datasets.readers.options import Column, Options

ROLES = {"bag": ("bag", "bag_id", "bagid"), "label": ("label", "bag_label", "class", "target")}
ID_NAME = r"index|idx|level_0|bag|bagid|class|target|(row|instance)(_?(id|name|number))?|(.*_)?(id|label)"
NAMING = r"([_.-]?(id|no|number|name|code))?"
PERSON_NAME = f"(patient|subject|donor|participant|person|mouse|animal){NAMING}"
GROUP_NAME = f"{PERSON_NAME}|(case|site|hospital|centre|center|batch){NAMING}"
GROUP_OR_IGNORE = "If it names a patient or site that bags share, set `group`. If not, list it in `ignore`."
THOUSANDS = r"[+-]?[1-9][0-9]{0,2},[0-9]{3}"


def separator(lines: list[str]) -> str:
    """A tab, semicolon or bar if most lines have one, since in such files a comma may be the decimal mark."""
    unquoted = [re.sub('"[^"]*"', "", line) for line in lines]
    for sep in "\t;|":
        rows = [line for line in unquoted if sep in line]
        if len(rows) > len(lines) / 2:
            # It is part of an id, as in sp|P1, if commas cut those rows evenly and into more numbers.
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
    return "," if any(is_value(text) and not re.fullmatch(THOUSANDS, text) for text in commas) else "."


def split_header(rows: dict[int, list[str]], width: int, options: Options) -> tuple[list[str], pd.DataFrame]:
    """The names of the columns (none without a header) and the rows of data. Both go by row number."""
    start = next((number for number, row in rows.items() if np.count_nonzero(row) > 1), None)
    if start is None:
        raise ValueError("It is empty, or no row has two cells. Check `sep` and `skip_rows`.")
    for title in [number for number in rows if number < start]:
        warn(f"Row {title} ({''.join(rows[title])[:40]!r}) is taken as a title, and left out.", stacklevel=2)
    padded = {number: row + [""] * (width - len(row)) for number, row in rows.items() if number >= start}
    cells = pd.DataFrame(np.array(list(padded.values()), dtype=object), index=list(padded), dtype=object)
    if not (_has_header(cells, options) if options.header is None else options.header):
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
    advice = "Set `header=True`, `header=False` or `skip_rows`."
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
    """The `decimal` mark, and the positions of `bag`, `label`, `group`, `features` and `blank` columns."""

    def __init__(self, header: list[str], sample: pd.DataFrame, options: Options) -> None:
        if sample.empty:
            raise ValueError("The table has no rows of data.")
        self.header = header
        self.names = header or [""] * sample.shape[1]
        if repeated := [name for name, again in zip(header, pd.Index(header).duplicated()) if name and again]:
            raise ValueError(f"Two columns are named {repeated[0]!r}. Rename one, or set `skip_rows`.")
        # Empty columns keep their place, but negative positions count from the last one in use.
        self.used = [i for i, name in enumerate(self.names) if name or any(map(as_text, sample[i]))]
        ignored = self.find("ignore", options.ignore, options.skip_labels)
        self.chosen = self.find("features", options.features)
        bags = self._role("bag", options.bag, False, [])
        groups = self.find("group", () if options.group is None else options.group, options.skip_labels)
        taken = bags + groups + ignored + self.chosen
        labels = self._role("label", options.label, options.skip_labels, taken)
        if not bags and options.labels is not None:
            bags = self.find("bag", "slide_id", optional=True)
        if not bags:
            raise ValueError(f"No column is named 'bag'. Choose one with `bag`. {self._listing()}")
        if set(labels) & set(bags + groups) or set(bags + labels + groups) & set(self.chosen):
            raise ValueError("The bag ids, groups, labels and features must be in different columns.")
        if (both := set(ignored) & set(self.chosen)) and not options.skip_labels:
            raise ValueError(f"{self.describe(min(both))} is in both `features` and `ignore`. Choose one.")
        self.bag = bags[0]
        self.label = labels[0] if labels else None
        self.group = groups[0] if groups else None
        self.blank: list[int] = []
        rest = [i for i in self.chosen or range(len(self.names)) if i not in bags + labels + groups + ignored]
        self.features = [
            i for i in rest if options.labels is None and (self.chosen or self._is_feature(i, sample))
        ]
        #: The columns that may name a patient or a site, although nobody said so.
        self.unclaimed = sorted(set(self.used) - {*bags, *labels, *groups, *ignored, *self.features})
        if not self.features and options.labels is None:
            raise ValueError(f"No column is left for the features. {self._listing()}")
        self.decimal = options.decimal or decimal_mark(sample, self.features)

    def describe(self, position: int) -> str:
        return f"column {self.names[position] or position!r}"

    def _listing(self) -> str:
        if not self.header:
            return f"There is no header, so give positions, from 0 to {self.used[-1]}."
        return f"The header starts with {self.header[:8]}. If that is wrong, set `skip_rows` or `sep`."

    def find(self, role: str, columns: Column | Sequence[Column], optional: bool = False) -> list[int]:
        """The positions of columns that are given by name or by position."""
        positions = []
        for column in [columns] if isinstance(columns, str | int | np.integer) else columns:
            found = [i for i, name in enumerate(self.names) if name == column]
            if not found and isinstance(column, str):
                found = [i for i, name in enumerate(self.names) if plain(name) == plain(column)]
            if not found and re.fullmatch("-?[0-9]+", str(column)):
                position = int(column) + (self.used[-1] + 1 if int(column) < 0 else 0)
                found = [position] if position in range(len(self.names)) else []
            if len(found) > 1 or not (found or optional):
                count = "more than one" if found else "no"
                raise ValueError(f"There is {count} column {column!r} for `{role}`. {self._listing()}")
            positions += found
        return positions

    def _role(self, role: str, given: Column | None, optional: bool, taken: list[int]) -> list[int]:
        if given is not None:
            return self.find(role, given, optional)
        found = [i for i, name in enumerate(self.names) if plain(name) in ROLES[role] and i not in taken]
        if len(found) > 1:
            raise ValueError(f"The {role} could be {' or '.join(map(self.describe, found))}. Set `{role}`.")
        return found

    def _is_feature(self, position: int, sample: pd.DataFrame) -> bool:
        name = plain(self.names[position])
        if re.fullmatch(r"|unnamed:_\d+", name) if self.header else position not in self.used:
            if position > self.bag or not all(as_text(cell).isdigit() for cell in sample[position]):
                self.blank.append(position)
                return False
            what = "a saved row index"
        elif re.fullmatch(ID_NAME, name):
            what = "an id or a label, by its name"
        elif not self.header and position == self.bag + 1 and _all_names(sample[position]):
            what = "the names of the instances, as in UCI's files"
        else:
            return True
        advice = "To use it, give it another name. If it is of no use, list it in `ignore`."
        warn(f"{self.describe(position)} looks like {what}, and is left out. {advice}", stacklevel=2)
        return False


def _all_names(cells: pd.Series) -> bool:
    """Distinct cells, none of them a number in disguise such as "1,234.5" or "12 %"."""
    return cells.is_unique and not any(is_value(re.sub(r"[\s.,'%$€£]", "", cell)) for cell in cells)
