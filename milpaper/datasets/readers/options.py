"""The options and limits that all readers share."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

Column = str | int

MAX_BYTES = 1_000_000_000
MAX_VALUES = 100_000_000  # 800 MB as a dense matrix


@dataclass(frozen=True)
class Options:
    """The arguments of `read_bags`, which documents them."""

    bag: Column | None = None
    label: Column | None = None
    ignore: Sequence[Column] = ()
    features: Sequence[Column] = ()
    instance_labels: bool = False
    pos_label: Any = None
    skip_labels: bool = False
    sep: str | None = None
    decimal: str | None = None
    encoding: str = "utf-8"
    header: bool | None = None
    skip_rows: int = 0
    sheet: str | int | None = None


def option(name: str, value: object = ...) -> str:
    """How a message spells an option, for Python and for the command line."""
    flag = f"--{name.replace('_', '-')}"
    if isinstance(value, bool):
        return f"{name}={value} ({flag if value else '--no-' + flag[2:]})"
    return f"{name}= ({flag})" if value is ... else f"{name}={value!r} ({flag} {value!r})"


def check_bytes(size: int) -> None:
    if size > MAX_BYTES:
        raise ValueError(f"It holds {size:,} bytes, which is past the limit of {MAX_BYTES:,}.")


def check_values(rows: int, columns: int) -> None:
    if rows * columns > MAX_VALUES:
        raise ValueError(f"{rows:,} rows by {columns:,} columns is past the limit of {MAX_VALUES:,} values.")
