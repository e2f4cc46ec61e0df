"""A dataset's figures: mAP by epoch, box plots, and the differences with their intervals."""

import textwrap
from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter

from mmdefect.pages.colours import INK, MUTED, PALETTE, class_colour
from mmdefect.pages.figures import figure_bytes, new_figure
from mmdefect.pages.wording import shortened
from mmdefect.studies.results import CURVES, SCORES, DatasetResult, Row
from mmdefect.studies.statistics import ALPHA
from mmdefect.studies.tables import verdict

_WIDTH = 6.8
_WARNING = PALETTE[3]
_DASHES = ("-", "--", ":", "-.")  # once the colours have all been used


def figures_of(result: DatasetResult) -> Iterator[tuple[str, bytes]]:
    """Yield the name and content of each figure's files, with the caveats above it."""
    rows, images = result.rows, f"{result.curve_images} images"
    tall = 1.1 + 0.3 * len(rows)
    finals = [[run.scores["map50"] or 0 for run in row.runs] for row in rows]
    plans: dict[str, tuple[str, float, Callable[[Axes], None]]] = {}
    if any(run.curves["map50"] for row in rows for run in row.runs):
        for key in CURVES:
            title = f"{SCORES[key]} on the {images}: mean and range over seeds"
            plans[f"{key}_by_epoch"] = title, max(3.6, 0.2 * len(rows)), partial(_curves, rows=rows, key=key)
        by_epoch = [list(_by_epoch(row, "map50")[1].mean(axis=0)) if row.runs else [] for row in rows]
        draw = partial(_boxes, rows=rows, values=by_epoch)
        plans["boxes_by_epoch"] = f"mAP50 on the {images}: a point for each epoch", tall, draw
    plans["boxes_by_seed"] = (
        "Final mAP50: a point for each seed",
        tall,
        partial(_boxes, rows=rows, values=finals),
    )
    if any(each.interval.difference is not None for each in result.comparisons):
        title = f"mAP50 against {shortened(result.reference, 32)}, with {1 - ALPHA:.0%} intervals"
        plans["differences"] = title, tall - 0.3, partial(_differences, result=result)

    warning = [line for caveat in result.caveats for line in textwrap.wrap(caveat, 90)]
    for name, (title, height, draw_on) in plans.items():
        names = [result.name, *(row.name for row in rows)]
        with new_figure((_WIDTH, height + 0.4 + 0.17 * len(warning)), names=names) as figure:
            axes = figure.subplots()
            draw_on(axes)
            figure.suptitle(f"{shortened(result.name, 70)}\n{title}", fontsize=10)
            if warning:
                figure.supxlabel("\n".join(warning), color=_WARNING, fontsize=8, fontweight="bold")
            for file_type in ("png", "pdf", "svg"):
                yield f"{name}.{file_type}", figure_bytes(figure, file_type)


def _by_epoch(row: Row, key: str) -> tuple[list[int], np.ndarray]:
    """Return the epochs that all of a row's runs have, and their values (runs, epochs)."""
    epochs = sorted(set.intersection(*(set(run.curves[key]) for run in row.runs)))
    return epochs, np.array([[run.curves[key][epoch] for epoch in epochs] for run in row.runs])


def _curves(axes: Axes, rows: Sequence[Row], key: str) -> None:
    lines, names = [], []
    for number, row in enumerate(rows):
        if row.runs:
            (epochs, values), colour = _by_epoch(row, key), class_colour(number)
            dashes, marker = _DASHES[number // len(PALETTE) % len(_DASHES)], "o" if len(epochs) < 15 else ""
            lines += axes.plot(
                epochs, values.mean(axis=0), color=colour, ls=dashes, marker=marker, markersize=3
            )
            axes.fill_between(epochs, values.min(axis=0), values.max(axis=0), color=colour, alpha=0.15, lw=0)
            names.append(shortened(row.name, 28))
    axes.legend(lines, names, loc="upper left", bbox_to_anchor=(1, 1))
    axes.set(xlabel="Epoch", ylabel=SCORES[key], ylim=(0, None))
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    axes.yaxis.set_major_formatter(PercentFormatter(1))


def _name_rows(axes: Axes, names: Sequence[str]) -> None:
    axes.set_yticks(range(len(names)), [shortened(name, 28) for name in names])
    axes.set_ylim(len(names) - 0.5, -0.5)
    axes.grid(False, axis="y")


def _boxes(axes: Axes, rows: Sequence[Row], values: Sequence[Sequence[float]]) -> None:
    for number, own in enumerate(values):
        colour = class_colour(number)
        if len(own) > 1:
            box = dict(facecolor=(colour, 0.25), edgecolor=colour)
            style = dict(boxprops=box, medianprops={"color": INK}, showfliers=False, patch_artist=True)
            axes.boxplot([own], positions=[number], widths=0.6, orientation="horizontal", **style)  # type: ignore[arg-type]
        axes.plot(own, [number] * len(own), "o", color=colour, markersize=4 if len(own) < 15 else 2)
    _name_rows(axes, [row.name for row in rows])
    axes.set_xlabel("mAP50")
    axes.xaxis.set_major_formatter(PercentFormatter(1))


def _differences(axes: Axes, result: DatasetResult) -> None:
    axes.axvline(0, color=MUTED, linewidth=1)
    for number, each in enumerate(result.comparisons):
        interval = each.interval
        colour = {"better": PALETTE[2], "worse": _WARNING}.get(interval.verdict, MUTED)
        if interval.low is not None and interval.high is not None:
            axes.plot([100 * interval.low, 100 * interval.high], [number] * 2, color=colour, marker="|")
        if interval.difference is not None:
            face = "white" if interval.low is None else colour
            axes.plot(
                100 * interval.difference, number, "o", color=colour, markerfacecolor=face, markersize=5
            )
        words = textwrap.fill(verdict(each, result), 28)
        place = axes.get_yaxis_transform()
        axes.text(1.02, number, words, transform=place, va="center", fontsize=8, color=colour)
    _name_rows(axes, [each.model for each in result.comparisons])
    axes.set_xlabel("Difference in points")
