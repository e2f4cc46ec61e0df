"""Why a model fails: what became of each defect and each detection at the confidence threshold."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from mmdefect.evaluation.matching import IOU_THRESHOLDS, Matching, assign_greedily
from mmdefect.evaluation.tables import overlapping_pairs

NEAR_IOU = 0.1  # as in TIDE (Bolya et al., 2020)


class Outcome(IntEnum):
    """A defect ends as one of the first four, and a detection as any but ``MISSED``."""

    CORRECT = 0
    WRONG_CLASS = 1  # IoU 0.5 with a defect of another class that nothing else found
    BADLY_PLACED = 2  # IoU 0.1 with a defect, or mostly inside it
    MISSED = 3
    DUPLICATE = 4  # IoU 0.5 with a defect that already has its detection
    BACKGROUND = 5
    UNCOUNTED = 6  # a crowd region, a detection in one, or a detection below the threshold


@dataclass(frozen=True, eq=False)
class Diagnosis:
    """An ``Outcome`` for each row of a matching's two tables."""

    matching: Matching
    defects: np.ndarray  # (truth rows,)
    detections: np.ndarray  # (found rows,)
    partners: np.ndarray  # (found rows,) the truth row of a correct or wrong-class detection, else -1
    glimpses: np.ndarray  # (truth rows,) the best score of any detection near the defect, however low, or 0

    def confusion(self) -> np.ndarray:
        """Return counts by labelled class (rows) and predicted class (columns), with background last.

        The diagonal, the row sums and the column sums are each class's found, defects and detections.
        """
        truth, found, background = self.matching.truth, self.matching.found, self.matching.class_count
        counts = np.zeros((background + 1, background + 1), np.int64)
        counted = self.detections != Outcome.UNCOUNTED
        labelled = np.append(truth.labels, background)[self.partners[counted]]
        np.add.at(counts, (labelled, found.labels[counted]), 1)
        unpaired = np.isin(self.defects, (Outcome.BADLY_PLACED, Outcome.MISSED))
        np.add.at(counts[:, background], truth.labels[unpaired], 1)
        return counts


def diagnose(matching: Matching, threshold: float) -> Diagnosis:
    """Explain what the matching left over at this confidence threshold and IoU 0.5."""
    truth, found = matching.truth, matching.found
    rows, true_rows, ious, inside = overlapping_pairs(found, found.images, truth, truth.images)
    near = ((ious >= NEAR_IOU) | (inside >= 0.5)) & ~truth.ignored[true_rows]
    rows, true_rows, ious = rows[near], true_rows[near], ious[near]
    glimpses = np.zeros(len(truth))
    np.maximum.at(glimpses, true_rows, found.scores[rows])

    counted = matching.counted(threshold)
    partners = np.where(counted, matching.partners, -1)
    correct = partners >= 0
    defects = np.where(truth.ignored, Outcome.UNCOUNTED, Outcome.MISSED)
    defects[partners[correct]] = Outcome.CORRECT

    wrong = (counted & ~correct)[rows]  # like the masks below, one entry for each near pair
    close = wrong & (ious >= IOU_THRESHOLDS[0])
    free = close & (defects[true_rows] == Outcome.MISSED)
    (confused,) = assign_greedily(found.images, rows[free], true_rows[free], ious[free], IOU_THRESHOLDS[:1])
    defects[confused[confused >= 0]] = Outcome.WRONG_CLASS

    detections = np.where(counted, Outcome.BACKGROUND, Outcome.UNCOUNTED)
    detections[rows[wrong]] = Outcome.BADLY_PLACED
    detections[rows[close]] = Outcome.DUPLICATE
    detections[confused >= 0] = Outcome.WRONG_CLASS
    detections[correct] = Outcome.CORRECT

    # One box over two cracks finds one of them, and is badly placed for the other.
    same_class = counted[rows] & (found.labels[rows] == truth.labels[true_rows])
    touched = true_rows[same_class | (detections[rows] == Outcome.BADLY_PLACED)]
    defects[touched[defects[touched] == Outcome.MISSED]] = Outcome.BADLY_PLACED
    return Diagnosis(matching, defects, detections, np.maximum(partners, confused), glimpses)


def count_outcomes(outcomes: np.ndarray, *, of_defects: bool) -> dict[str, int]:
    """Return how often each outcome that a defect, or a detection, can have occurs."""
    impossible = (Outcome.DUPLICATE, Outcome.BACKGROUND) if of_defects else (Outcome.MISSED,)
    kinds = [kind for kind in Outcome if kind not in (*impossible, Outcome.UNCOUNTED)]
    return {kind.name.lower(): int((outcomes == kind).sum()) for kind in kinds}


def is_error(outcomes: np.ndarray) -> np.ndarray:
    """Return which outcomes count against the model."""
    return (outcomes != Outcome.CORRECT) & (outcomes != Outcome.UNCOUNTED)
