"""The one evaluator behind training, ``test`` and ``score``."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from mmdefect.data.dataset import Sample
from mmdefect.evaluation.curves import best_threshold, precision_curves
from mmdefect.evaluation.matching import Matching, match
from mmdefect.evaluation.parts import Parts, Rate
from mmdefect.evaluation.tables import Found, Truth
from mmdefect.geometry.detections import Detections


@dataclass(frozen=True)
class ClassScores:
    """One class's figures. All but AP are taken at the confidence threshold and IoU 0.5."""

    defects: int
    detections: int
    found: int
    ap50: float | None  # None, like recall and F1, when the class has no labelled defect
    ap50_95: float | None
    precision: float | None  # None when the class has no detection
    recall: float | None
    f1: float | None


@dataclass(frozen=True)
class Scores:
    """Unrounded fractions. The first five are means over the classes that have defects, where known."""

    map50: float | None
    map50_95: float | None
    precision: float | None
    recall: float | None
    f1: float | None
    threshold: float
    per_class: dict[str, ClassScores]
    escape_rate: float | None
    false_reject_rate: float | None
    escapes: Rate
    false_rejects: Rate
    images: int


def evaluate(
    samples: Sequence[Sample],
    detections: Sequence[Detections],
    classes: Sequence[str],
    threshold: float | None = None,
) -> Scores:
    """Score the detections of each labelled sample. mAP equals pycocotools'.

    Without a ``threshold``, the one with the best class-mean F1 on these samples is chosen.
    """
    if len(samples) != len(detections):
        raise ValueError(f"{len(samples)} images, but detections for {len(detections)}")
    matching = match(Truth.of(samples), Found.of(detections), len(classes))
    return summarise(matching, Parts.of(matching, [sample.group for sample in samples]), classes, threshold)


def summarise(matching: Matching, parts: Parts, classes: Sequence[str], threshold: float | None) -> Scores:
    """Return the scores of a matching, as ``evaluate`` does."""
    if threshold is None:
        threshold = best_threshold(matching)
    counted, labels = matching.counted(threshold), matching.found.labels
    rows = [
        _class_scores(*row)
        for row in zip(
            matching.defects_per_class().tolist(),
            np.bincount(labels[counted], minlength=len(classes)).tolist(),
            np.bincount(labels[counted & matching.hits[0]], minlength=len(classes)).tolist(),
            precision_curves(matching).mean(axis=2),
            strict=True,
        )
    ]
    escapes, false_rejects = parts.escapes(threshold), parts.false_rejects(threshold)
    return Scores(
        map50=_mean_of_known(row.ap50 for row in rows),
        map50_95=_mean_of_known(row.ap50_95 for row in rows),
        precision=_mean_of_known(row.precision for row in rows if row.defects or not escapes.total),
        recall=_mean_of_known(row.recall for row in rows),
        f1=_mean_of_known(row.f1 for row in rows),
        threshold=threshold,
        per_class=dict(zip(classes, rows, strict=True)),
        escape_rate=escapes.value,
        false_reject_rate=false_rejects.value,
        escapes=escapes,
        false_rejects=false_rejects,
        images=matching.truth.image_count,
    )


def _class_scores(defects: int, detections: int, found: int, aps: np.ndarray) -> ClassScores:
    precision = found / detections if detections else None
    if not defects:
        return ClassScores(0, detections, 0, None, None, precision, None, None)
    recall, f1 = found / defects, 2 * found / (defects + detections)
    return ClassScores(defects, detections, found, float(aps[0]), float(aps.mean()), precision, recall, f1)


def _mean_of_known(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return sum(known) / len(known) if known else None
