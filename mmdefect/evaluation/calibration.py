"""Choosing thresholds on validation images so that few defective parts pass, with a stated confidence."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import ROUND_FLOOR, Context

import numpy as np

from mmdefect.data.dataset import Sample
from mmdefect.evaluation.curves import best_threshold
from mmdefect.evaluation.matching import match
from mmdefect.evaluation.parts import CONFIDENCE, Parts, effective_size, upper_bound
from mmdefect.evaluation.tables import Found, Truth
from mmdefect.geometry.detections import Detections
from mmdefect.line.rules import LOWEST_THRESHOLD, Rules

_FEWEST_DEFECTS = 10  # that a class needs for a threshold of its own


@dataclass(frozen=True)
class Promise:
    """What the validation images show about the escape rate on further parts like them."""

    asked: float
    promised: float | None  # at most this rate. None: there was no defective image
    confidence: float
    kept: bool  # the promised rate is within the one asked for
    defective_images: int
    independent_parts: float  # what those images are worth, given their groups
    undetected: int  # defective images that pass at any threshold
    parts_needed: int  # to promise the rate asked for, if none of them passes


def escape_threshold(scores: np.ndarray, groups: np.ndarray, max_escape: float) -> tuple[float, Promise]:
    """Return the highest threshold that supports the promise, or else the one that supports the best promise.

    Args:
        scores: The best detection's score in each defective image, or -inf.
        groups: The part that each shows.

    The threshold is an order statistic: with k of the images below it, the rate on new parts exceeds the
    one-sided Clopper-Pearson bound for k events at most one time in twenty.
    """
    needed = math.ceil(math.log(1 - CONFIDENCE) / math.log(1 - max_escape))
    if not len(scores):
        return 1, Promise(max_escape, None, CONFIDENCE, False, 0, 0, 0, needed)
    ranked, size = np.sort(scores), effective_size(groups)
    bounds = upper_bound(np.arange(len(scores) + 1) / len(scores), size, 1 - CONFIDENCE)
    undetected = int((ranked < LOWEST_THRESHOLD).sum())
    allowed = int(np.searchsorted(bounds, max_escape, side="right")) - 1
    threshold = max(LOWEST_THRESHOLD, float(ranked[max(allowed, 0)]))
    promised = float(bounds[max(allowed, undetected)])
    kept = allowed >= undetected
    return threshold, Promise(max_escape, promised, CONFIDENCE, kept, len(scores), size, undetected, needed)


def calibrate(
    samples: Sequence[Sample], detections: Sequence[Detections], classes: int, usual: float, max_escape: float
) -> tuple[Rules, Promise]:
    """Return the rules for these validation images.

    A class fails parts from its best F1's threshold, or from ``usual`` if it is rare. Review starts at half of
    that, or lower if the promise needs it. A lower threshold passes fewer parts, so the promise holds whatever
    the classes' thresholds are.
    """
    fail, scores, groups = np.full(classes, usual), np.empty(0), np.empty(0, np.int64)
    if samples:
        matching = match(Truth.of(samples), Found.of(detections), classes)
        for label in np.flatnonzero(matching.defects_per_class() >= _FEWEST_DEFECTS).tolist():
            fail[label] = best_threshold(matching, label)
        parts = Parts.of(matching, [sample.group for sample in samples])
        scores, groups = parts.top_scores[parts.defective], parts.groups[parts.defective]
    threshold, promise = escape_threshold(scores, groups, max_escape)
    return Rules(_readable(np.minimum(fail / 2, threshold)), _readable(fail), np.zeros(classes)), promise


def _readable(thresholds: np.ndarray) -> np.ndarray:
    """Round down to three digits."""
    digits = Context(prec=3, rounding=ROUND_FLOOR)
    return np.array([max(LOWEST_THRESHOLD, float(digits.create_decimal(str(each)))) for each in thresholds])
