"""From a network's dense output to the detections of one image."""

from dataclasses import dataclass

import cv2
import numpy as np

from mmdefect.geometry.detections import Detections
from mmdefect.geometry.letterbox import Letterbox


@dataclass(frozen=True)
class Suppression:
    """Thresholding and non-maximum suppression within each class. A box may appear under several classes."""

    min_score: float = 0.001
    iou: float | None = 0.5  # None: the network gives no duplicates
    max_candidates: int = 30000
    max_detections: int = 300

    def apply(self, boxes: np.ndarray, scores: np.ndarray, letterbox: Letterbox) -> Detections:
        """Return the detections among boxes (A, 4) of the network's input and their scores (A, classes)."""
        cells, labels = np.nonzero(scores > self.min_score)
        found = Detections(letterbox.restore(boxes[cells]), scores[cells, labels], labels)
        found = found[
            np.flatnonzero((found.boxes[:, 2:] > found.boxes[:, :2]).all(axis=1))
        ]  # else wholly in the padding
        found = found[np.argsort(-found.scores, kind="stable")[: self.max_candidates]]
        if self.iou is not None:
            kept = np.zeros(len(found), bool)
            xywh = np.hstack([found.boxes[:, :2], found.boxes[:, 2:] - found.boxes[:, :2]])
            for label in np.unique(found.labels):
                (rows,) = np.nonzero(found.labels == label)
                survivors = cv2.dnn.NMSBoxes(xywh[rows], found.scores[rows], 0, self.iou)  # type: ignore[arg-type]
                kept[rows[survivors]] = True
            found = found[kept]
        return found[: self.max_detections]
