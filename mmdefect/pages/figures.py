"""Matplotlib figures in one style, made without pyplot, a display or lasting changes to its settings::

with new_figure(names=classes) as figure:
    figure.subplots().bar(classes, counts)
    svg = figure_bytes(figure, "svg")
"""

import io
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, Literal

import matplotlib.style
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

from mmdefect.pages.colours import INK, MUTED, PALETTE, RULE
from mmdefect.pages.fonts import font_families

_STYLE: dict[Any, Any] = {
    "font.size": 9,
    "text.color": INK,
    "text.parse_math": False,  # a name between dollar signs stays a name
    "axes.edgecolor": MUTED,
    "axes.labelcolor": INK,
    "axes.titlesize": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.prop_cycle": cycler(color=PALETTE),
    "grid.color": RULE,
    "grid.linewidth": 0.6,
    "xtick.color": MUTED,
    "ytick.color": MUTED,
    "xtick.labelcolor": INK,
    "ytick.labelcolor": INK,
    "legend.frameon": False,
    "legend.fontsize": 8,
    "lines.linewidth": 1.4,
    "svg.hashsalt": "mmdefect",  # the same figure gives the same bytes
}


@contextmanager
def new_figure(size_wh: tuple[float, float] = (5.2, 3.6), *, names: Iterable[str] = ()) -> Iterator[Figure]:
    """Yield a figure of this size in inches, with fonts that can write ``names``. Save it inside the block."""
    with matplotlib.style.context(["default", _STYLE, {"font.family": font_families(names)}]):
        yield Figure(size_wh, layout="constrained")


def figure_bytes(figure: Figure, file_type: Literal["svg", "png", "pdf"]) -> bytes:
    """Return the figure as a file. Letters in SVG are outlines, so that it looks the same everywhere."""
    stream = io.BytesIO()
    undated = {"svg": {"Date": None}, "pdf": {"CreationDate": None}, "png": {}}[file_type]
    figure.savefig(stream, format=file_type, dpi=200, metadata=undated)
    return stream.getvalue()


def shortened(name: str, length: int = 24) -> str:
    """Return a name on one line, with its middle left out if it would crowd a figure or picture."""
    name = " ".join(name.split())
    return name if len(name) <= length else f"{name[: length - 8]}…{name[-7:]}"
