"""Joining the pieces in which neighbouring tiles saw one defect."""

from collections.abc import Sequence

import numpy as np

from mmdefect.geometry.boxes import box_areas
from mmdefect.geometry.detections import Detections
from mmdefect.geometry.letterbox import Letterbox

LEAST_JOINED_SCORE = 0.05  # a weaker box is as likely noise, and must not stretch a real one
_MOST_PIECES = 2000
_TRUSTED_SHARE = 0.3  # of a defect's best score, that a piece needs to move its outline
_OUTWARDS = np.array([-1, -1, 1, 1])
_SLACK = 2  # by how many of the network's pixels two tiles may disagree about an edge


def join_seams(found: Sequence[Detections], letterbox: Letterbox) -> Detections:
    """Return the detections of all windows, with each defect's pieces as one box that has their best score.

    Two pieces belong together if they agree where their tiles overlap. The best agreements are taken first,
    and what one tile saw as two defects stays two, unless the weaker lies mostly within the other's joined box.
    """
    tiles = np.repeat(np.arange(len(found)), [len(each) for each in found])
    parts = (
        np.concatenate([getattr(each, name) for each in found]) for name in ("boxes", "scores", "labels")
    )
    every = Detections(*parts)
    order = np.argsort(-every.scores, kind="stable")
    every, tiles = every[order], tiles[order]
    count = min(_MOST_PIECES, len(every.above(LEAST_JOINED_SCORE)))

    groups = [[piece] for piece in range(count)]
    pairs = _agreements(every[:count], tiles[:count], letterbox)
    for first, second in pairs.tolist():
        if not {*tiles[groups[first]]} & {*tiles[groups[second]]}:
            members = sorted(groups[first] + groups[second])
            for piece in members:
                groups[piece] = members

    boxes, kept = every.boxes.copy(), np.ones(len(every), bool)
    for piece, members in enumerate(groups):
        kept[piece] = piece == members[0]
        if kept[piece] and len(members) > 1:
            pieces = every[np.array(members)].above(_TRUSTED_SHARE * float(every.scores[piece]))
            boxes[piece] = _outline(pieces, _SLACK / letterbox.scales)

    heads = np.array([members[0] for members in groups], np.int64)
    strong, weak = np.sort(heads[pairs], axis=1).T
    around = boxes[strong] + _OUTWARDS / letterbox.scales
    inside = np.diff(_common(around, boxes[weak]).reshape(-1, 2, 2), axis=1).clip(min=0).prod((1, 2))
    kept[weak[(strong != weak) & (2 * inside >= box_areas(boxes[weak]))]] = False
    return Detections(boxes, every.scores, every.labels)[kept]


def _agreements(pieces: Detections, tiles: np.ndarray, letterbox: Letterbox) -> np.ndarray:
    """Return the pairs (P, 2) of pieces that may be one defect, the likeliest first."""
    boxes = pieces.boxes * letterbox.scales + _OUTWARDS * _SLACK
    starts_before = (boxes[:, None, 0] < boxes[:, 2]) & (boxes[:, None, 1] < boxes[:, 3])
    alike = (pieces.labels[:, None] == pieces.labels) & (tiles[:, None] != tiles)
    first, second = np.nonzero(np.triu(starts_before & starts_before.T & alike))

    seam = _common(letterbox.windows[tiles[first]], letterbox.windows[tiles[second]])
    one, other = _common(boxes[first], seam), _common(boxes[second], seam)
    shared = _common(one, other)
    lengths = [each[:, 2:] - each[:, :2] for each in (one, other, shared)]
    # One axis is enough: along the seam, the pieces of a slanting scratch only touch.
    agree = (lengths[2] > 0).all(1) & (2 * lengths[2] >= np.minimum(lengths[0], lengths[1])).any(1)
    first, second, one, other, shared = (each[agree] for each in (first, second, one, other, shared))
    overlap = box_areas(shared) / (box_areas(one) + box_areas(other) - box_areas(shared))
    return np.column_stack([first, second])[np.argsort(-overlap * pieces.scores[second], kind="stable")]


def _common(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.hstack([np.maximum(first[:, :2], second[:, :2]), np.minimum(first[:, 2:], second[:, 2:])])


def _outline(pieces: Detections, slack: np.ndarray) -> np.ndarray:
    """Return the box around the pieces. Edges that nearly coincide are averaged, or a hairline would swell."""
    outermost = np.concatenate([pieces.boxes[:, :2].min(0), pieces.boxes[:, 2:].max(0)])
    weights = (np.abs(pieces.boxes - outermost) <= slack) * pieces.scores[:, None]
    return (pieces.boxes * weights).sum(0) / weights.sum(0)
