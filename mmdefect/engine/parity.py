"""Comparing a bundle with the checkpoint that it came from."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import torch

from mmdefect.engine.detector import Detector
from mmdefect.line.bundle import Precision
from mmdefect.line.inspector import Inspector
from mmdefect.line.rules import Rules

# How far a score may move, and a side as a share of its box's length plus a stride of the network's pixels.
TOLERANCES: dict[Precision, tuple[float, float]] = {"float32": (0.002, 0.002), "bfloat16": (0.05, 0.1)}
# The share of inputs in which every cell must keep to that. Rounding is noise, whose worst case grows with the sample.
_SHARES: dict[Precision, float] = {"float32": 1, "bfloat16": 0.9}
_LEAST_SCORE, _STRIDE = 0.05, 8  # a weaker cell's box has not been trained


@dataclass(frozen=True)
class Parity:
    """The differences from the checkpoint in float32. A gap holds for every cell in ``share`` of the inputs."""

    precision: Precision
    images: int
    share: float
    score_gap: float
    box_gap: float
    changed_verdicts: int  # that no score within the tolerance of a threshold explains

    @property
    def holds(self) -> bool:
        """Whether all is within the tolerances. NaN is not."""
        score, box = TOLERANCES[self.precision]
        return self.score_gap <= score and self.box_gap <= box and not self.changed_verdicts


def with_other_shapes(images: Iterable[np.ndarray], count: int = 2) -> Iterator[np.ndarray]:
    """Yield the images, and a wide and a tall half of the first few."""
    for number, image in enumerate(images):
        yield image
        if number < count:
            yield image[: len(image) // 2 + 1]
            yield image[:, : image.shape[1] // 2 + 1]


def compare(detector: Detector, inspector: Inspector, images: Iterable[np.ndarray]) -> Parity:
    """Compare the networks cell by cell, where suppression hides nothing, and then the verdicts."""
    precision, rules = inspector.bundle.manifest.precision, inspector.bundle.rules
    slack = TOLERANCES[precision][0]
    strict, lenient = (Rules(rules.review + by, rules.fail + by, rules.min_size) for by in (-slack, slack))
    order = ["pass", "review", "fail"].index
    gaps, changed = [], []
    for image in images:
        resized, letterbox = detector.preprocessing.apply(image)
        found = []
        for number in range(len(letterbox.windows)):
            window = letterbox.cut(resized, number)
            with torch.no_grad():
                boxes, scores = (each[0].numpy() for each in detector.network(detector.inputs([window])))
            gaps.append(_gaps(boxes, scores, *inspector.engine.run(window)))
            found.append(detector.suppression.apply(boxes, scores, letterbox, number))
        expected = detector.suppression.join(found, letterbox)
        verdict = order(rules.decide(inspector.detect(image))[0])
        # The checkpoint reports nothing under its lowest score, so a threshold near that cannot be compared.
        mildest = order(lenient.decide(expected)[0])
        harshest = max(order(strict.decide(expected)[0]), int(strict.review.min() <= 0))
        changed.append(not mildest <= verdict <= harshest)
    score_gap, box_gap = np.quantile(gaps, _SHARES[precision], axis=0, method="higher").tolist()
    return Parity(precision, len(changed), _SHARES[precision], score_gap, box_gap, sum(changed))


def _gaps(
    boxes: np.ndarray, scores: np.ndarray, our_boxes: np.ndarray, our_scores: np.ndarray
) -> list[float]:
    if (boxes.shape, scores.shape) != (our_boxes.shape, our_scores.shape):
        return [np.inf, np.inf]
    best = scores.max(axis=1)
    cells = best >= min(_LEAST_SCORE, best.max())
    lengths = np.tile(np.abs(boxes[cells, 2:] - boxes[cells, :2]), 2) + _STRIDE
    return [np.abs(scores - our_scores).max(), (np.abs(boxes - our_boxes)[cells] / lengths).max(initial=0)]
