"""Interactive figures without a server: a chapter draws every frame, and the page's script picks one.

Where no script runs, the first frame stays on show. Frames are SVG text, which nbval can compare.
"""

from collections.abc import Callable, Sequence
from html import escape
from itertools import product

import numpy as np
from IPython.display import display

from milpaper.plots import INK, NEGATIVE, NEGATIVE_AREA, POSITIVE, POSITIVE_AREA


def explorer(
    name: str, controls: dict[str, Sequence], frame: Callable[..., tuple[list[str], str]], caption: str
) -> None:
    """Display `frame`, which returns panels and a sentence, for each combination of the controls' values.

    Numbers get a slider, and words get radio buttons.
    """
    inputs = "".join(_control(f"{name}-{i}", *each) for i, each in enumerate(controls.items()))
    frames: list[str] = []
    sentences = []
    for choice in product(*(enumerate(values) for values in controls.values())):
        positions, values = zip(*choice)
        panels, sentence = frame(*values)
        key, hidden = "-".join(map(str, positions)), " hidden" if frames else ""
        frames.append(
            f'<div data-frame="{key}"{hidden}><div class="panels">{"".join(panels)}</div>'
            f"<p>{escape(sentence)}</p></div>"
        )
        sentences.append(sentence)
    html = (
        f'<figure class="explorer" id="{name}"><form hidden>{inputs}</form>'
        f'<div aria-live="polite">{"".join(frames)}</div><figcaption>{escape(caption)}</figcaption></figure>'
    )
    display({"text/html": html, "text/plain": "\n".join(sentences)}, raw=True)


def _control(name: str, label: str, values: Sequence) -> str:
    if isinstance(values[0], str):
        buttons = "".join(
            f'<label><input type="radio" name="{name}" value="{i}"{" checked" * (i == 0)}> {value}</label>'
            for i, value in enumerate(values)
        )
        return f"<fieldset><legend>{label}</legend>{buttons}</fieldset>"
    return (
        f'<label>{label} <input type="range" name="{name}" min="0" max="{len(values) - 1}" value="0" '
        f'data-values="{" ".join(map(str, values))}"> <output></output></label>'
    )


def panel(title: str, shapes: Sequence[str]) -> str:
    """The square [-3, 3]², with labelled axes."""
    ticks = "".join(
        f'<text x="{30 * at}" y="102">{at}</text><text x="-98" y="{3 - 30 * at}">{at}</text>'
        for at in (-3, 0, 3)
    )
    return (
        f'<svg viewBox="-120 -108 218 226" width="300" role="img" aria-label="{escape(title)}" font-size="9" '
        f'text-anchor="middle" fill="{INK}" style="background:white"><text y="-96">{escape(title)}</text>'
        f'{ticks}<text y="114">feature 1</text><text transform="rotate(-90)" y="-108">feature 2</text>'
        f'<g transform="scale(30 -30)" fill="none" stroke="{INK}" stroke-width=".03">{"".join(shapes)}'
        '<path d="M-3 -3h6v6h-6z"/></g></svg>'
    )


def outline(points: np.ndarray) -> str:
    return f'<polygon points="{" ".join(f"{x:.2f},{y:.2f}" for x, y in points)}"/>'


def regions(concept: np.ndarray) -> str:
    """A square grid of labels, with its first row at the bottom."""
    runs = []
    for y, row in enumerate(concept):
        edges = np.flatnonzero(np.diff(row, prepend=False, append=False))
        runs += [f"M{start} {y}H{stop}v1H{start}z" for start, stop in edges.reshape(-1, 2)]
    return (
        f'<path d="M-3 -3h6v6h-6z" fill="{NEGATIVE_AREA}"/><path d="{"".join(runs)}" fill="{POSITIVE_AREA}" '
        f'stroke="none" transform="translate(-3 -3) scale({6 / len(concept):.4f})"/>'
    )


def instances(points: np.ndarray, concept: np.ndarray, triangles: bool) -> str:
    shape = "m0 .2l.18 -.32h-.36z" if triangles else "m-.14 0a.14 .14 0 1 0 .28 0a.14 .14 0 1 0 -.28 0"
    styles = [f'stroke="{NEGATIVE}"', f'stroke="{POSITIVE}" fill="{POSITIVE}"']
    return "".join(
        f'<path d="M{x:.2f} {y:.2f}{shape}" stroke-width=".05" {styles[int(label)]}/>'
        for (x, y), label in zip(points, concept)
    )


def arrows(starts: np.ndarray, ends: np.ndarray) -> str:
    paths = []
    for (x, y), (dx, dy) in zip(starts, ends - starts):
        length, angle = np.hypot(dx, dy), np.degrees(np.arctan2(dy, dx))
        paths.append(
            f'<path d="M.2 0H{length - 0.2:.2f}m-.14 .08l.14 -.08l-.14 -.08" '
            f'transform="translate({x:.2f} {y:.2f}) rotate({angle:.0f})"/>'
        )
    return "".join(paths)
