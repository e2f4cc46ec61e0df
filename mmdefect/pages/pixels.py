"""Showing a camera's levels on a screen."""

import numpy as np


def as_eight_bits(image: np.ndarray) -> np.ndarray:
    """Return a uint8 image as it is, and a deeper one stretched over its own range."""
    if image.dtype == np.uint8:
        return image
    return np.interp(np.arange(2**16), (image.min(), image.max()), (0, 255)).round().astype(np.uint8)[image]
