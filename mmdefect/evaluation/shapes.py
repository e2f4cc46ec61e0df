"""Recall by the size and the thinness of defects."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from mmdefect.evaluation.diagnosis import Diagnosis, Outcome
from mmdefect.evaluation.parts import Rate, grouped_rate

SIZE_EDGES = (8, 16, 32, 64, 128, 256)
THINNESS_EDGES = (2, 4, 8, 16)


def recall_by_size(diagnosis: Diagnosis, groups: np.ndarray) -> dict[str, Rate]:
    """Return recall by the square root of the box's area, in the original image's pixels."""
    sides = diagnosis.matching.truth.xywh[:, 2:]
    return _binned(diagnosis, groups, np.sqrt(sides.prod(axis=1)), SIZE_EDGES)


def recall_by_thinness(diagnosis: Diagnosis, groups: np.ndarray) -> dict[str, Rate]:
    """Return recall by the ratio of the box's longer side to its shorter."""
    sides = diagnosis.matching.truth.xywh[:, 2:].clip(min=1e-9)
    return _binned(diagnosis, groups, sides.max(axis=1) / sides.min(axis=1), THINNESS_EDGES)


def _binned(
    diagnosis: Diagnosis, groups: np.ndarray, values: np.ndarray, edges: Sequence[int]
) -> dict[str, Rate]:
    truth = diagnosis.matching.truth
    names = [f"<{edges[0]}", *(f"{low}-{high}" for low, high in pairwise(edges)), f"{edges[-1]}+"]
    bins = np.where(truth.ignored, -1, np.digitize(values, edges))
    found, defect_groups = diagnosis.defects == Outcome.CORRECT, groups[truth.images]
    return {name: grouped_rate(found[bins == i], defect_groups[bins == i]) for i, name in enumerate(names)}
