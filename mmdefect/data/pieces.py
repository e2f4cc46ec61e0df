"""What training takes as one picture: a resized image, or each tile of it."""

from typing import NamedTuple

import numpy as np

from mmdefect.data.dataset import Sample
from mmdefect.geometry.boxes import clip_boxes, crop_boxes
from mmdefect.geometry.letterbox import Letterbox


class Piece(NamedTuple):
    """A part of a resized image, and the defects that it shows."""

    window: np.ndarray  # (4,) xyxy on the resized image
    boxes: np.ndarray  # (N, 4) xyxy in the window
    labels: np.ndarray  # (N,)


def pieces(sample: Sample, letterbox: Letterbox) -> list[Piece]:
    """Return a piece for each of the windows through which prediction will see such an image."""
    boxes, labels = sample.boxes[~sample.ignored] * letterbox.scales, sample.labels[~sample.ignored]
    windows = clip_boxes(letterbox.windows, letterbox.resized_hw)
    crops = (crop_boxes(boxes, window) for window in windows)
    return [
        Piece(window, cut[seen], labels[seen]) for window, (cut, seen) in zip(windows, crops, strict=True)
    ]


def epoch_length(defective: int, good: int, good_ratio: float | None) -> int:
    """Return how many pieces an epoch shows: all defective ones, and at most ``good_ratio`` good ones for each."""
    return defective + (good if good_ratio is None else min(good, round(good_ratio * defective)))
