"""Showing a camera's pixels on a screen."""

import numpy as np
from PIL import Image


def as_eight_bits(image: np.ndarray) -> np.ndarray:
    """Return a uint8 image as it is, and a deeper one stretched over its own range."""
    if image.dtype == np.uint8:
        return image
    return np.interp(np.arange(2**16), (image.min(), image.max()), (0, 255)).round().astype(np.uint8)[image]


def to_pillow(image: np.ndarray) -> Image.Image:
    """Return the image as Pillow holds it."""
    return Image.fromarray(image[..., 0] if image.shape[2] == 1 else image)


def resized(image: np.ndarray, longest_side: int) -> np.ndarray:
    """Return the image enlarged or shrunk, in proportion, to this longest side."""
    scale = longest_side / max(image.shape[:2])
    height, width = (max(1, round(side * scale)) for side in image.shape[:2])
    picture = to_pillow(image).resize((width, height), Image.Resampling.BICUBIC, reducing_gap=3)
    return np.array(picture).reshape(height, width, -1)
