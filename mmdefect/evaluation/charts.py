"""The report's charts. Each function draws one on an empty figure."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator, PercentFormatter

from mmdefect.evaluation.assessment import Assessment
from mmdefect.evaluation.curves import RECALLS, f1_curves, precision_curves
from mmdefect.evaluation.parts import Rate
from mmdefect.pages.colours import INK, MUTED, PALETTE, class_colour
from mmdefect.pages.fonts import lettering
from mmdefect.pages.wording import percent, shortened

MAX_CLASSES = len(PALETTE)
THRESHOLDS = np.linspace(0, 1, 201)[1:]
BLUE, _, _, RED = PALETTE[:4]


def commonest_classes(assessment: Assessment) -> np.ndarray:
    """Return, in their own order, as many classes as a chart has room for: those with the most defects."""
    rows = assessment.scores.per_class.values()
    defects, detections = np.array([(row.defects, row.detections) for row in rows]).T
    chosen = np.sort(np.lexsort((-detections, -defects))[:MAX_CLASSES])
    return chosen[(defects + detections)[chosen] > 0]


def precision_recall(figure: Figure, assessment: Assessment, names: Sequence[str]) -> None:
    """Each class's curve at IoU 0.5 with its AP, and a dot where the threshold puts the class."""
    axes = _fractions(figure, "Recall", "Precision")
    curves = precision_curves(assessment.matching, levels=1)[:, 0]
    rows = list(assessment.scores.per_class.values())
    legend = []
    for label in commonest_classes(assessment):
        row, colour = rows[label], class_colour(label)
        if row.defects:
            line = _class_line(axes, RECALLS, curves[label], label)
            legend.append((line, _entry(names[label], row.ap50)))
        if row.recall is not None and row.precision is not None:
            axes.plot(row.recall, row.precision, "o", color=colour, mec="white", zorder=3, clip_on=False)
    mean = axes.plot(RECALLS, np.nanmean(curves, axis=0), color=INK, linewidth=2.4)[0]
    _legend(figure, [*legend, (mean, f"Mean  {percent(assessment.scores.map50)}")])


def f1_by_confidence(figure: Figure, assessment: Assessment, names: Sequence[str]) -> None:
    """Each class's F1 against the confidence threshold."""
    axes = _over_thresholds(figure, "F1", assessment.scores.threshold)
    thresholds = np.union1d(THRESHOLDS, assessment.scores.threshold)
    curves = f1_curves(assessment.matching, thresholds)
    rows = list(assessment.scores.per_class.values())
    legend = [
        (
            _class_line(axes, thresholds, curves[label], label),
            _entry(names[label], rows[label].f1),
        )
        for label in commonest_classes(assessment)
        if rows[label].defects
    ]
    mean = axes.plot(thresholds, np.nanmean(curves, axis=0), color=INK, linewidth=2.4)[0]
    _legend(figure, [*legend, (mean, f"Mean  {percent(assessment.scores.f1)}")])


def confusion(figure: Figure, assessment: Assessment, names: Sequence[str], *, normalised: bool) -> None:
    """Labelled against predicted class, as counts or as shares of each row."""
    counts, shown = assessment.diagnosis.confusion(), commonest_classes(assessment)
    ticks = [shortened(names[label], 18) for label in shown]
    members = np.eye(len(counts), dtype=np.int64)[[*shown, -1]]
    others = 1 - members.sum(axis=0)
    if (others @ counts).any() or (counts @ others).any():
        members = np.insert(members, -1, others, axis=0)
        ticks.append("(other classes)")
    ticks.append("(background)")
    counts = members @ counts @ members.T
    shares = counts / counts.sum(axis=1, keepdims=True).clip(min=1)
    shades = shares if normalised else counts / max(1, counts.max())

    axes = figure.subplots()
    places = np.arange(len(ticks))
    axes.pcolormesh(places, places, shades, cmap="Blues", vmin=-0.02, vmax=1.1, edgecolors="white", lw=1.2)
    for row, column in zip(*counts.nonzero(), strict=True):
        share = shares[row, column]
        text = f"{counts[row, column]:,}" if not normalised else "<1%" if share < 0.005 else f"{share:.0%}"
        ink = "white" if shades[row, column] > 0.6 else INK
        axes.text(column, row, text, color=ink, ha="center", va="center", size=9 if len(ticks) < 9 else 6.5)
    axes.set_xticks(places, ticks, rotation=35, ha="right", rotation_mode="anchor")
    axes.set_yticks(places, ticks)
    axes.set(xlabel="Predicted", ylabel="Labelled")
    axes.invert_yaxis()
    axes.grid(False)
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)


def rates_by_confidence(figure: Figure, assessment: Assessment) -> None:
    """The rates that can be measured, with their intervals, against the confidence threshold."""
    threshold, parts = assessment.scores.threshold, assessment.parts
    axes = _over_thresholds(figure, "Share of parts", threshold)
    thresholds = np.union1d(THRESHOLDS, threshold)
    for name, rate, colour in (("Escapes", parts.escapes, RED), ("False rejects", parts.false_rejects, BLUE)):
        if rate(threshold).total:
            values, low, high = _bounds([rate(each) for each in thresholds])
            axes.plot(thresholds, values, color=colour, label=name)
            axes.fill_between(thresholds, low, high, color=colour, alpha=0.15, linewidth=0)
    axes.legend(loc="best")


def trade_off(figure: Figure, assessment: Assessment) -> None:
    """Escapes against false rejects over all thresholds, and the intervals at the chosen one."""
    axes = _fractions(figure, "False-reject rate", "Escape rate")
    curve = assessment.parts.trade_off()
    axes.plot(curve["false_reject_rate"], curve["escape_rate"], color=INK)
    x, left, right = _bounds([assessment.scores.false_rejects])
    y, bottom, top = _bounds([assessment.scores.escapes])
    name = f"At the threshold, {assessment.scores.threshold:.3f}"
    axes.errorbar(
        x,
        y,
        [y - bottom, top - y],
        [x - left, right - x],
        "o",
        color=RED,
        capsize=3,
        label=name,
        clip_on=False,
    )
    limit = min(1, max(0.2, 2.5 * right[0], 1.5 * top[0]))  # the corner that a line would work in
    axes.set(xlim=(0, limit), ylim=(0, limit))
    axes.locator_params(steps=[1, 2, 5, 10], nbins=7)
    axes.legend(loc="upper right")


def recall_bars(figure: Figure, rates: Mapping[str, Rate], title: str) -> None:
    """Recall with its interval for each bin that holds a defect."""
    filled = {name: rate for name, rate in rates.items() if rate.total}
    values, low, high = _bounds(list(filled.values()))
    axes = figure.subplots()
    ticks = [f"{name}\n{rate.events:,}/{rate.total:,}" for name, rate in filled.items()]
    whiskers = {"ecolor": INK, "capsize": 3, "elinewidth": 1}
    axes.bar(ticks, values, 0.6, yerr=[values - low, high - values], color=PALETTE[5], error_kw=whiskers)
    spare = max(0, 4 - len(ticks)) / 2 + 0.6
    axes.set(xlabel=title, ylabel="Recall", xlim=(-spare, len(ticks) - 1 + spare), ylim=(0, 1.02))
    axes.yaxis.set_major_formatter(PercentFormatter(1, 0))
    axes.grid(False, axis="x")


def by_epoch(
    figure: Figure, series: Mapping[str, Mapping[float, float]], title: str, *, fractions: bool
) -> None:
    """Named series, each from epoch to value."""
    axes = figure.subplots()
    lines = [
        axes.plot(list(points), list(points.values()), marker="o" if len(points) < 15 else "", markersize=3)[
            0
        ]
        for points in series.values()
    ]
    axes.legend(lines, [shortened(name, 40) for name in series])
    axes.set(xlabel="Epoch", ylabel=title, ylim=(0, 1 if fractions else None))
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    if fractions:
        axes.yaxis.set_major_formatter(PercentFormatter(1, 0))


def compared_curves(figure: Figure, assessments: Sequence[Assessment]) -> None:
    """Each model's class-mean precision against recall."""
    axes = _fractions(figure, "Recall", "Mean precision")
    lines = [
        axes.plot(RECALLS, np.nanmean(precision_curves(each.matching, levels=1)[:, 0], axis=0), linewidth=2)[
            0
        ]
        for each in assessments
    ]
    axes.legend(lines, [_entry(each.model.name, each.scores.map50, 36) for each in assessments])


def _fractions(figure: Figure, across: str, up: str) -> Axes:
    axes = figure.subplots()
    axes.set(xlabel=across, ylabel=up, xlim=(0, 1), ylim=(0, 1.02))
    axes.xaxis.set_major_formatter(PercentFormatter(1, 0))
    axes.yaxis.set_major_formatter(PercentFormatter(1, 0))
    return axes


def _over_thresholds(figure: Figure, up: str, threshold: float) -> Axes:
    axes = _fractions(figure, "Confidence threshold", up)
    axes.xaxis.set_major_formatter("{x:.1f}")
    axes.axvline(threshold, color=MUTED, linestyle="--", linewidth=1)
    axes.text(threshold, 1.03, f"{threshold:.3f}", color=MUTED, ha="center", va="bottom", size=8)
    return axes


def _class_line(axes: Axes, across: np.ndarray, up: np.ndarray, label: int) -> Line2D:
    dashes = ("-", "--", ":", "-.")[label // len(PALETTE) % 4]  # the colours repeat
    return axes.plot(across, up, color=class_colour(label), linestyle=dashes)[0]


def _entry(name: str, figure: float | None, length: int = 18) -> str:
    mark = "\N{LEFT-TO-RIGHT MARK}"  # keeps the figure after the name, in any script
    return f"{mark}{shortened(name, length)}{mark}  {percent(figure)}"


def _legend(figure: Figure, entries: Sequence[tuple[Line2D, str]]) -> None:
    lines, texts = zip(*entries, strict=True)
    widest = max(lettering(text, 8).shape[1] for text in texts) + 20  # points, with the line's sample
    columns = max(1, min(3, int(figure.get_figwidth() * 72 / widest)))
    figure.legend(
        lines, texts, loc="outside lower center", ncols=columns, handlelength=1.2, columnspacing=1.2
    )


def _bounds(rates: Sequence[Rate]) -> np.ndarray:
    return np.array([(rate.value, rate.low, rate.high) for rate in rates], float).T
