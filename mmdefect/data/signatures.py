"""What a picture's surface looks like, in a form that exposure and cropping do not change.

The picture is shrunk, reduced to its fine grain, wrapped around a small torus and whitened in frequency.
Correlating two of these over all shifts gives one sharp peak if they show the same piece of surface. The
magnitudes alone do not depend on the shift, and serve to look for candidates.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

FINE, COARSE = 64, 32  # sides of the torus
_WORKING_SIDE = 90  # pixels, to within a factor of two
_UNIT = 24  # spectra have unit variance, and are stored as int8 in steps of 1 / _UNIT


@dataclass(frozen=True)
class Spectrum:
    """One view of a picture."""

    values: np.ndarray  # half of the spectrum, as int8 (side, side // 2 + 1, 2)
    filled: float  # the share of the torus that the picture covers


@dataclass(frozen=True)
class Signature:
    """A picture's views."""

    fine: Spectrum  # the most telling
    coarse: Spectrum  # bears a few degrees of rotation
    stretched: Spectrum | None  # of the picture made square, which bears resizing


def shrink_factor(sizes_hw: Sequence[tuple[int, int]]) -> int:
    """Return the one factor by which to shrink all pictures, so that crops of a part keep one scale."""
    side = np.median(np.sqrt(np.prod(sizes_hw, axis=1)))
    return 2 ** max(0, round(np.log2(side / _WORKING_SIDE)))


def sign(image: np.ndarray, factor: int, *, resized: bool) -> Signature:
    """Return the signature of an image (H, W, C). ``resized`` adds the view that finds resized copies."""
    grey = image[..., 0] if image.shape[2] == 1 else cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)
    while grey.size > (8 * _WORKING_SIDE * factor) ** 2:  # far larger than the rest
        factor *= 2
    fine = _shrunk(grey, factor)
    square = (COARSE + 8, COARSE + 8)
    stretched = _spectrum(cv2.resize(fine, square, interpolation=cv2.INTER_AREA), COARSE) if resized else None
    return Signature(_spectrum(fine, FINE), _spectrum(_shrunk(fine, 2), COARSE), stretched)


def _shrunk(grey: np.ndarray, factor: int) -> np.ndarray:
    """Shrink with a smooth last step. Aliasing would make the result depend on shifts under one pixel."""
    if (step := factor // 2) > 1:
        height, width = (max(1, side // step) for side in grey.shape)
        grey = cv2.resize(
            grey[: height * step, : width * step], (width, height), interpolation=cv2.INTER_AREA
        )
    grey = grey.astype(np.float32)
    return cv2.GaussianBlur(grey, (7, 7), 1.2)[::2, ::2].copy() if factor > 1 else grey


def _spectrum(grey: np.ndarray, side: int) -> Spectrum:
    grain = grey - cv2.GaussianBlur(grey, (9, 9), 2)
    grain /= np.sqrt(
        cv2.blur(grain * grain, (13, 13)).clip(0) + 0.05
    )  # a bright edge counts no more than grain
    height, width = grain.shape
    grain *= _taper(height)[:, None] * _taper(width)
    padded = cv2.copyMakeBorder(grain, 0, -height % side, 0, -width % side, cv2.BORDER_CONSTANT, value=0)
    torus = padded.reshape(-1, side, padded.shape[1] // side, side).sum(axis=(0, 2))
    spectrum = cv2.dft(torus, flags=cv2.DFT_COMPLEX_OUTPUT).view(np.complex64)[..., 0]
    power = cv2.copyMakeBorder(np.abs(spectrum) ** 2, 3, 3, 3, 3, cv2.BORDER_WRAP)
    # Along each axis apart, so that the grinding lines which all parts share are flattened too.
    envelope = (cv2.blur(power, (7, 1)) + cv2.blur(power, (1, 7)))[3:-3, 3 : side // 2 + 4]
    whitened = (spectrum[:, : side // 2 + 1] / np.sqrt(envelope.clip(0) / 2 + 1e-2)).view(np.float32)
    values = np.rint(whitened * _UNIT).astype(np.int8).reshape(side, -1, 2)
    return Spectrum(values, min(height, side) * min(width, side) / side**2)


def _taper(length: int) -> np.ndarray:
    distance = np.arange(0.5, length, dtype=np.float32)
    return np.minimum(np.minimum(distance, distance[::-1]) / 4, 1)
