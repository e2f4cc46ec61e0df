"""The one way in which an image is fitted to a network, and its boxes are brought back."""

from dataclasses import dataclass

import cv2
import numpy as np

from mmdefect.geometry.boxes import clip_boxes

PAD_LEVEL = 114
STRIDE = 32


def fitted_size(size_hw: tuple[int, int], size: int) -> tuple[int, int]:
    """Return the height and width that give an image the longer side ``size``."""
    scale = size / max(size_hw)
    return max(1, round(size_hw[0] * scale)), max(1, round(size_hw[1] * scale))


def resize(image: np.ndarray, size: int) -> np.ndarray:
    """Return an image (H, W, C) with the longer side ``size``. Shrinking averages, so hairlines survive."""
    height, width = fitted_size((image.shape[0], image.shape[1]), size)
    method = cv2.INTER_AREA if size < max(image.shape[:2]) else cv2.INTER_LINEAR
    return cv2.resize(image, (width, height), interpolation=method).reshape(height, width, -1)


def resize_boxes(boxes: np.ndarray, size_hw: tuple[int, int], size: int) -> np.ndarray:
    """Return boxes (N, 4) of an image of ``size_hw``, as they lie after :func:`resize`."""
    height, width = fitted_size(size_hw, size)
    return boxes * np.tile([width / size_hw[1], height / size_hw[0]], 2)


@dataclass(frozen=True)
class Letterbox:
    """Where a resized image lies in the network's input: in the middle, with grey around it."""

    original_hw: tuple[int, int]
    size: int
    square: bool = False  # False: pad only to the next multiple of the stride

    @property
    def resized_hw(self) -> tuple[int, int]:
        """The image's size without its padding."""
        return fitted_size(self.original_hw, self.size)

    @property
    def padded_hw(self) -> tuple[int, int]:
        """The size of the network's input."""
        height, width = self.resized_hw
        return (self.size, self.size) if self.square else (height + -height % STRIDE, width + -width % STRIDE)

    @property
    def corner_xy(self) -> tuple[int, int]:
        """The image's left and top in the network's input."""
        return (self.padded_hw[1] - self.resized_hw[1]) // 2, (self.padded_hw[0] - self.resized_hw[0]) // 2

    def pad(self, resized: np.ndarray) -> np.ndarray:
        """Return the network's input (H, W, C) for an image that has been through :func:`resize`."""
        padded = np.full((*self.padded_hw, resized.shape[2]), PAD_LEVEL, np.uint8)
        left, top = self.corner_xy
        padded[top : top + resized.shape[0], left : left + resized.shape[1]] = resized
        return padded

    def restore(self, boxes: np.ndarray) -> np.ndarray:
        """Return boxes (N, 4) of the network's input in the original image's pixels, cut to it."""
        scales = resize_boxes(np.ones(4), self.original_hw, self.size)
        return clip_boxes((boxes - np.tile(self.corner_xy, 2)) / scales, self.original_hw)
