"""What the chapters display besides figures. It needs the book's requirements, and is not public API."""

from milpaper.notebook.output import quote, show
from milpaper.notebook.verdicts import verdict

__all__ = ["quote", "show", "verdict"]
