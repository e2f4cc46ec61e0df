"""What ``test`` and ``score`` return, print with ``--json`` and save as ``scores.json``."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from mmdefect.evaluation.assessment import REPEATS, Assessment, ImageSet, Repeat
from mmdefect.evaluation.comparison import Difference, map50_difference, weighted_map50
from mmdefect.evaluation.diagnosis import count_outcomes
from mmdefect.evaluation.parts import Rate
from mmdefect.evaluation.scores import Scores
from mmdefect.evaluation.shapes import recall_by_size, recall_by_thinness
from mmdefect.pages.wording import counted, percent

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Comparison:
    """A second model on the same images, at its own threshold."""

    model: str
    scores: Scores
    map50_difference: Difference


@dataclass(frozen=True)
class Result(Scores):
    """The scores, what they were measured on, and where the errors lie."""

    model: str
    dataset: str
    split: str
    threshold_origin: str
    warnings: list[str]  # reasons to trust the scores less
    overlap: dict[str, Repeat] | None  # the scored images that training saw, and how. None: unknown
    caught_by_chance: int  # defective parts that fail although no box is near a defect
    defect_outcomes: dict[str, int]
    detection_outcomes: dict[str, int]
    confusion: list[list[int]]  # rows are labelled classes, columns predicted ones; background is last
    recall_by_size: dict[str, Rate]
    recall_by_thinness: dict[str, Rate]
    comparison: Comparison | None
    report: str | None = None  # the page, if one was written
    version: int = FORMAT_VERSION


def gather(images: ImageSet, assessment: Assessment, rival: Assessment | None, warnings: list[str]) -> Result:
    """Return the result of one model, compared with ``rival`` if there is one."""
    model, diagnosis, parts = assessment.model, assessment.diagnosis, assessment.parts
    warnings = [*warnings, *_overlap_warnings(images, assessment, "")]
    comparison = None
    if rival is not None:
        difference = map50_difference(assessment.matching, rival.matching, parts.groups)
        comparison = Comparison(rival.model.name, rival.scores, difference)
        warnings += _overlap_warnings(images, rival, f"{rival.model.name}: ")
    seen = images.truth.images[~images.truth.ignored & (diagnosis.glimpses >= model.threshold)]
    failed = np.flatnonzero(parts.defective & (parts.top_scores >= model.threshold))
    repeats = sorted((model.overlap or {}).items(), key=lambda item: list(REPEATS).index(item[1].kind))
    return Result(
        **vars(assessment.scores),
        model=model.name,
        dataset=images.name,
        split=images.split,
        threshold_origin=model.threshold_origin,
        warnings=warnings,
        overlap=None if model.overlap is None else {images.files[i]: how for i, how in repeats},
        caught_by_chance=len(np.setdiff1d(failed, seen)),
        defect_outcomes=count_outcomes(diagnosis.defects, of_defects=True),
        detection_outcomes=count_outcomes(diagnosis.detections, of_defects=False),
        confusion=diagnosis.confusion().tolist(),
        recall_by_size=recall_by_size(diagnosis, parts.groups),
        recall_by_thinness=recall_by_thinness(diagnosis, parts.groups),
        comparison=comparison,
    )


def _overlap_warnings(images: ImageSet, assessment: Assessment, prefix: str) -> list[str]:
    overlap, total = assessment.model.overlap, len(images.files)
    if not overlap:
        return []
    if len(overlap) == total:
        return [
            f"{prefix}Every scored image overlaps with training, so the scores say nothing about new parts."
        ]
    counts = Counter(repeat.kind for repeat in overlap.values())
    nouns = zip(REPEATS, ("identical file", "group member", "look-alike"), strict=True)
    kinds = ", ".join(counted(counts[kind], noun) for kind, noun in nouns if counts[kind])
    unseen = np.ones(total, np.int64)
    unseen[list(overlap)] = 0
    return [
        f"{prefix}{len(overlap):,} of the {counted(total, 'scored image')} "
        f"{'overlaps' if len(overlap) == 1 else 'overlap'} with training ({kinds}), which can flatter the scores. "
        f"On the other {total - len(overlap):,}, mAP50 is {percent(weighted_map50(assessment.matching, unseen))}."
    ]
