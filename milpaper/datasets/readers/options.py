"""The options and limits that all readers share."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from milpaper.bags.options import option

Column = str | int
MAX_BYTES = 1_000_000_000
MAX_VALUES = 100_000_000  # 800 MB as a dense matrix


class Options(NamedTuple):
    """The arguments of `read_bags`, which documents them."""

    path: Any = None
    labels: Any = None
    bag: Column | None = None
    label: Column | None = None
    file: Column | None = None
    group: Column | None = None
    group_pattern: str | None = None
    independent: bool = False
    ignore: Sequence[Column] = ()
    features: Sequence[Column] = ()
    keep: Sequence[Column] = ()
    instance_labels: bool = False
    pos_label: object = None
    skip_labels: bool = False
    skip_missing: bool = False
    sep: str | None = None
    decimal: str | None = None
    encoding: str = "utf-8"
    header: bool | None = None
    skip_rows: int = 0
    sheet: str | int | None = None
    #: What a table has: the "instances" of all bags, those of one "bag", or the "labels" of a folder.
    holds: str = "instances"

    @property
    def names_groups(self) -> bool:
        return self.group is not None or self.group_pattern is not None

    def refuse(self, names: Iterable[str], what: str) -> None:
        """Raise if one of these options is set, since it cannot apply to `what`."""
        for name in names:
            value, default = getattr(self, name), self._field_defaults[name]
            if value is not None if default is None else value != default:
                raise ValueError(f"{option(name)} cannot apply to {what}. Leave it out.")


ROLES = ("bag", "label", "file", "group", "ignore", "features", "keep")
FORMATTING = ("sep", "decimal", "encoding", "header", "skip_rows", "sheet")
#: For each kind of file, the options that do not apply.
UNUSED: dict[str, tuple[str, ...]] = {
    **dict.fromkeys([".csv", ".tsv", ".txt", ".data"], ("sheet",)),
    ".xlsx": ("sep", "encoding"),
    ".arff": ("bag", "label", "sep", "decimal", "header", "skip_rows", "sheet"),
    ".mat": ("bag", "label", *FORMATTING),
}


def check_bytes(size: int) -> None:
    if size > MAX_BYTES:
        raise ValueError(f"It holds {size:,} bytes, which is past the limit of {MAX_BYTES:,}.")


def check_values(rows: int, columns: int) -> None:
    if rows * columns > MAX_VALUES:
        raise ValueError(f"{rows:,} rows by {columns:,} columns is past the limit of {MAX_VALUES:,} values.")
