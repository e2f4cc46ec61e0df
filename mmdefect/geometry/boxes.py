"""Box arithmetic. A box is ``x1, y1, x2, y2`` in pixels, with (0, 0) the image's top left corner."""

import numpy as np


def box_areas(boxes: np.ndarray) -> np.ndarray:
    """Return the areas (...) of boxes (..., 4)."""
    return (boxes[..., 2] - boxes[..., 0]) * (boxes[..., 3] - boxes[..., 1])


def box_intersections(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Return the areas (N, M) that boxes (N, 4) share with boxes (M, 4)."""
    sides = np.minimum(first[:, None, 2:], second[:, 2:]) - np.maximum(first[:, None, :2], second[:, :2])
    return sides.clip(min=0).prod(axis=2)


def box_ious(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Return intersection over union (N, M) of boxes (N, 4) and (M, 4); 0 where both are empty."""
    shared = box_intersections(first, second)
    union = box_areas(first)[:, None] + box_areas(second) - shared
    return np.divide(shared, union, out=np.zeros(shared.shape), where=union > 0)


def clip_boxes(boxes: np.ndarray, size_hw: tuple[int, int]) -> np.ndarray:
    """Return boxes (N, 4) cut to an image of this size."""
    height, width = size_hw
    return boxes.clip(0, np.array([width, height, width, height], boxes.dtype))


def crop_boxes(boxes: np.ndarray, window: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return boxes (N, 4) as a window (4,) shows them, and whether enough of each is left to keep its label.

    That takes a quarter of each side, or 16 px of it.
    """
    cut = boxes.clip(window[[0, 1, 0, 1]], window[[2, 3, 2, 3]]) - window[[0, 1, 0, 1]]
    needed = np.minimum((boxes[:, 2:] - boxes[:, :2]) / 4, 16)
    return cut, (cut[:, 2:] - cut[:, :2] > needed).all(axis=1)
