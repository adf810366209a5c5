"""Checking options, and naming them in messages as a Python argument or as a command-line flag."""

from collections.abc import Callable, Collection
from contextvars import ContextVar

import numpy as np

Seed = int | np.random.RandomState | None


def _as_argument(name: str, value: object) -> str:
    return f"`{name}`" if value is None else f"`{name}={value!r}`"


#: The command line sets its own, which writes flags.
spelling: ContextVar[Callable[[str, object], str]] = ContextVar("spelling", default=_as_argument)


def option(name: str, value: object = None) -> str:
    """Format an option, and optionally its value, for a message."""
    return spelling.get()(name, value)


def counted(number: int, noun: str) -> str:
    """For a message: "1 bag", or "2 bags"."""
    return f"{number} {noun}" if number == 1 else f"{number} {noun}s"


def check_option(name: str, value: object, options: Collection[str]) -> None:
    """Reject a value that is not one of the options."""
    if not isinstance(value, str) or value not in options:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, options))}; got {value!r}.")


def check_count(name: str, value: object, minimum: int = 1) -> None:
    """Reject a value that is not a whole number of at least `minimum`."""
    if not isinstance(value, int | np.integer) or value < minimum:
        raise ValueError(f"{name} must be a whole number of at least {minimum}; got {value!r}.")
