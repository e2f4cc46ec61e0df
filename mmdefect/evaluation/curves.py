"""Curves over confidence, read off a matching: precision against recall, its area, and F1."""

import numpy as np

from mmdefect.evaluation.matching import IOU_THRESHOLDS, Matching

RECALLS = np.linspace(0, 1, 101)
MAX_DETECTIONS = 100  # of one class in one image: COCO's AP looks no further
FALLBACK_THRESHOLD = 0.25


def precision_curves(
    matching: Matching, *, levels: int = len(IOU_THRESHOLDS), weights: np.ndarray | None = None
) -> np.ndarray:
    """Return COCO's interpolated precision (classes, levels, 101) at ``RECALLS``; NaN for an absent class.

    The mean over the last axis is AP. ``levels=1`` stops at IoU 0.5. ``weights`` (images,) counts each image
    that many times, which gives a bootstrap resample's curves without matching again.
    """
    found = matching.found
    defects = matching.defects_per_class(weights)
    curves = np.full((matching.class_count, levels, len(RECALLS)), np.nan)
    labels = np.where(matching.ranks < MAX_DETECTIONS, found.labels, -1)
    for label in np.flatnonzero(defects):
        rows = np.flatnonzero(labels == label)
        counts = np.ones(len(rows), np.int64) if weights is None else weights[found.images[rows]]
        for level in range(levels):
            hits = np.flatnonzero(matching.hits[level, rows])  # precision peaks only at these
            right = counts[hits].cumsum()
            claimed = (counts * ~matching.ignored[level, rows]).cumsum()[hits]
            precision = np.append(right / claimed.clip(min=1), 0)
            envelope = np.maximum.accumulate(precision[::-1])[::-1]
            curves[label, level] = envelope[np.searchsorted(right / defects[label], RECALLS)]
    return curves


def f1_curves(matching: Matching, thresholds: np.ndarray) -> np.ndarray:
    """Return F1 at IoU 0.5 (classes, thresholds); NaN for an absent class."""
    defects = matching.defects_per_class()
    curves = np.full((matching.class_count, len(thresholds)), np.nan)
    for label in np.flatnonzero(defects):
        rows = np.flatnonzero((matching.found.labels == label) & ~matching.ignored[0])
        claimed = np.searchsorted(-matching.found.scores[rows], -thresholds, side="right")
        right = np.append(0, matching.hits[0, rows].cumsum())[claimed]
        curves[label] = 2 * right / (claimed + defects[label])
    return curves


def best_threshold(matching: Matching, label: int | None = None) -> float:
    """Return the confidence threshold with the best F1 at IoU 0.5, of one class or as a mean over all.

    It lies midway between the last score that it accepts and the next lower one, so that a slightly lower
    score on new images is still accepted. Where nothing was found correctly, no threshold is better than
    another, and the answer is ``FALLBACK_THRESHOLD``.
    """
    rows = slice(None) if label is None else matching.found.labels == label
    scores = matching.found.scores[rows]
    candidates = np.unique(scores[matching.hits[0, rows]])  # F1 rises only at a hit
    if not len(candidates):
        return FALLBACK_THRESHOLD
    curves = f1_curves(matching, candidates)
    last = candidates[(np.nanmean(curves, axis=0) if label is None else curves[label]).argmax()]
    lower = scores[scores < last].max(initial=min(0, last))
    middle = (last + lower) / 2
    return float(middle if middle > lower else last)  # neighbouring floats have nothing between them
