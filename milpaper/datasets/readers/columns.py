"""Deciding which columns of a table hold the bag, the label and the features."""

import re
import warnings
from collections import Counter
from collections.abc import Sequence
from unicodedata import normalize

import pandas as pd

from milpaper.datasets.readers.cells import as_text, is_number
from milpaper.datasets.readers.options import Column, Options, option

BAG_NAMES = ("bag", "bag_id", "bagid")
LABEL_NAMES = ("label", "bag_label", "class", "target")
UNNAMED = r"|unnamed:_\d+"
NOT_A_FEATURE = r"index|idx|level_0|row(_?(id|name|number))?|(.*_)?(id|label)|instance(_?(id|name|number))?"


def plain(name: object) -> str:
    """A column's name without the differences that people do not mean: case, spaces, Unicode form."""
    return re.sub(r"\s+", "_", normalize("NFC", str(name).strip().casefold()))


class Columns:
    """The positions of the `bag` column, the `label` column (or None) and the `features`."""

    def __init__(self, frame: pd.DataFrame, options: Options, named: bool) -> None:
        self.frame, self.named = frame, named
        self.names = [str(name).strip() if named else "" for name in frame.columns]
        repeated = [name for name, count in Counter(self.names).items() if name and count > 1]
        if repeated:
            raise ValueError(
                f"Two columns are named {repeated[0]!r}. Rename one, or set {option('skip_rows')}."
            )
        bag = self._role(options.bag, BAG_NAMES, "bag")
        if bag is None:
            raise ValueError(f"No column is named 'bag'. Choose one with {option('bag')}. {self._listing()}")
        optional = options.skip_labels
        ignored = [self._find(column, "ignore", optional) for column in options.ignore]
        chosen = [self._require(column, "features") for column in options.features]
        self.bag = bag
        self.label = self._role(options.label, LABEL_NAMES, "label", optional, [bag, *ignored, *chosen])
        if self.label == bag or {bag, self.label} & set(chosen):
            raise ValueError("The bag ids, the labels and the features must be in different columns.")
        rest = [i for i in chosen or range(len(self.names)) if i not in (bag, self.label, *ignored)]
        self.features = rest if chosen else [i for i in rest if self._is_feature(i)]
        if not self.features:
            raise ValueError(f"No column is left for the features. {self._listing()}")

    def describe(self, position: int) -> str:
        return f"column {self.names[position]!r}" if self.names[position] else f"column {position}"

    def _listing(self) -> str:
        if not self.named:
            return f"There is no header, so give positions, from 0 to {len(self.names) - 1}."
        shown = ", ".join(map(repr, self.names[:8])) + (", ..." if len(self.names) > 8 else "")
        advice = f"If that is not the header, set {option('skip_rows')} or {option('sep')}."
        return f"The columns are {shown}. {advice}"

    def _role(
        self,
        given: Column | None,
        usual: Sequence[str],
        role: str,
        optional: bool = False,
        taken: Sequence = (),
    ) -> int | None:
        if given is not None:
            return self._find(given, role, optional)
        found = [i for i, name in enumerate(self.names) if plain(name) in usual and i not in taken]
        if len(found) > 1:
            either = " or ".join(self.describe(i) for i in found)
            raise ValueError(f"The {role} could be {either}. Choose with {option(role)}.")
        return found[0] if found else None

    def _matches(self, column: Column) -> list[int]:
        if isinstance(column, str):
            exact = [i for i, name in enumerate(self.names) if name == column]
            found = exact or [i for i, name in enumerate(self.names) if plain(name) == plain(column)]
            if found or not re.fullmatch(r"-?[0-9]+", column):
                return found
        count = len(self.names)
        return [int(column) % count] if -count <= int(column) < count else []

    def _find(self, column: Column, role: str, optional: bool) -> int | None:
        return None if optional and not self._matches(column) else self._require(column, role)

    def _require(self, column: Column, role: str) -> int:
        found = self._matches(column)
        if len(found) != 1:
            count = "more than one" if found else "no"
            raise ValueError(f"There is {count} column {column!r} for {option(role)}. {self._listing()}")
        return found[0]

    def _is_feature(self, position: int) -> bool:
        name, column = plain(self.names[position]), self.frame.iloc[:, position]
        if self.named and re.fullmatch(UNNAMED, name):
            text = as_text(column)
            if (text == "").all():
                return False
            if position > self.bag or not text.str.fullmatch("[0-9]+").all():
                raise ValueError(
                    f"Column {position} has values but no name. Name it, or set "
                    f"{option('ignore', position)}. "
                    f"If the header is not the table's first row, set {option('skip_rows')}."
                )
            what = "a saved row index"
        elif re.fullmatch(NOT_A_FEATURE, name) or name in (*BAG_NAMES, *LABEL_NAMES):
            what = "an id or a label, by its name"
        elif not self.named and position == self.bag + 1 and _all_names(as_text(column)):
            what = "the names of the instances, as in UCI's files"
        else:
            return True
        warnings.warn(
            f"{self.describe(position)} looks like {what}, and is left out. To use it, list it in "
            f"{option('features')}; to hide this note, in {option('ignore')}.",
            stacklevel=2,
        )
        return False


def _all_names(text: pd.Series) -> bool:
    """Distinct cells, none of them a number in disguise such as "1,234.5" or "12 %"."""
    return text.is_unique and not is_number(text.str.replace(r"[\s.,'%$€£]", "", regex=True)).any()
