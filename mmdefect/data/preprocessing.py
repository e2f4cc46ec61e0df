"""All that happens to an image between reading it and padding it, in training and prediction alike."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from mmdefect.data.images import read_image
from mmdefect.data.intensity import Intensity
from mmdefect.errors import InputError
from mmdefect.geometry.letterbox import Letterbox, resize

MAX_ENLARGEMENT = 8  # how many times larger than every training image an image may be


@dataclass(frozen=True)
class Brightness:
    """YOLO-RDM's linear map ``gain * level + offset``.

    The paper gives no constants. Without a fixed ``gain``, each image is brought to the same mean and spread.
    """

    mean: float = 128
    std: float = 48
    max_gain: float = 4
    gain: float | None = None
    offset: float = 0

    def apply(self, image: np.ndarray) -> np.ndarray:
        """Return a uint8 image (H, W, C), mapped, rounded and clipped."""
        gain, offset = self.gain, self.offset
        if gain is None:
            mean, std = (value.item() for value in cv2.meanStdDev(image.reshape(len(image), -1)))
            gain = min(self.std / std, self.max_gain) if std > 0 else 1
            offset = self.mean - gain * mean
        table = (gain * np.arange(256) + offset).round().clip(0, 255).astype(np.uint8)
        return cv2.LUT(image, table).reshape(image.shape)


@dataclass(frozen=True)
class Preprocessing:
    """Stored with the model, so that it always sees images as it did in training."""

    size: int  # the longer side of the network's input
    intensity: Intensity = field(default_factory=Intensity)
    brightness: Brightness | None = None
    square: bool = False  # the network takes only size x size
    largest_side: int | None = None  # among the training images
    scale: float | None = None  # None: shrink each image to one input. Else scale it by this, and tile it

    @classmethod
    def from_dict(cls, values: Mapping[str, Any]) -> "Preprocessing":
        """The inverse of ``dataclasses.asdict``."""
        brightness = None if values["brightness"] is None else Brightness(**values["brightness"])
        return cls(**{**values, "intensity": Intensity(**values["intensity"]), "brightness": brightness})

    def letterbox(self, size_hw: tuple[int, int]) -> Letterbox:
        """Return how the network sees an image of this size."""
        if self.scale is None:
            return Letterbox(size_hw, self.size, self.square)
        return Letterbox(size_hw, max(1, round(self.scale * max(size_hw))), self.square, self.size)

    def apply(self, image: np.ndarray) -> tuple[np.ndarray, Letterbox]:
        """Return an image from ``read_image`` as resized uint8 (H, W, C), and how to cut inputs from it."""
        if not self.scale and self.largest_side and max(image.shape) > MAX_ENLARGEMENT * self.largest_side:
            raise InputError(
                f"The image is {max(image.shape)} px long, and none in training was over {self.largest_side} px. "
                "Shrunk to fit the model, its defects could vanish. Cut or resize it to match the training images."
            )
        levels = self.intensity.apply(image)
        if self.brightness:
            levels = self.brightness.apply(levels)
        letterbox = self.letterbox((image.shape[0], image.shape[1]))
        return resize(levels, letterbox.size), letterbox

    def read(self, path: Path) -> tuple[np.ndarray, Letterbox]:
        """Read an image and :meth:`apply` to it. An error names the file."""
        image = read_image(path)
        try:
            return self.apply(image)
        except InputError as error:
            raise InputError(f"{path}: {error}") from error
