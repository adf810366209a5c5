"""Verdicts on the papers' claims. Each paper's page computes its own.

A claim has one test, which may run on several sets of data. Each run supports the claim (True),
contradicts it (False), or leaves it open (None).
"""

import json
from collections.abc import Sequence
from html import escape
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from milpaper.evaluation import mean_interval
from milpaper.notebook.output import publish

Interval = tuple[float, float]
Finding = bool | None

COLOURS = {"replicated": "#9fe0c9", "partly": "#f6e27f", "undecided": "#d9d9d9", "not replicated": "#efb6d6"}
VERDICTS = list(COLOURS)
MARKS = {True: "✓", False: "✗", None: "?"}


def above(interval: Interval, value: float = 0) -> Finding:
    """For a claim that something exceeds `value`. It is open while the interval holds that value."""
    low, high = interval
    if low <= value <= high:
        return None
    return bool(low > value)


def within(interval: Interval, lowest: float, highest: float) -> Finding:
    """For a claim that something lies in a range. It is open while the interval crosses an end."""
    low, high = interval
    if high < lowest or low > highest:
        return False
    return True if lowest <= low and high <= highest else None


def with_interval(values: ArrayLike, decimals: int = 1) -> str:
    """A mean, with its 95% interval in brackets."""
    low, high = mean_interval(values)
    return f"{np.asarray(values).mean():z.{decimals}f} ({low:z.{decimals}f} to {high:z.{decimals}f})".replace(
        "-", "−"
    )


def judge(findings: Sequence[Finding]) -> str:
    """The verdict on a claim, from the findings of its test."""
    if all(findings):
        return "replicated"
    if any(findings):
        return "partly"
    return "not replicated" if False in findings else "undecided"


def verdict(item: str, claim: str, *, kind: str, printed: str, ours: str, checks: dict[str, Finding]) -> None:
    """Display the verdict on an item, such as "I, claim 4". `checks` gives each run's finding.

    `kind` is "real data", "simulated data", "identity" or "illustration", which the tally counts apart.
    """
    findings = {text: None if found is None else bool(found) for text, found in checks.items()}
    outcome = judge(list(findings.values()))
    lines = [f"{MARKS[found]} {text}" for text, found in findings.items()]
    name = item.partition(", ")[2].replace("claim", "Claim")
    style = f"background-color: {COLOURS[outcome]}; color: #111; padding: 1px 6px; white-space: nowrap"
    html = (
        '<div class="verdict" style="border-left: 4px solid #999; padding: 2px 12px; text-align: left">'
        f'<p><b style="{style}">{outcome}</b> <b>{escape(name)}. {escape(claim)}</b></p>'
        f"<p>The paper: {escape(printed)}.<br>Ours: {escape(ours)}.</p>"
        f"<details><summary>The test ({kind})</summary><p>{'<br>'.join(map(escape, lines))}</p>"
        "<p>✓ supports the claim, ✗ contradicts it, and ? leaves it open.</p></details></div>"
    )
    record = {"item": item, "kind": kind, "claim": claim, "printed": printed, "ours": ours}
    text = "\n".join([f"{item}: {outcome}. {ours}", *lines])
    publish(text, html, metadata={"verdict": record | {"verdict": outcome}})


def gather_verdicts(book: Path) -> pd.DataFrame:
    """The verdicts in the stored outputs of the papers' pages, which nbval keeps equal to the live ones."""
    rows = []
    for path in sorted(book.glob("*/paper.ipynb")):
        page = path.relative_to(book).as_posix()
        for cell in json.loads(path.read_text("utf-8"))["cells"]:
            for output in cell.get("outputs", []):
                if record := output.get("metadata", {}).get("verdict"):
                    rows.append(record | {"link": f"{page}#cell-id={cell['id']}"})
    return pd.DataFrame(rows)
