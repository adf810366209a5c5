"""The released address of :mod:`milpaper.notebook.plots`."""

from milpaper.notebook.plots import *  # noqa: F403
