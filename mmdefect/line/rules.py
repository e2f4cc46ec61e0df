"""From detections to a verdict, by the thresholds in a file that engineers may edit."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np
import yaml

from mmdefect.data.documents import DocumentError, number, read_yaml
from mmdefect.errors import suggestion
from mmdefect.geometry.detections import Detections

Verdict = Literal["pass", "review", "fail", "error"]
VERDICTS: tuple[Verdict, ...] = ("pass", "review", "fail", "error")
LOWEST_THRESHOLD = 0.001  # below which no detection is reported

_FIELDS = ("review", "fail", "min_size")
_HEADING = """\
# A part fails if a detection scores `fail` or more, and goes to review if one scores `review` or more.
# Detections whose longer side is under `min_size` pixels are ignored.
# Raising `review` or `min_size` lets more parts pass, which voids the calibrated escape rate.
# Restart `inspect` or `serve` after editing.
"""


@dataclass(frozen=True, eq=False)
class Rules:
    """Each array has an entry for each class."""

    review: np.ndarray
    fail: np.ndarray
    min_size: np.ndarray

    def decide(self, found: Detections) -> tuple[Verdict, Detections]:
        """Return the verdict, and the detections that it rests on."""
        if not len(found):
            return "pass", found
        sizes = (found.boxes[:, 2:] - found.boxes[:, :2]).max(axis=1)
        kept = found[(found.scores >= self.review[found.labels]) & (sizes >= self.min_size[found.labels])]
        if (kept.scores >= self.fail[kept.labels]).any():
            return "fail", kept
        return "review" if len(kept) else "pass", kept

    def by_class(self, classes: Sequence[str]) -> dict[str, dict[str, float]]:
        """Return the rules as the file has them."""
        return {
            name: {field: float(getattr(self, field)[label]) for field in _FIELDS}
            for label, name in enumerate(classes)
        }

    def to_yaml(self, classes: Sequence[str]) -> str:
        """Return the file's text."""
        table = self.by_class(classes)
        return _HEADING + yaml.safe_dump(table, sort_keys=False, allow_unicode=True, default_flow_style=None)


def read_rules(path: Path, classes: Sequence[str]) -> Rules:
    """Read the file, which must name each of a model's classes and no other."""
    try:
        table = read_yaml(path)
        if not isinstance(table, dict):
            raise DocumentError("each line must be like `scratch: {review: 0.1, fail: 0.4, min_size: 0}`.")
        for name in table.keys() - set(classes):
            raise DocumentError(
                f"the model has no class {name!r}.{suggestion(name, classes)} It has {', '.join(classes)}."
            )
        return Rules(*np.array([_row(name, table.get(name)) for name in classes]).T)
    except DocumentError as error:
        raise error.naming(path) from error


def _row(name: str, entry: Any) -> tuple[float, float, float]:
    if not isinstance(entry, dict):
        raise DocumentError(f"the class {name!r} needs a line like `{name}: {{review: 0.1, fail: 0.4}}`.")
    values = {key.lower(): value for key, value in entry.items()}
    if len(values) < len(entry) or values.keys() - set(_FIELDS):
        raise DocumentError(
            f"{name!r} has the settings {', '.join(entry)}. Give each of {', '.join(_FIELDS)} at most once, "
            "and write decimals with a point."
        )
    review, fail, size = (
        number(({"min_size": 0} | values).get(key), f"{key} of {name!r}") for key in _FIELDS
    )
    if not LOWEST_THRESHOLD <= review <= fail <= 1 or size < 0:
        raise DocumentError(
            f"{name!r} has review {review:g}, fail {fail:g} and min_size {size:g}. It needs "
            f"{LOWEST_THRESHOLD} <= review <= fail <= 1, and a min_size of at least 0."
        )
    return review, fail, size
