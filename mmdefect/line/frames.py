"""Telling whether a frame resembles the training images. A model finds no defects in a frame that it cannot see."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from mmdefect.data.preprocessing import Preprocessing

Limits = dict[str, tuple[float, float]]

_ROWS, _RUN = 48, 32  # how many rows are looked at, and how many equal pixels in a row count as blank
_STRAY_SHARE = 0.005  # of training images at either end, which must not set the limits


class _Measure(NamedTuple):
    too_low: str | None  # None: no value is too low
    too_high: str | None
    factor: float  # by which the training images' range is widened
    slack: float = 0


_MEASURES = {
    "shorter side": _Measure("smaller", "larger", 1.5),
    "longer side": _Measure("smaller", "larger", 1.5),
    "brightness": _Measure("darker", None, 1.5),
    "distance from white": _Measure("brighter", None, 2),
    "contrast": _Measure("flatter", "harsher", 2),
    "detail": _Measure("more blurred", "noisier", 2),
    "detail over contrast": _Measure("more blurred", "noisier", 1.5),
    "blank share": _Measure(None, "blanker", 1, 0.1),
    "colour": _Measure("greyer", "more colourful", 3, 4),
}


def measure_frame(image: np.ndarray, preprocessing: Preprocessing) -> dict[str, float]:
    """Return a few figures of an image from ``read_image``, taken on evenly spaced rows."""
    height, width, channels = image.shape
    rows = preprocessing.intensity.apply(np.ascontiguousarray(image[:: math.ceil(height / _ROWS)]))
    grey, colour = rows[..., 0], 0.0
    if channels == 3:
        grey = cv2.cvtColor(rows, cv2.COLOR_RGB2GRAY)
        colour = cv2.norm(rows, cv2.cvtColor(grey, cv2.COLOR_GRAY2RGB), cv2.NORM_L1) / rows.size
    mean, contrast = (value.item() for value in cv2.meanStdDev(grey))
    steps = cv2.absdiff(grey[:, 1:], grey[:, :-1]) if width > 1 else np.zeros_like(grey)
    runs = steps.ravel()[: steps.size // _RUN * _RUN].reshape(-1, _RUN)
    detail = cv2.mean(steps)[0]
    return {
        "shorter side": min(height, width),
        **({} if preprocessing.scale else {"longer side": max(height, width)}),  # tiles suit any length
        "brightness": mean,
        "distance from white": 255 - mean,
        "contrast": contrast,
        "detail": detail,
        "detail over contrast": detail / contrast if contrast else 0,
        "blank share": 1 - np.count_nonzero(runs.any(axis=1)) / max(1, len(runs)),
        "colour": colour,
    }


def learn_limits(frames: Sequence[dict[str, float]]) -> Limits:
    """Return the range of each figure that counts as familiar, from those of the training images."""
    limits = {}
    for name in frames[0]:
        low, high = np.quantile([frame[name] for frame in frames], [_STRAY_SHARE, 1 - _STRAY_SHARE]).tolist()
        _, _, factor, slack = _MEASURES[name]
        limits[name] = (low / factor - slack, high * factor + slack)
    return limits


def unfamiliar(frame: dict[str, float], limits: Limits) -> str | None:
    """Return how a frame differs from the training images, or None if it does not."""
    if not frame["contrast"]:
        return "The frame is blank."
    for name, (low, high) in limits.items():
        value, measure = frame[name], _MEASURES[name]
        if word := measure.too_low if value < low else measure.too_high if value > high else None:
            limit = low if value < low else high
            return f"The frame is {word} than the training images ({name} {value:.4g}, limit {limit:.4g})."
    return None
