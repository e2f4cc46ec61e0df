"""The mapping from a camera's levels to the network's 8 bits, learnt once and stored with the model."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from mmdefect.data.dataset import Dataset, Sample
from mmdefect.data.images import read_image
from mmdefect.errors import InputError
from mmdefect.progress import progress

_STRAY_SHARE = 0.001  # of an image's pixels: hot and dead ones, which must not set the range


@dataclass(frozen=True)
class Intensity:
    """Maps levels to 0..255: half of the output spans ``low..high``, and half the sensor's whole range.

    The second half means that no level is clipped, so a part that is brighter or darker than any in
    training still shows its defects. The default leaves 8-bit images as they are.
    """

    bits: int = 8  # 8, 12 or 16
    low: int = 0
    high: int = 255

    def apply(self, image: np.ndarray) -> np.ndarray:
        """Return an image (H, W, C) from ``read_image`` as uint8."""
        if image.dtype != (np.uint8 if self.bits == 8 else np.uint16):
            raise self._mismatch(image.dtype.itemsize * 8)
        if self == Intensity():
            return image
        if self.bits == 12 and np.count_nonzero(image >> 12) > _STRAY_SHARE * image.size:
            raise self._mismatch(16)
        return _table(self)[image]

    def _mismatch(self, bits: int) -> InputError:
        return InputError(
            f"The image has {bits}-bit levels, but the model was trained on {self.bits}-bit images. "
            "Save images as they were saved for training, or train on images like this one."
        )


@lru_cache(maxsize=8)
def _table(intensity: Intensity) -> np.ndarray:
    levels = np.arange(2**16)
    window = np.interp(levels, (intensity.low, intensity.high), (0, 255))
    whole = np.interp(levels, (0, 2**intensity.bits - 1), (0, 255))
    return ((window + whole) / 2).round().astype(np.uint8)


def learn_intensity(dataset: Dataset, samples: Sequence[Sample]) -> Intensity:
    """Return the mapping that suits these images. The audit has made sure that they share one depth."""
    if not samples or read_image(dataset.path(samples[0])).dtype == np.uint8:
        return Intensity()
    ranges = [
        _level_range(read_image(dataset.path(sample)))
        for sample in progress(samples, "Learning the intensity range")
    ]
    bits = 12 if max(high for _, high in ranges) < 2**12 else 16
    # The odd black or glaring frame must not flatten all the others.
    low = int(np.quantile([low for low, _ in ranges], 0.02))
    high = int(np.quantile([high for _, high in ranges], 0.98))
    margin = max((high - low) // 8, 128)  # a small defect lies outside its surface's range
    return Intensity(bits, max(low - margin, 0), min(high + margin, 2**bits - 1))


def _level_range(image: np.ndarray) -> tuple[int, int]:
    """Return an image's darkest and brightest level, stray pixels aside."""
    image = image[:: 1 + image.size // 2**24]  # enough rows of a line-scan image
    below = np.bincount(image.ravel()).cumsum()
    stray = int(_STRAY_SHARE * image.size)
    return int(np.searchsorted(below, stray + 1)), int(np.searchsorted(below, image.size - stray))
