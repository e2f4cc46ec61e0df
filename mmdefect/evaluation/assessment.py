"""What a report is made from: labelled images, a model's detections on them, and the verdict on those."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from mmdefect.errors import InputError
from mmdefect.evaluation.diagnosis import Diagnosis, diagnose
from mmdefect.evaluation.matching import Matching, match
from mmdefect.evaluation.parts import Parts
from mmdefect.evaluation.scores import Scores, summarise
from mmdefect.evaluation.tables import Found, Truth

BY_THE_USER = "set by the user"
REPEATS = {"copy": "the same file as", "group": "in one group with", "look-alike": "a look-alike of"}


@dataclass(frozen=True)
class Repeat:
    """How a scored image overlaps with training."""

    kind: str  # a key of REPEATS
    of: str  # such as "training image coil_7.png"

    def __str__(self) -> str:
        return f"{REPEATS[self.kind]} {self.of}"


@dataclass(frozen=True, eq=False)
class ImageSet:
    """The labelled images on which models are scored."""

    name: str
    split: str  # "test", "val", or "all" for a set that is not one side of a split
    classes: Sequence[str]
    files: Sequence[str]
    groups: Sequence[str | None]
    truth: Truth
    read: Callable[[int], np.ndarray | None]  # uint8 (H, W, 1 or 3), or None if the image is not at hand


@dataclass(frozen=True, eq=False)
class Model:
    """A detector's answers on an ``ImageSet``, and what the report says about it."""

    name: str
    found: Found
    threshold: float
    threshold_origin: str  # completes "The threshold was ..."
    facts: Mapping[str, str] = field(default_factory=dict)
    history: Sequence[Mapping[str, float]] = ()  # each epoch's number, losses and validation mAP
    overlap: Mapping[int, Repeat] | None = None  # for each image that training saw, how. None: unknown
    heat: Callable[[int], np.ndarray] | None = None  # (H, W), 0 to 1, for an image's best detection


@dataclass(frozen=True, eq=False)
class Assessment:
    """One matching and one threshold, from which every number of a report follows."""

    model: Model
    matching: Matching
    parts: Parts
    scores: Scores
    diagnosis: Diagnosis


def assess(images: ImageSet, model: Model) -> Assessment:
    """Score a model's detections and explain its errors."""
    matching = match(images.truth, model.found, len(images.classes))
    parts = Parts.of(matching, images.groups)
    scores = summarise(matching, parts, images.classes, model.threshold)
    return Assessment(model, matching, parts, scores, diagnose(matching, model.threshold))


def check_threshold(threshold: float) -> float:
    """Return a threshold that the user gave, if it is one."""
    if not 0 <= threshold <= 1:
        raise InputError(f"The threshold is {threshold}. Give a confidence from 0 to 1, such as 0.25.")
    return float(threshold)


def told_apart(names: Sequence[str], folders: Sequence[Path]) -> list[str]:
    """Return the names of one or two models, or if they are equal the first of their folders that differ."""
    if len(set(names)) == len(names):
        return list(names)
    for first, second in zip(*(reversed(folder.parts) for folder in folders), strict=False):
        if first != second:
            return [first, second]
    return [f"{name} ({number})" for number, name in enumerate(names, 1)]
