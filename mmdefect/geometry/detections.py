"""The one type in which detections travel between the model, the evaluator and the reports."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np


@dataclass(frozen=True, eq=False)
class Detections:
    """What a model found in one image, best score first."""

    boxes: np.ndarray  # (N, 4) float xyxy, in the original image's pixels
    scores: np.ndarray  # (N,) float, 0 to 1
    labels: np.ndarray  # (N,) int64, positions in the list of classes

    def __len__(self) -> int:
        return len(self.scores)

    def __getitem__(self, selection: np.ndarray | slice) -> "Detections":
        return Detections(self.boxes[selection], self.scores[selection], self.labels[selection])

    def above(self, threshold: float) -> "Detections":
        """Return the detections that score ``threshold`` or more."""
        return self[self.scores.astype(np.float64) >= threshold]

    def to_json(self, classes: Sequence[str]) -> list[dict[str, Any]]:
        """Return ``{class, score, box}`` for each detection."""
        rows = zip(self.labels.tolist(), self.scores.tolist(), self.boxes.tolist(), strict=True)
        return [{"class": classes[label], "score": score, "box": box} for label, score, box in rows]
