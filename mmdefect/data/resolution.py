"""How far a dataset's images can be shrunk before their defects vanish."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mmdefect.data.dataset import Dataset, Sample
from mmdefect.data.images import read_image
from mmdefect.geometry.letterbox import STRIDE, resize

SMALL_SIZE, USUAL_SIZE, TILE_SIZE = 128, 640, 128
SMALLEST_DEFECT, DEFECT_IN_A_TILE = 2, 8  # pixels of a box's shorter side, after shrinking
_SHARE, _NEARLY_ALL = 0.9, 0.99  # of the defects, that a choice must suit
_MEASURED_IMAGES, _MEASURED_BOXES, _SURROUND, _KEPT_CONTRAST = 24, 4, 16, 0.5


class Resolution(NamedTuple):
    """The network's input, the scale of the images if they are tiled, and the reason in words."""

    size: int
    scale: float | None
    reason: str


def choose_resolution(dataset: Dataset, defect_pixels: float | None, fixed: int | None) -> Resolution:
    """Choose by the training images.

    Args:
        defect_pixels: Shrink until small defects are this wide. None shrinks only to 640 px.
        fixed: The one size that the network takes, if any.
    """
    samples = dataset.subset("train")
    own = float(np.median([max(sample.size_hw) for sample in samples]))
    size, reason = (
        min(own, USUAL_SIZE),
        "the images' own size" if own <= USUAL_SIZE else "no defects need more",
    )
    if defect_pixels:
        half = defect_pixels / 2
        enough = max(
            SMALL_SIZE, size_for_width(samples, defect_pixels), size_for_width(samples, half, _NEARLY_ALL)
        )
        if enough < size:
            size, reason = (
                enough,
                f"nine defects in ten stay {defect_pixels:g} px wide, and nearly all {half:g} px",
            )
    size = fixed or size
    needed = size_for_width(samples, SMALLEST_DEFECT)
    if own > 2 * size:  # even a line of one pixel keeps half its contrast at half the size
        needed = max(needed, _size_for_contrast(dataset, samples))

    largest = fixed or USUAL_SIZE
    if needed > largest:
        scale = min(1, math.ceil(100 * max(needed, size_for_width(samples, DEFECT_IN_A_TILE)) / own) / 100)
        return Resolution(
            fixed or TILE_SIZE, scale, f"shrinking whole images to {largest} px would erase defects"
        )
    if needed > size:
        size, reason = needed, "thin defects would fade at a smaller size"
    return Resolution(fixed or max(2, math.ceil(size / STRIDE)) * STRIDE, None, reason)


def size_for_width(samples: Sequence[Sample], pixels: float, share: float = _SHARE) -> float:
    """Return the longer side at which a share of the boxes are ``pixels`` wide, or have all their own pixels."""
    needs = [
        max(sample.size_hw) * np.minimum(1, pixels / (sample.boxes[:, 2:] - sample.boxes[:, :2]).min(1))
        for sample in samples
    ]
    return float(np.quantile(np.concatenate(needs), share))


def _size_for_contrast(dataset: Dataset, samples: Sequence[Sample]) -> float:
    """Return the longer side at which nine defects in ten still stand out. A slanting hairline has a large box."""
    defective = [sample for sample in samples if len(sample.boxes)]
    needs = []
    for sample in defective[:: math.ceil(len(defective) / _MEASURED_IMAGES)]:
        image = read_image(dataset.path(sample))
        needs += [max(sample.size_hw) * _least_scale(image, box) for box in sample.boxes[:_MEASURED_BOXES]]
    return float(np.quantile(needs, _SHARE))


def _least_scale(image: np.ndarray, box: np.ndarray) -> float:
    """Return the scale down to which a defect keeps its contrast, or 0 if it has none against its surround."""
    left, top, right, bottom = map(int, np.append(np.floor(box[:2]), np.ceil(box[2:])))
    x, y = max(left - _SURROUND, 0), max(top - _SURROUND, 0)
    patch = image[y : bottom + _SURROUND, x : right + _SURROUND].mean(2, np.float32, keepdims=True)
    around = np.ones(patch.shape, bool)
    around[top - y : bottom - y, left - x : right - x] = False
    if not around.any():
        return 0
    patch -= np.median(patch[around])
    texture = np.quantile(np.abs(patch[around]), 0.99)
    patch[around] = 0

    def contrast(scale: float) -> float:
        """What a line of half the box's length reaches. A glint is too short to count."""
        levels = np.abs(resize(patch, math.ceil(scale * max(patch.shape)))).ravel()
        rank = min(len(levels), math.ceil(scale * max(right - left, bottom - top) / 2))
        return float(np.partition(levels, -rank)[-rank])

    full, scale = contrast(1), 1.0
    if full <= 2 * texture:
        return 0
    while scale > 0.01 and contrast(0.8 * scale) >= _KEPT_CONTRAST * (full - texture):
        scale *= 0.8
    return scale
