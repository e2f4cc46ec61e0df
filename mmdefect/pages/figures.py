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
from mmdefect.pages.fonts import font_families, missing_glyphs_allowed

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
    "font.sans-serif": ["Verdana", "DejaVu Sans"],  # of like width
    "svg.fonttype": "none",  # the reader's browser draws the text, with fonts that this machine may lack
    "svg.hashsalt": "mmdefect",  # the same figure gives the same bytes
}


@contextmanager
def new_figure(size_wh: tuple[float, float] = (5.2, 3.6), *, names: Iterable[str] = ()) -> Iterator[Figure]:
    """Yield a figure of this size in inches, with fonts for ``names``. Save it inside the block."""
    fonts = {"font.family": [*font_families(names), "sans-serif"]}
    with matplotlib.style.context(["default", _STYLE, fonts]), missing_glyphs_allowed():
        yield Figure(size_wh, layout="constrained")


def figure_bytes(figure: Figure, file_type: Literal["svg", "png", "pdf"]) -> bytes:
    """Return the figure as a file. Give PNG and PDF the class names of ``fonts.drawable``."""
    stream = io.BytesIO()
    undated = {"svg": {"Date": None}, "pdf": {"CreationDate": None}, "png": {}}[file_type]
    figure.savefig(stream, format=file_type, dpi=200, metadata=undated)
    return stream.getvalue()
