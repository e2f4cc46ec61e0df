"""An answer drawn on its image."""

import numpy as np

from mmdefect.line.inspector import Inspection
from mmdefect.pages.drawing import draw_boxes, legible_side


def draw_answer(answer: Inspection) -> np.ndarray:
    """Return the image of an answer that has kept its ``pixels``, with the detections drawn."""
    assert answer.pixels is not None
    found, side = answer.detections, legible_side(answer.pixels)
    return draw_boxes(
        answer.pixels, found.boxes, found.labels, answer.classes, scores=found.scores, longest_side=side
    )
