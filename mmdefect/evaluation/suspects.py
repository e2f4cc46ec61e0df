"""The labels most likely to be wrong: those that a model contradicts where it is usually right."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from mmdefect.evaluation.diagnosis import Diagnosis, Outcome
from mmdefect.evaluation.tables import BoxTable, overlapping_pairs

Kind = Literal["repeated", "other_class", "unlabelled", "nothing_there"]

MIN_CORRECT = 5  # detections of a class, before the model's opinion on that class counts
MIN_DOUBT = 0.5
REPEAT_IOU = 0.9


@dataclass(frozen=True)
class Suspect:
    """A place where a label may be wrong or missing. ``doubt``, up to 1, only ranks such places."""

    kind: Kind
    image: int
    label: int  # the labelled class, or for "other_class" and "unlabelled" the predicted one
    box: list[float]
    doubt: float


def find_suspects(diagnosis: Diagnosis, limit: int = 200) -> list[Suspect]:
    """Return the most doubtful places first.

    A detection that contradicts the labels is weighed by the share of its class's correct detections that
    score no higher. A label near which the model sees nothing at all is weighed by its class's recall.
    """
    matching = diagnosis.matching
    truth, found = matching.truth, matching.found
    conviction, recall = np.zeros(len(found)), np.zeros(matching.class_count)
    for label, defects in enumerate(matching.defects_per_class()):
        rows = np.flatnonzero((found.labels == label) & (diagnosis.detections != Outcome.UNCOUNTED))
        correct = np.sort(found.scores[rows[diagnosis.detections[rows] == Outcome.CORRECT]])
        if len(correct) >= MIN_CORRECT:
            conviction[rows] = np.searchsorted(correct, found.scores[rows], side="right") / len(correct)
            recall[label] = len(correct) / defects

    first, second, ious, _ = overlapping_pairs(truth, truth.images, truth, truth.images)
    repeated = np.zeros(len(truth))
    repeated[
        first[(second < first) & (ious >= REPEAT_IOU) & ~truth.ignored[first] & ~truth.ignored[second]]
    ] = 1
    unseen = (diagnosis.defects == Outcome.MISSED) & (diagnosis.glimpses == 0)

    doubts: list[tuple[Kind, BoxTable, np.ndarray]] = [
        ("repeated", truth, repeated),
        ("other_class", found, conviction * (diagnosis.detections == Outcome.WRONG_CLASS)),
        ("unlabelled", found, conviction * (diagnosis.detections == Outcome.BACKGROUND)),
        ("nothing_there", truth, recall[truth.labels] * unseen),
    ]
    suspects = []
    for kind, table, doubt in doubts:
        rows = np.flatnonzero(doubt >= MIN_DOUBT)
        for row in rows[np.argsort(-doubt[rows], kind="stable")[:limit]]:
            image, label, box = int(table.images[row]), int(table.labels[row]), table.boxes([row])[0].tolist()
            suspects.append(Suspect(kind, image, label, box, float(doubt[row])))
    return sorted(suspects, key=lambda suspect: -suspect.doubt)[:limit]
