"""The description of one augmented training image, from which a device paints it."""

from dataclasses import dataclass
from typing import Any

import numpy as np


@dataclass(frozen=True, eq=False)
class Scene:
    """Pictures laid on a grey canvas, a view of that canvas, and a change of colour."""

    tiles: list[tuple[Any, int, int]]  # a uint8 tensor (C, H, W), and its left and top on the canvas
    size: int  # side of the square view
    view: np.ndarray  # (2, 3) affine map from the view's coordinates to the canvas's
    colour: np.ndarray  # (3, 3) matrix that multiplies RGB
    boxes: np.ndarray  # (N, 4) xyxy in the view
    labels: np.ndarray  # (N,)
