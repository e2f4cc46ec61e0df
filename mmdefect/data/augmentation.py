"""Offline augmentation as in YOLO-RDM's paper: rotation, scaling, shifts, flips, crops and contrast.

The paper gives no ranges, so those here are ours.
"""

import cv2
import numpy as np

from mmdefect.geometry.boxes import box_areas, clip_boxes

_DEGREES, _SCALES, _SHIFT, _CROPS, _CONTRASTS = 10, (0.85, 1.15), 0.08, (0.8, 1.0), (0.7, 1.3)
_KEPT_IN_VIEW = 0.8  # of each box
_TRIES = 10


def augment(
    image: np.ndarray, boxes: np.ndarray, random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Return a changed copy of an image (H, W, C) and all its boxes (N, 4). No defect leaves the view."""
    corners = boxes[:, [[0, 1], [2, 1], [2, 3], [0, 3]]]
    for strength in np.linspace(1, 0, _TRIES):  # the last try only flips and turns, which always fits
        matrix, (width, height) = _random_view(image.shape[1::-1], strength, random)
        points = corners @ matrix[:, :2].T + matrix[:, 2]
        moved = np.hstack([points.min(axis=1), points.max(axis=1)])
        visible = clip_boxes(moved, (height, width))
        if (box_areas(visible) >= _KEPT_IN_VIEW * box_areas(moved)).all():
            break
    matrix[:, 2] += matrix[:, :2].sum(axis=1) / 2 - 0.5  # OpenCV counts from the centres of pixels
    mean = cv2.mean(image)  # a mirrored border would show defects that have no box
    warped = cv2.warpAffine(image, matrix, (width, height), borderValue=mean)
    contrast = random.uniform(*_CONTRASTS)
    level = float(np.mean(mean[: image.shape[2]]))
    top = 4095 if image.dtype == np.uint16 and level < 4096 else np.iinfo(image.dtype).max
    changed = cv2.addWeighted(warped, contrast, warped, 0, (1 - contrast) * level)
    return np.atleast_3d(np.minimum(changed, max(top, int(image.max())))), visible


def _random_view(
    size_wh: tuple[int, ...], strength: float, random: np.random.Generator
) -> tuple[np.ndarray, tuple[int, int]]:
    """Return an affine map (2, 3) and the size of the picture that it makes."""
    turned = bool(random.integers(2))
    size = np.array(size_wh)
    crop = 1 + strength * (random.uniform(*_CROPS, 2) - 1)
    new_size = np.maximum(np.rint((size[::-1] if turned else size) * crop), 1)
    angle = np.radians(90 * turned + strength * random.uniform(-_DEGREES, _DEGREES))
    scale = 1 + strength * (random.uniform(*_SCALES) - 1)
    rotation = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    linear = scale * rotation * random.choice([-1, 1], 2)
    centre = new_size * (0.5 + strength * random.uniform(-_SHIFT, _SHIFT, 2))
    return np.column_stack([linear, centre - linear @ size / 2]), (int(new_size[0]), int(new_size[1]))
