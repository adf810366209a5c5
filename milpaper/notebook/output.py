"""Tables and quoted numbers, in a form that nbval compares in full."""

import pandas as pd
from IPython.display import display
from myst_nb import glue


def show(table: pd.DataFrame, decimals: int = 1, *, markup: bool = False) -> None:
    """Display every row of a table, rounded. With `markup`, its cells hold HTML."""

    def number(value: float) -> str:
        return f"{value:z.{decimals}f}"

    numbered = table.index.names == [None] and table.index.dtype.kind == "i"
    options = {"float_format": number, "na_rep": "", "index": not numbered}
    if table.index.names != [None]:
        table, options["index"] = table.reset_index(), False  # one header row is easier to read than two
    table = table.rename_axis(columns=[None] * table.columns.nlevels)
    html = table.to_html(border=0, escape=not markup, **options)
    display({"text/html": html, "text/plain": table.to_string(**options)}, raw=True)


def quote(**values: str) -> None:
    """Make formatted numbers available to the prose, through the role ``{glue:text}``."""
    for name, text in values.items():
        glue(name, text, display=False)
