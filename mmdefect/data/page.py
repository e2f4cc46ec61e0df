"""The page that ``check`` writes: findings, class counts, box sizes and pictures with their boxes."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

from mmdefect.data.dataset import Dataset, Sample
from mmdefect.data.findings import by_kind
from mmdefect.data.images import ImageError, read_image
from mmdefect.pages.drawing import draw_boxes
from mmdefect.pages.html import render

_EDGES = (0, 4, 8, 16, 32, 64, 128, 256, 512)  # of the bins for a box's shorter side, in pixels
_IN_A_ROW, _MOST_ROWS, _GROUP_ROWS = 5, 24, 2
_THUMBNAIL = 320


@dataclass(frozen=True)
class _Sizes:
    """One class's boxes."""

    images: int
    groups: int
    median_wh: tuple[int, int] | None
    thinnest: float | None
    histogram: list[int]


def audit_page(dataset: Dataset, result: Mapping[str, Any]) -> str:
    """Return the page for an examined dataset and the fields of its ``CheckResult``."""
    showing: dict[int, list[Sample]] = defaultdict(list)
    groups: dict[str, list[Sample]] = defaultdict(list)
    for sample in dataset.samples:
        for label in set(sample.labels.tolist()):
            showing[label].append(sample)
        if sample.group:
            groups[sample.group].append(sample)
    rows = [(dataset.classes[label], showing[label]) for label in sorted(showing)[:_MOST_ROWS]]
    rows += [("Good parts", [sample for sample in dataset.samples if sample.good])]
    rows += [("Unlabelled, and left out", [sample for sample in dataset.samples if not sample.labelled])]
    largest = sorted(groups.values(), key=len, reverse=True)[:_GROUP_ROWS]
    return render(
        "data/templates/check.html",
        **result,
        name=dataset.root.name,
        kinds=by_kind(dataset.findings),
        sizes=[_sizes(showing[label], label) for label in range(len(dataset.classes))],
        edges=_EDGES,
        galleries=[(title, _pictures(dataset, samples)) for title, samples in rows if samples],
        alike=[(len(group), _pictures(dataset, group)) for group in largest if len(group) > 1],
    )


def _sizes(samples: Sequence[Sample], label: int) -> _Sizes:
    if not samples:
        return _Sizes(0, 0, None, None, [0] * len(_EDGES))
    boxes = np.vstack([sample.boxes[sample.labels == label] for sample in samples])
    sides = boxes[:, 2:] - boxes[:, :2]
    width, height = np.median(sides, axis=0).round().astype(int).tolist()
    histogram = np.histogram(sides.min(axis=1), (*_EDGES, np.inf))[0].tolist()
    groups = len({sample.group or sample.file for sample in samples})
    return _Sizes(len(samples), groups, (width, height), float(sides.min()), histogram)


def _pictures(dataset: Dataset, samples: Sequence[Sample]) -> list[tuple[str, np.ndarray]]:
    """Return the names and drawn thumbnails of a few samples, evenly spread."""
    pictures = []
    for position in np.unique(np.linspace(0, len(samples) - 1, _IN_A_ROW).astype(int)):
        sample = samples[position]
        try:
            image = read_image(dataset.path(sample))
        except ImageError:  # it is among the findings
            continue
        if image.dtype != np.uint8:
            image = np.atleast_3d(cv2.normalize(image, np.empty(0), 0, 255, cv2.NORM_MINMAX, cv2.CV_8U))
        drawn = draw_boxes(
            image, sample.boxes[:200], sample.labels[:200], dataset.classes, longest_side=_THUMBNAIL
        )
        pictures.append((sample.file, drawn))
    return pictures
