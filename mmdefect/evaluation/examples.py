"""Which images a report shows, and what it says under each."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from mmdefect.evaluation.assessment import Assessment, ImageSet
from mmdefect.evaluation.diagnosis import Outcome, is_error
from mmdefect.evaluation.suspects import Suspect
from mmdefect.pages.wording import counted, shortened

MAX_CANDIDATES = 300
MOST_ALIKE = 3  # wrong verdicts on one class, before other errors get their turn

SUSPICIONS = {
    "repeated": "Labelled twice: this {name} box lies on another.",
    "other_class": "Wrong class? This outscores most correct {name} detections.",
    "unlabelled": "Label missing? This outscores most correct {name} detections.",
    "nothing_there": "Nothing there? The model finds most {name} defects, but no trace of this.",
}


@dataclass(frozen=True, eq=False)
class Example:
    """An image worth looking at."""

    image: int
    label: int
    caption: str
    focus: np.ndarray | None = None  # (4,) xyxy: the place that the caption speaks of
    alarm: str = ""  # the wrong verdict, if the part got one


def typical(images: ImageSet, assessment: Assessment) -> Iterator[Example]:
    """Defective images drawn at random, so that this gallery flatters nothing."""
    truth, outcomes = images.truth, assessment.diagnosis.defects
    rows = np.flatnonzero(~truth.ignored)
    defects = np.bincount(truth.images[rows], minlength=truth.image_count)
    found = np.bincount(truth.images[outcomes == Outcome.CORRECT], minlength=truth.image_count)
    _, wrong = _errors(assessment)
    firsts = rows[np.unique(truth.images[rows], return_index=True)[1]]
    for row in np.random.default_rng(0).permutation(firsts):
        image = int(truth.images[row])
        yield Example(
            image,
            truth.labels[row],
            f"Found {found[image]} of {defects[image]}, with {counted(wrong[image], 'wrong box')}.",
        )


def best_detections(images: ImageSet, assessment: Assessment) -> Iterator[Example]:
    """Failed images drawn at random, each with the detection that scored highest in it."""
    found = assessment.matching.found
    firsts = np.unique(found.images, return_index=True)[1]
    for row in np.random.default_rng(1).permutation(
        firsts[found.scores[firsts] >= assessment.scores.threshold]
    ):
        caption = f"{_name(images, found.labels[row])} at {found.scores[row]:.2f}."
        yield Example(int(found.images[row]), found.labels[row], caption, found.boxes([row])[0])


def misses(images: ImageSet, assessment: Assessment) -> Iterator[Example]:
    """Defects that were not found: on escaped parts first, then those that the model saw least of."""
    truth, diagnosis = images.truth, assessment.diagnosis
    escaped = assessment.parts.top_scores[truth.images] < assessment.scores.threshold
    order = np.lexsort((-truth.xywh[:, 2:].prod(axis=1), diagnosis.glimpses, ~escaped))
    for row in order[is_error(diagnosis.defects[order])]:
        glimpse = diagnosis.glimpses[row]
        what = {
            Outcome.WRONG_CLASS: "taken for another class",
            Outcome.BADLY_PLACED: "seen, but no box fits it",
            Outcome.MISSED: f"missed; the best box near it scores {glimpse:.3f}"
            if glimpse
            else "not seen at all",
        }[diagnosis.defects[row]]
        caption, alarm = f"{_name(images, truth.labels[row])}: {what}.", "Escaped" if escaped[row] else ""
        yield Example(int(truth.images[row]), truth.labels[row], caption, truth.boxes([row])[0], alarm)


def false_alarms(images: ImageSet, assessment: Assessment) -> Iterator[Example]:
    """Wrong detections, surest first: on good parts, then away from any defect, then the other kinds."""
    found, outcomes = assessment.matching.found, assessment.diagnosis.detections
    kinds = {
        Outcome.BACKGROUND: "where nothing is labelled",
        Outcome.WRONG_CLASS: "on a defect of another class",
        Outcome.BADLY_PLACED: "badly placed",
        Outcome.DUPLICATE: "on a defect that already has a box",
    }
    rejected = assessment.parts.good[found.images]
    rows = np.flatnonzero(is_error(outcomes))
    for row in rows[np.lexsort((outcomes[rows] != Outcome.BACKGROUND, ~rejected[rows]))]:
        caption = f"{_name(images, found.labels[row])} at {found.scores[row]:.2f}, {kinds[outcomes[row]]}."
        alarm = "Good part failed" if rejected[row] else ""
        yield Example(int(found.images[row]), found.labels[row], caption, found.boxes([row])[0], alarm)


def doubtful_labels(images: ImageSet, suspects: Sequence[Suspect]) -> Iterator[Example]:
    """The suspects, in their order."""
    for suspect in suspects:
        caption = SUSPICIONS[suspect.kind].format(name=_name(images, suspect.label))
        yield Example(suspect.image, suspect.label, caption, np.array(suspect.box))


def disagreements(images: ImageSet, first: Assessment, second: Assessment) -> Iterator[Example]:
    """The images on which the two models' errors differ most, in favour of each by turns."""
    (our_misses, our_alarms), (their_misses, their_alarms) = _errors(first), _errors(second)
    lead = their_misses + their_alarms - our_misses - our_alarms
    ahead, behind = (np.argsort(-side * lead, kind="stable")[: (side * lead > 0).sum()] for side in (1, -1))
    turns = np.concatenate([np.arange(len(ahead)), np.arange(len(behind))])
    for image in np.concatenate([ahead, behind])[np.argsort(turns, kind="stable")]:
        caption = (
            f"Defects not found: {our_misses[image]} against {their_misses[image]}. "
            f"Wrong boxes: {our_alarms[image]} against {their_alarms[image]}."
        )
        yield Example(int(image), int(lead[image] > 0), caption)


def varied(examples: Iterable[Example], groups: np.ndarray) -> list[Example]:
    """Reorder the first examples for a gallery: one of each part, wrong verdicts first, and classes by turns."""
    seen: set[int] = set()
    turns: Counter[tuple[str, int]] = Counter()
    ranked: list[tuple[bool, int, int, Example]] = []
    for example in examples:
        if groups[example.image] not in seen:
            seen.add(groups[example.image])
            turns[example.alarm, example.label] += 1
            turn = turns[example.alarm, example.label]
            ranked.append((not example.alarm or turn > MOST_ALIKE, turn, len(ranked), example))
            if len(ranked) == MAX_CANDIDATES:
                break
    return [example for *_, example in sorted(ranked)]


def _errors(assessment: Assessment) -> list[np.ndarray]:
    """Return for each image the number of defects not found, and of wrong detections."""
    matching, diagnosis = assessment.matching, assessment.diagnosis
    return [
        np.bincount(table.images[is_error(outcomes)], minlength=matching.truth.image_count)
        for table, outcomes in ((matching.truth, diagnosis.defects), (matching.found, diagnosis.detections))
    ]


def _name(images: ImageSet, label: int) -> str:
    return (
        f"\u201c\u2068{shortened(images.classes[label], 40)}\u2069\u201d"  # isolated, for right-to-left names
    )
