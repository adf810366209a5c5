"""Verdicts on the papers' claims. A chapter computes each one, and the replication report gathers them."""

import json
from html import escape
from pathlib import Path

import pandas as pd
from IPython.display import display

VERDICTS = ["replicated", "partly", "not replicated"]


def judge(passed: list[bool]) -> str:
    """Replicated if every check passes, not replicated if none does, and partly otherwise."""
    return VERDICTS[0 if all(passed) else 1 if any(passed) else 2]


def badge(outcome: str) -> str:
    return f'<span class="badge-{outcome.replace(" ", "-")}">{outcome}</span>'


def anchor(item: str) -> str:
    return "verdict-" + "".join(filter(str.isalnum, item.lower()))


def verdict(item: str, claim: str, *, printed: str, ours: str, checks: dict[str, bool]) -> None:
    """Display the verdict on an item, such as "I, claim 4". `checks` gives each test's result."""
    passed = {text: bool(result) for text, result in checks.items()}
    outcome = judge(list(passed.values()))
    lines = [f"{'✓' if result else '✗'} {text}" for text, result in passed.items()]
    html = (
        f'<div class="verdict" id="{anchor(item)}">'
        f"<p><b>Paper {escape(item)}.</b> {escape(claim)} {badge(outcome)}</p>"
        f"<p>Printed: {escape(printed)}.<br>Ours: {escape(ours)}.</p>"
        f"<p>{'<br>'.join(map(escape, lines))}</p></div>"
    )
    record = {"item": item, "claim": claim, "printed": printed, "ours": ours, "verdict": outcome}
    text = "\n".join([f"{item}: {outcome}. {ours}", *lines])
    display({"text/html": html, "text/plain": text}, raw=True, metadata={"verdict": record})


def gather_verdicts(book: Path) -> pd.DataFrame:
    """The verdicts in the chapters' stored outputs, which nbval keeps equal to the live ones."""
    rows = []
    for path in sorted(book.glob("[!.]*/*.ipynb")):
        page = path.relative_to(book).with_suffix(".html").as_posix()
        for cell in json.loads(path.read_text("utf-8"))["cells"]:
            for output in cell.get("outputs", []):
                if record := output.get("metadata", {}).get("verdict"):
                    rows.append(record | {"link": f"{page}#{anchor(record['item'])}"})
    return pd.DataFrame(rows)
