"""Finding where in its box a thin defect runs, so that each tile's label can fit the stretch that it shows."""

import cv2
import numpy as np

from mmdefect.geometry.boxes import box_ious

_SURROUND, _WIDEST = 16, 15  # pixels: around the box that show the plain surface, and of a line
_LEAST_FIT = 0.7  # the IoU of the traced line's own box with the label


def trace(image: np.ndarray, box: np.ndarray) -> np.ndarray | None:
    """Return the pixels (K, 2) as x, y of a line that stands out and spans the box, if a uint8 image has one."""
    low, high = np.floor(box[:2]).astype(int), np.ceil(box[2:]).astype(int)
    if (high - low).min() < _WIDEST // 2:  # the box itself is as tight as a trace
        return None
    start, stop = np.maximum(low - _SURROUND, 0), high + _SURROUND
    patch = image[start[1] : stop[1], start[0] : stop[0]].mean(2).astype(np.uint8)
    relief = cv2.absdiff(cv2.blur(patch, (3, 3)), cv2.medianBlur(patch, _WIDEST))
    (left, top), (right, bottom) = low - start, high - start
    around = np.ones(patch.shape, bool)
    around[top:bottom, left:right] = False
    if not around.any():
        return None
    marked = relief[top:bottom, left:right] > np.quantile(relief[around], 0.99)
    count, regions, measures, _ = cv2.connectedComponentsWithStats(marked.astype(np.uint8))
    if count < 2:
        return None
    points = np.argwhere(regions == 1 + measures[1:, cv2.CC_STAT_AREA].argmax())[:, ::-1] + low
    slender = 2 * cv2.contourArea(cv2.convexHull(points.astype(np.int32))) < marked.size  # not a stain's rim
    return points if slender and box_ious(outline(points)[None], box[None])[0, 0] >= _LEAST_FIT else None


def outline(points: np.ndarray) -> np.ndarray:
    """Return the box (4,) around pixels (K, 2)."""
    return np.concatenate([points.min(0), points.max(0) + 1]).astype(float)
