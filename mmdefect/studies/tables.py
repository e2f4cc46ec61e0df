"""A dataset's tables: what each holds and how it is worded."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from mmdefect.evaluation.comparison import MIN_GROUPS
from mmdefect.pages.wording import counted
from mmdefect.studies.formats import Table
from mmdefect.studies.results import COSTS, RATES, SCORES, Comparison, DatasetResult, Row, Spread, class_key
from mmdefect.studies.statistics import ALPHA, MIN_SEEDS, effect_size

_UNKNOWN = "n/a"
_FEW_GROUPS = 5  # showing a class
_UNITS = {"parameters": (1e-6, 2), "gflops": (1, 2), "latency_ms": (1, 1)}  # scale and decimals
_PERCENT = "Scores are in percent: the mean over seeds ± their standard deviation."


def tables_of(result: DatasetResult) -> dict[str, Table]:
    """Return the tables that have something to show, by the names of their files."""
    tables = {"scores": _scores(result)}
    if result.comparisons:
        tables["differences"] = _differences(result)
    tables["classes"] = _classes(result)
    if any(row.scores["false_reject_rate"].mean is not None for row in result.rows):
        note = "Escapes are defective parts with no detection; false rejects are good parts with one."
        tables["parts"] = _by_model(result, "Parts judged wrongly", RATES, [_PERCENT, note])
    tables["runs"] = _runs(result)
    if result.comparisons:
        tables["wilcoxon"] = _wilcoxon(result)
    return tables


def _table(
    result: DatasetResult, title: str, rows: list[tuple[dict[str, str], dict[str, Any]]], notes: list[str]
) -> Table:
    """Make a table of rows, each given as its cells by heading and as its record."""
    cells = [list(shown.values()) for shown, _ in rows]
    records = [{"dataset": result.name, **record} for _, record in rows]
    return Table(f"{title}: {result.name}", result.caveats, list(rows[0][0]), cells, notes, records)


def _cell(key: str, spread: Spread, published: float | None) -> str:
    scale, decimals = _UNITS.get(key, (100, 1))
    text = _UNKNOWN if spread.mean is None else f"{spread.mean * scale:.{decimals}f}"
    text += "" if spread.sd is None else f" ± {spread.sd * scale:.{decimals}f}"
    if published is None:
        return text
    return f"{text} ({published * scale:g})" if key in _UNITS else f"{text} ({published * scale:.1f})"


def _source(result: DatasetResult, rows: list[tuple[dict[str, str], dict[str, Any]]]) -> list[str]:
    quoted = any(
        key.startswith("paper ") and value is not None for _, row in rows for key, value in row.items()
    )
    return [f"In brackets: {result.published_source}"] if quoted else []


def _by_model(result: DatasetResult, title: str, columns: Mapping[str, str], notes: list[str]) -> Table:
    rows = []
    for row in result.rows:
        done, planned = len(row.runs), len(row.planned_seeds)
        shown = {"Model": row.name, "Seeds": f"{done}" if done == planned else f"{done} of {planned}"}
        record: dict[str, Any] = {"model": row.name, "config": row.config, "seeds": done}
        for key, heading in columns.items():
            spread = Spread(row.costs[key], None) if key in COSTS else row.scores[key]
            shown[f"{heading} " if heading in shown else heading] = _cell(key, spread, row.published.get(key))
            record |= {key: spread.mean} | ({} if key in COSTS else {f"{key} sd": spread.sd})
            record |= {f"paper {key}": row.published.get(key)} if result.published_source else {}
        rows.append((shown, record))
    return _table(result, title, rows, [*notes, *_source(result, rows)])


def _scores(result: DatasetResult) -> Table:
    timing = (
        f"Latency is the network's alone, for one image on {result.latency_device}, with no run of the study active."
        if result.latency_device
        else "Latency is left out, as it cannot be measured while the study is training."
    )
    costs = f"Parameters and GFLOPs are those of the folded model, at the size it was trained at. {timing}"
    notes = [f"{_PERCENT} {_setups(result.rows)} {costs}", result.description]
    return _by_model(result, "Scores", COSTS | SCORES, notes)


def _setups(rows: list[Row]) -> str:
    names = defaultdict(list)
    for row in rows:
        names[row.setup].append(row.name)
    usual = max(names, key=lambda setup: len(names[setup]))
    others = "".join(f"; {', '.join(names[setup])} at {setup}" for setup in names if setup != usual)
    return f"Trained at {usual}{others}."


def _classes(result: DatasetResult) -> Table:
    rare = [f"{name} ({count})" for name, count in result.classes.items() if count < _FEW_GROUPS]
    note = f" Fewer than {_FEW_GROUPS} scored groups show {', '.join(rare)}, so those figures say little."
    columns = {class_key(name): name for name in result.classes}
    return _by_model(result, "AP50 by class", columns, [_PERCENT + (note if rare else "")])


def _runs(result: DatasetResult) -> Table:
    rows = []
    for row in result.rows:
        for run in row.runs:
            shown = {"Model": row.name, "Seed": str(run.seed)}
            for key, heading in SCORES.items():
                shown[heading] = _cell(key, Spread(run.scores[key], None), run.published.get(key))
            quoted = {f"paper {key}": value for key, value in run.published.items()}
            record = {"model": row.name, "seed": run.seed, **run.scores, **quoted, "run": run.folder.name}
            rows.append((shown, record))
    return _table(result, "Every run", rows, ["Scores are in percent.", *_source(result, rows)])


def verdict(comparison: Comparison, result: DatasetResult) -> str:
    """Return the verdict, weakened if chance could give it to one of so many comparisons."""
    interval, count = comparison.interval, sum(each.interval.p is not None for each in result.comparisons)
    if interval.p is not None and ALPHA / count <= interval.p < ALPHA:
        return f"{interval.verdict}, but could be chance among {count} comparisons"
    return interval.verdict


def _differences(result: DatasetResult) -> Table:
    rows = []
    for each in result.comparisons:
        interval, span = each.interval, _UNKNOWN
        if interval.low is not None and interval.high is not None:
            span = f"{100 * interval.low:+.1f} to {100 * interval.high:+.1f}"
        elif interval.test_noise is not None:
            span = f"wider than ±{100 * interval.test_noise:.1f}"
        shown = {
            "Model": each.model,
            "Shared seeds": str(interval.seeds),
            "Difference": _UNKNOWN if interval.difference is None else f"{100 * interval.difference:+.1f}",
            f"{1 - ALPHA:.0%} interval": span,
            "Verdict": verdict(each, result),
        }
        record = {"model": each.model, "reference": result.reference, **asdict(interval)}
        rows.append((shown, record | {"verdict": shown["Verdict"]}))
    note = (
        f"Each model's mAP50 minus that of {result.reference}, in points, over the seeds that both have. The "
        "interval allows for both the seeds and the choice of test groups. A verdict needs at least "
        f"{MIN_SEEDS} shared seeds, and {MIN_GROUPS} test groups with defects. Within noise means that this study "
        "cannot tell the two apart, not that they are equal."
    )
    if any(0 < count < 2 for count in result.classes.values()):
        note += " A class that only one test group shows has more noise than the interval can see."
    return _table(result, f"mAP50 against {result.reference}", rows, [note])


def _wilcoxon(result: DatasetResult) -> Table:
    threshold, rows = ALPHA / len(result.comparisons), []
    for each in result.comparisons:
        test = each.by_epoch
        passes = None if test.p is None else test.p < threshold
        effect = _UNKNOWN if test.d is None else f"{test.d:+.2f}, {effect_size(test.d)}"
        shown = {
            "Model": each.model,
            "Epochs": str(test.pairs),
            "p by epoch": _p(test.p) + ("" if each.published_p is None else f" ({_p(each.published_p)})"),
            f"Below {threshold:.3g}": _UNKNOWN if passes is None else "yes" if passes else "no",
            "Cohen's d": effect + ("" if each.published_d is None else f" ({each.published_d:+.2f})"),
            "Seeds": str(each.by_seed.pairs),
            "p by seed": _p(each.by_seed.p),
        }
        record = {"model": each.model, "reference": result.reference, "threshold": threshold}
        record |= {f"{key} by epoch": value for key, value in asdict(test).items()}
        record |= {f"{key} by seed": value for key, value in asdict(each.by_seed).items()}
        rows.append((shown, record | {"paper p": each.published_p, "paper d": each.published_d}))
    note = (
        f"The test of YOLO-RDM's paper, pairing each epoch's mAP50 on the {result.curve_images} images (the mean "
        f"over shared seeds), with Bonferroni's threshold for {counted(len(rows), 'comparison')}. A negative d "
        f"favours {result.reference}. Epochs are not independent, so p by epoch overstates the evidence, and it "
        "rewards learning fast rather than ending well. Pairing by seed is valid, but cannot reach 0.05 with fewer "
        "than six seeds."
    )
    return _table(result, f"Wilcoxon tests against {result.reference}", rows, [note, *_source(result, rows)])


def _p(value: float | None) -> str:
    return _UNKNOWN if value is None else f"{value:.1e}" if value < 0.001 else f"{value:.2g}"
