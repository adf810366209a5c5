"""A reader may change a chapter's settings. The text must then not contradict the outputs."""

import numpy as np

from milpaper.notebook.output import say

CHANGED = "You have changed"
WITHHELD = "*Our comment here is for the book's own settings, so it is left out. What do you see?*"


def _variables() -> dict:
    from IPython import get_ipython

    shell = get_ipython()
    return shell.user_ns if shell else {}


def changed() -> list[str]:
    """The names of the settings that differ from the shipped ones."""
    now = _variables()
    return [name for name, value in now.get("_shipped", {}).items() if not np.array_equal(now[name], value)]


def shipped(**settings: object) -> None:
    """Record the settings that the chapter came with, and tell the reader if any has changed."""
    _variables()["_shipped"] = settings
    if names := changed():
        say(
            f"> **{CHANGED} {', '.join(f'`{name}`' for name in names)}.** The numbers and figures below "
            "follow your settings. Our comments on them are left out. The conclusion and the solutions "
            "still describe the book's settings."
        )


def remark(markdown: str) -> None:
    """Display prose that is known to be true only at the shipped settings."""
    say(WITHHELD if changed() else markdown)
