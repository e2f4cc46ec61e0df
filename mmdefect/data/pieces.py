"""What training takes as one picture: a resized image, or each tile of it."""

from typing import NamedTuple

import numpy as np

from mmdefect.data.dataset import Sample
from mmdefect.data.tracing import outline, trace
from mmdefect.geometry.boxes import box_areas, clip_boxes, crop_boxes
from mmdefect.geometry.letterbox import Letterbox

_SHORTEST = 12  # pixels of a line, under which a tile counts neither as defective nor as good


class Piece(NamedTuple):
    """A part of a resized image, and the defects that it shows."""

    window: np.ndarray  # (4,) xyxy on the resized image
    boxes: np.ndarray  # (N, 4) xyxy in the window
    labels: np.ndarray  # (N,)


def pieces(sample: Sample, letterbox: Letterbox, resized: np.ndarray | None = None) -> list[Piece]:
    """Return a piece for each window through which prediction will see such an image, if its labels are sure.

    Given the ``resized`` image, a line that crosses tiles is labelled in each by the stretch that it has there.
    """
    boxes, labels = sample.boxes[~sample.ignored] * letterbox.scales, sample.labels[~sample.ignored]
    windows = clip_boxes(letterbox.windows, letterbox.resized_hw)
    lines = {}
    if resized is not None and len(windows) > 1:
        traced = ((row, trace(resized, box)) for row, box in enumerate(boxes))
        lines = {row: points for row, points in traced if points is not None}
    found = []
    for window in windows:
        (cut, seen), sure = crop_boxes(boxes, window), _meets_both_diagonals(boxes, window)
        for row in lines.keys() & np.flatnonzero(seen & (box_areas(cut) < 0.99 * box_areas(boxes))).tolist():
            shown = lines[row][((lines[row] >= window[:2]) & (lines[row] < window[2:])).all(1)] - window[:2]
            seen[row] = len(shown) > 0
            sure[row] = seen[row] and np.ptp(shown, axis=0).max() >= min(
                _SHORTEST, np.ptp(lines[row], axis=0).max() / 4
            )
            if seen[row]:
                cut[row] = outline(shown)
        if sure[seen].all():
            found.append(Piece(window, cut[seen], labels[seen]))
    return found


def _meets_both_diagonals(boxes: np.ndarray, window: np.ndarray) -> np.ndarray:
    """Tell which defects a window surely shows. A slanting scratch leaves two corners of its box empty."""
    sizes = boxes[:, 2:] - boxes[:, :2]
    (left, top), (right, bottom) = (((corner - boxes[:, :2]) / sizes).T for corner in window.reshape(2, 2))
    return (left <= bottom) & (top <= right) & (left <= 1 - top) & (1 - bottom <= right)


def epoch_length(defective: int, good: int, good_ratio: float | None) -> int:
    """Return how many pieces an epoch shows: all defective ones, and at most ``good_ratio`` good ones for each."""
    return defective + (good if good_ratio is None else min(good, round(good_ratio * defective)))
