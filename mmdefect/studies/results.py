"""What ``study`` returns, prints with ``--json`` and saves as ``results.json``. Scores are fractions."""

import statistics
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from mmdefect.studies.run_files import FORMAT_VERSION
from mmdefect.studies.statistics import Interval, PaperTest

SCORES = {"precision": "Precision", "recall": "Recall", "map50": "mAP50", "map50_95": "mAP50-95"}
RATES = {"escape_rate": "Escapes", "false_reject_rate": "False rejects"}
COSTS = {"parameters": "Parameters (M)", "gflops": "GFLOPs", "latency_ms": "Latency (ms)"}
CURVES = ("map50", "map50_95")


def class_key(name: str) -> str:
    """Return the key of a class's AP50 among a run's scores."""
    return f"ap50 {name}"


@dataclass(frozen=True)
class Spread:
    """The mean over seeds, and the sample standard deviation if there are several."""

    mean: float | None
    sd: float | None

    @classmethod
    def of(cls, values: Iterable[float | None]) -> "Spread":
        """Summarise the seeds' values. One unknown value leaves both unknown, as omitting it would flatter."""
        every = list(values)
        known = [value for value in every if value is not None]
        if not known or len(known) < len(every):
            return cls(None, None)
        return cls(statistics.fmean(known), statistics.stdev(known) if len(known) > 1 else None)


@dataclass(frozen=True)
class RunScores:
    """One finished run."""

    seed: int
    folder: Path
    scores: dict[str, float | None]  # by the keys of SCORES and RATES, and by `class_key`
    curves: dict[str, dict[int, float]]  # for each of CURVES, from epoch to value
    published: dict[str, float]  # the paper's figures for this very seed


@dataclass(frozen=True)
class Row:
    """One model on one dataset."""

    name: str
    config: str
    setup: str  # image size, schedule, batch and optimizer
    planned_seeds: list[int]
    runs: list[RunScores]
    scores: dict[str, Spread]
    costs: dict[str, float | None]  # by the keys of COSTS; parameters are counted after folding
    published: dict[str, float]  # by the same keys and in the same units as scores and costs


@dataclass(frozen=True)
class Comparison:
    """One model against the reference, on mAP50."""

    model: str
    interval: Interval
    by_epoch: PaperTest
    by_seed: PaperTest
    published_p: float | None
    published_d: float | None


@dataclass(frozen=True)
class DatasetResult:
    """All models on one dataset."""

    name: str
    caveats: list[str]  # stated in every table and figure
    description: str  # of the split
    curve_images: str  # "validation" or "test"
    classes: dict[str, int]  # with the number of scored groups that show each
    rows: list[Row]
    reference: str
    comparisons: list[Comparison]
    published_source: str | None
    latency_device: str | None


@dataclass(frozen=True)
class Failure:
    """A run that did not reach its end."""

    run: str
    reason: str
    log: Path


@dataclass(frozen=True)
class StudyResult:
    """A study, as far as its runs have finished."""

    title: str
    notes: list[str]
    report: Path
    datasets: list[DatasetResult]  # those with a finished run
    runs: int
    reused: int  # runs that had finished before this call
    failures: list[Failure]
    unfinished: list[str]  # with the failures
    version: int = FORMAT_VERSION
