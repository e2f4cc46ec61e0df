"""Which detection found which defect, by COCO's rules. Every score is derived from one such matching."""

from dataclasses import dataclass

import numpy as np

from mmdefect.evaluation.tables import Found, Truth, overlapping_pairs, ranks_within

IOU_THRESHOLDS = np.linspace(0.5, 0.95, 10)


@dataclass(frozen=True, eq=False)
class Matching:
    """The fate of each detection at each of ``IOU_THRESHOLDS``. Index 0 is IoU 0.5.

    A detection's fate depends only on better ones in its image, so one matching serves every confidence
    threshold and every resample of the images.
    """

    truth: Truth
    found: Found  # best score first; equal scores by image, then in the detector's order
    class_count: int
    ranks: np.ndarray  # (N,) place among the detections of its image and class, from 0
    hits: np.ndarray  # (10, N) bool: it found a defect
    ignored: np.ndarray  # (10, N) bool: it fell in a crowd region, and counts for nothing
    partners: np.ndarray  # (N,) the row of the truth that it found at IoU 0.5, or -1

    def defects_per_class(self, weights: np.ndarray | None = None) -> np.ndarray:
        """Return the number (classes,) of labelled defects, counting each image ``weights`` times."""
        real = ~self.truth.ignored
        each = None if weights is None else weights[self.truth.images[real]]
        return np.bincount(self.truth.labels[real], each, minlength=self.class_count)

    def counted(self, threshold: float) -> np.ndarray:
        """Return which detections (N,) are right or wrong at this confidence threshold and IoU 0.5."""
        return (self.found.scores >= threshold) & ~self.ignored[0]


def match(truth: Truth, found: Found, class_count: int) -> Matching:
    """Give each detection, best first, the free defect of its image and class that it overlaps most."""
    order = np.lexsort((found.images, -found.scores))
    found = Found(found.images[order], found.labels[order], found.xywh.take(order, 0), found.scores[order])
    keys = [table.images * class_count + table.labels for table in (found, truth)]
    cells, true_cells = np.split(np.unique(np.concatenate(keys), return_inverse=True)[1], [len(found)])
    rows, true_rows, ious, inside = overlapping_pairs(found, cells, truth, true_cells)
    crowd = truth.ignored[true_rows]

    close = (ious >= IOU_THRESHOLDS[0]) & ~crowd
    partners = assign_greedily(cells, rows[close], true_rows[close], ious[close], IOU_THRESHOLDS)
    hits = partners >= 0
    crowd_share = np.zeros(len(found))
    np.maximum.at(crowd_share, rows[crowd], inside[crowd])
    ignored = (crowd_share >= IOU_THRESHOLDS[:, None]) & ~hits
    return Matching(truth, found, class_count, ranks_within(cells), hits, ignored, partners[0].copy())


def assign_greedily(
    cells: np.ndarray, rows: np.ndarray, true_rows: np.ndarray, ious: np.ndarray, thresholds: np.ndarray
) -> np.ndarray:
    """Return the truth row (thresholds, N) that each of N detections takes, or -1.

    ``rows``, ``true_rows`` and ``ious`` list the candidate pairs. Detections with the same value in ``cells``
    (N,) compete, in their order. Of equal overlaps the later truth wins, as in pycocotools. Each turn serves
    one detection of every cell at once, so the loop is as long as the fullest cell.
    """
    partners = np.full((len(thresholds), len(cells)), -1, np.int32)
    taken = np.zeros((len(thresholds), true_rows.max(initial=0) + 1), bool)
    contenders, contender = np.unique(rows, return_inverse=True)
    turns = ranks_within(cells[contenders])[contender]
    order = np.lexsort((true_rows, ious, rows, turns))
    for pairs in np.split(order, np.flatnonzero(np.diff(turns[order])) + 1):
        level, pair = np.nonzero((ious[pairs] >= thresholds[:, None]) & ~taken[:, true_rows[pairs]])
        pair = pairs[pair]
        best = np.diff(level * len(cells) + rows[pair], append=-1) != 0  # the last of each detection's pairs
        level, pair = level[best], pair[best]
        partners[level, rows[pair]] = true_rows[pair]
        taken[level, true_rows[pair]] = True
    return partners
