"""The boxes of a whole set of images as flat arrays, so that scoring never loops over images."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mmdefect.data.dataset import Sample
from mmdefect.geometry.detections import Detections

_PAIRS_AT_ONCE = 2**15  # crowded images have millions, most of which do not overlap


@dataclass(frozen=True, eq=False)
class BoxTable:
    """A row for each box.

    Boxes are kept as COCO stores them. A round trip through corners can change the last bit of a width, and
    with it the fate of an overlap that lies exactly on an IoU threshold.
    """

    images: np.ndarray  # (N,) int64, positions in the list of images
    labels: np.ndarray  # (N,) int64, positions in the list of classes
    xywh: np.ndarray  # (N, 4) float64 pixels

    def __len__(self) -> int:
        return len(self.labels)

    def boxes(self, rows: np.ndarray | list[int]) -> np.ndarray:
        """Return the corners (len(rows), 4) of some rows."""
        xywh = self.xywh[rows]
        return np.hstack([xywh[:, :2], xywh[:, :2] + xywh[:, 2:]])


@dataclass(frozen=True, eq=False)
class Truth(BoxTable):
    """The labels of ``image_count`` images."""

    ignored: np.ndarray  # (N,) bool: crowd regions
    image_count: int

    @classmethod
    def of(cls, samples: Sequence[Sample]) -> "Truth":
        """Gather the samples' labels."""
        ignored = np.concatenate([np.zeros(0, bool), *(sample.ignored for sample in samples)])
        return cls(*_stack(samples), ignored, len(samples))


@dataclass(frozen=True, eq=False)
class Found(BoxTable):
    """A detector's boxes."""

    scores: np.ndarray  # (N,) float64

    @classmethod
    def of(cls, detections: Sequence[Detections]) -> "Found":
        """Gather the detections of each image."""
        return cls(*_stack(detections), np.concatenate([np.zeros(0), *(each.scores for each in detections)]))


def _stack(items: Sequence[Sample] | Sequence[Detections]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    images = np.repeat(np.arange(len(items)), [len(item.labels) for item in items])
    labels = np.concatenate([np.zeros(0, np.int64), *(item.labels for item in items)])
    xywh = np.concatenate([np.zeros((0, 4)), *(item.boxes for item in items)])
    xywh[:, 2:] -= xywh[:, :2]
    return images, labels, xywh


def overlapping_pairs(
    first: BoxTable, keys: np.ndarray, second: BoxTable, second_keys: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Return all pairs of boxes that have equal keys and share some area.

    Keys are small non-negative integers, such as the positions of images. The four arrays hold each pair's
    row in ``first``, its row in ``second``, its IoU, and the share of the first box that lies in the second.
    """
    sizes = np.bincount(second_keys, minlength=keys.max(initial=0) + 1)
    by_key, starts, counts = (
        np.argsort(second_keys, kind="stable"),
        (sizes.cumsum() - sizes)[keys],
        sizes[keys],
    )
    cuts = np.flatnonzero(np.diff(counts.cumsum() // _PAIRS_AT_ONCE)) + 1
    pieces = []
    for some in np.split(np.arange(len(keys)), cuts):
        rows = np.repeat(some, counts[some])
        shifts = np.repeat(starts[some] - (counts[some].cumsum() - counts[some]), counts[some])
        second_rows = by_key[np.arange(len(rows)) + shifts]
        x, y, width, height = first.xywh.take(rows, axis=0).T
        other_x, other_y, other_width, other_height = second.xywh.take(second_rows, axis=0).T
        across = np.minimum(x + width, other_x + other_width) - np.maximum(x, other_x)
        down = np.minimum(y + height, other_y + other_height) - np.maximum(y, other_y)
        kept = np.flatnonzero((across > 0) & (across * down > 0))
        shared, area = across[kept] * down[kept], width[kept] * height[kept]
        union = area + other_width[kept] * other_height[kept] - shared
        pieces.append((rows[kept], second_rows[kept], shared / union, shared / area))
    rows, second_rows, ious, shares = map(np.concatenate, zip(*pieces, strict=True))
    return rows, second_rows, ious, shares


def ranks_within(keys: np.ndarray) -> np.ndarray:
    """Return for each element how many earlier ones have the same key."""
    order = np.argsort(keys, kind="stable")
    sizes = np.bincount(keys)
    ranks = np.empty(len(keys), np.int64)
    ranks[order] = np.arange(len(keys)) - np.repeat(sizes.cumsum() - sizes, sizes)
    return ranks
