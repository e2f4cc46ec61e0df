"""The one way in which an image is fitted to a network, whole or in tiles, and its boxes are brought back."""

import math
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from mmdefect.geometry.boxes import clip_boxes

PAD_LEVEL = 114
STRIDE = 32
TILE_OVERLAP = 32  # the least that neighbouring tiles share, in the network's pixels


def fitted_size(size_hw: tuple[int, int], size: int) -> tuple[int, int]:
    """Return the height and width that give an image the longer side ``size``."""
    scale = size / max(size_hw)
    return max(1, round(size_hw[0] * scale)), max(1, round(size_hw[1] * scale))


def resize(image: np.ndarray, size: int) -> np.ndarray:
    """Return an image (H, W, C) with the longer side ``size``. Shrinking averages, so hairlines survive."""
    height, width = fitted_size((image.shape[0], image.shape[1]), size)
    # OpenCV halves an image several times as fast as it shrinks one by any other factor.
    while 3 * size <= max(image.shape[:2]) and image.shape[0] % 2 == image.shape[1] % 2 == 0:
        image = cv2.resize(image, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    method = cv2.INTER_AREA if size < max(image.shape[:2]) else cv2.INTER_LINEAR
    return cv2.resize(image, (width, height), interpolation=method).reshape(height, width, -1)


@dataclass(frozen=True)
class Letterbox:
    """The windows through which a network sees a resized image: one with grey around the image, or tiles."""

    original_hw: tuple[int, int]
    size: int  # the resized image's longer side
    square: bool = False  # False: a window is no larger than the stride requires
    tile: int | None = None  # a window's largest side, if that is not ``size``

    @cached_property
    def resized_hw(self) -> tuple[int, int]:
        """The image's size without any padding."""
        return fitted_size(self.original_hw, self.size)

    @cached_property
    def scales(self) -> np.ndarray:
        """The factors (4,) that take a box from the original image to the resized one."""
        down, across = (new / old for new, old in zip(self.resized_hw, self.original_hw, strict=True))
        return np.array([across, down, across, down])

    @cached_property
    def windows(self) -> np.ndarray:
        """The network's inputs (T, 4), as boxes of one size on the resized image. What juts out is grey."""
        (tops, height), (lefts, width) = map(self._spans, self.resized_hw)
        return np.array([[left, top, left + width, top + height] for top in tops for left in lefts])

    @property
    def window_hw(self) -> tuple[int, int]:
        """The size of the network's input."""
        left, top, right, bottom = self.windows[0].tolist()
        return bottom - top, right - left

    def _spans(self, side: int) -> tuple[list[int], int]:
        """Return the starts and the length of the fewest and shortest windows that cover one side."""
        most = self.tile or self.size
        count = 1 if side <= most else math.ceil((side - TILE_OVERLAP) / (most - TILE_OVERLAP))
        length = math.ceil((side + (count - 1) * TILE_OVERLAP) / count / STRIDE) * STRIDE
        length = most if self.square else length
        if count == 1:
            return [-((length - side) // 2)], length
        return [index * (side - length) // (count - 1) for index in range(count)], length

    def cut(self, resized: np.ndarray, window: int = 0) -> np.ndarray:
        """Return one input (H, W, C) of the network, from an image that has been through :func:`resize`."""
        left, top, right, bottom = self.windows[window].tolist()
        seen = resized[max(top, 0) : bottom, max(left, 0) : right]
        if seen.shape[:2] == self.window_hw:
            return seen
        padded = np.full((*self.window_hw, resized.shape[2]), PAD_LEVEL, np.uint8)
        padded[max(-top, 0) :, max(-left, 0) :][: seen.shape[0], : seen.shape[1]] = seen
        return padded

    def restore(self, boxes: np.ndarray, window: int = 0) -> np.ndarray:
        """Return boxes (N, 4) of one input in the original image's pixels, cut to what that input shows."""
        placed = clip_boxes(boxes, self.window_hw) + self.windows[window, [0, 1, 0, 1]]
        return clip_boxes(placed / self.scales, self.original_hw)
