"""From a network's dense output to the detections of one image."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from mmdefect.errors import InputError
from mmdefect.geometry.detections import Detections
from mmdefect.geometry.letterbox import Letterbox
from mmdefect.geometry.seams import join_seams


@dataclass(frozen=True)
class Suppression:
    """Thresholding and non-maximum suppression within each class. A box may appear under several classes."""

    min_score: float = 0.001
    iou: float | None = 0.5  # None: the network gives no duplicates
    max_candidates: int = 30000
    max_detections: int = 300

    def apply(
        self, boxes: np.ndarray, scores: np.ndarray, letterbox: Letterbox, window: int = 0
    ) -> Detections:
        """Return the detections among boxes (A, 4) of one of the network's inputs and their scores (A, classes)."""
        if not np.isfinite(
            boxes.sum() + scores.sum()
        ):  # NaN is below every threshold, and would pass the part
            raise InputError(
                "The network's output is not finite: its weights are damaged, or training diverged."
            )
        places = np.flatnonzero(scores > self.min_score)
        places = places[np.argsort(-scores.ravel()[places], kind="stable")]
        cells, labels = np.divmod(places, scores.shape[1])
        found = Detections(letterbox.restore(boxes[cells], window), scores[cells, labels], labels)
        (shown,) = np.nonzero(
            (found.boxes[:, 2:] > found.boxes[:, :2]).all(axis=1)
        )  # not wholly in the padding
        return self._suppress(found[shown[: self.max_candidates]], self.iou)

    def join(self, found: Sequence[Detections], letterbox: Letterbox) -> Detections:
        """Return an image's detections, from what :meth:`apply` gave for each of its windows."""
        if len(found) == 1:
            return found[0]
        return self._suppress(join_seams(found, letterbox)[: self.max_candidates], self.iou or 0.7)

    def _suppress(self, found: Detections, iou: float | None) -> Detections:
        if iou is not None and len(found) > 1:
            kept = np.zeros(len(found), bool)
            xywh = np.hstack([found.boxes[:, :2], found.boxes[:, 2:] - found.boxes[:, :2]])
            for label in set(found.labels.tolist()):
                (rows,) = np.nonzero(found.labels == label)
                survivors = cv2.dnn.NMSBoxes(xywh[rows], found.scores[rows], 0, iou)  # type: ignore[arg-type]
                kept[rows[survivors]] = True
            found = found[kept]
        return found[: self.max_detections]
