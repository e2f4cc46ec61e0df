"""Drawing the random choices of one training image: Mosaic, view and colour. A device paints it later."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from torch import Tensor

from mmdefect.geometry.boxes import crop_boxes
from mmdefect.geometry.scene import Scene

_GREY = np.tile([0.299, 0.587, 0.114], (3, 1))
_QUARTER_TURN = np.array([[0, -1, 1], [1, 0, -1], [-1, 1, 0]]) / np.sqrt(3)  # about the grey axis


class Picture(NamedTuple):
    """A resized training image and its defects."""

    pixels: Tensor  # (C, H, W) uint8
    boxes: np.ndarray  # (N, 4) xyxy
    labels: np.ndarray  # (N,)


@dataclass(frozen=True)
class Augmentation:
    """The strength of each change. Mosaic and flips are chances; the others are the largest change, as a fraction."""

    mosaic: float = 0
    scale: float = 0
    translate: float = 0
    flip_x: float = 0
    flip_y: float = 0
    transpose: float = 0
    hue: float = 0
    saturation: float = 0
    value: float = 0

    def compose(self, pictures: Sequence[Picture], size: int, random: np.random.Generator) -> Scene:
        """Return a random view of one picture, or of four that meet at a corner."""
        sizes = np.array([picture.pixels.shape[:0:-1] for picture in pictures])
        wander, shift = random.uniform(-1, 1, (2, 2))
        if len(pictures) == 1:
            corners, centre = np.zeros((1, 2), int), sizes[0] / 2
        else:
            before = sizes * np.array([[1, 1], [0, 1], [1, 0], [0, 0]])
            joint = before.max(axis=0)
            corners, centre = joint - before, joint + wander * sizes.max(axis=0) / 2

        scale, hue, saturation, value = random.uniform(-1, 1, 4)
        flip_x, flip_y, transpose = random.random(3) < (self.flip_x, self.flip_y, self.transpose)
        linear = np.diag([-1 if flip_x else 1, -1 if flip_y else 1]) * (1 + self.scale * scale)
        linear = linear[::-1] if transpose else linear
        offset = size * (0.5 + self.translate * shift) - linear @ centre
        inverse = linear.T / (1 + self.scale * scale) ** 2

        points = [
            each.boxes.reshape(-1, 2, 2) + corner for each, corner in zip(pictures, corners, strict=True)
        ]
        whole = np.sort(np.concatenate(points) @ linear.T + offset, axis=1)
        cut, visible = crop_boxes(whole.reshape(-1, 4), np.array([0, 0, size, size]))

        angle = 2 * np.pi * self.hue * hue
        turn = np.cos(angle) * np.eye(3) + (1 - np.cos(angle)) / 3 + np.sin(angle) * _QUARTER_TURN
        colour = (_GREY + (1 + self.saturation * saturation) * (turn - _GREY)) * (1 + self.value * value)
        return Scene(
            tiles=[(each.pixels, x, y) for each, (x, y) in zip(pictures, corners.tolist(), strict=True)],
            size=size,
            view=np.column_stack([inverse, -inverse @ offset]),
            colour=colour,
            boxes=cut[visible],
            labels=np.concatenate([picture.labels for picture in pictures])[visible],
        )
