"""How much a dataset holds."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from mmdefect.data.dataset import SPLITS, Dataset, Sample


@dataclass(frozen=True)
class Counts:
    """The size of a dataset or of one of its sides."""

    images: int
    good_images: int
    defective_images: int
    groups: int  # different parts among the labelled images
    boxes: dict[str, int]

    def __str__(self) -> str:
        return f"{self.defective_images:,} defective and {self.good_images:,} good images in {self.groups:,} groups"


def count(classes: Sequence[str], samples: Sequence[Sample]) -> Counts:
    """Return the counts of these samples."""
    labelled = [sample for sample in samples if sample.labelled]
    good = sum(sample.good for sample in labelled)
    boxes = Counter(label for sample in samples for label in sample.labels.tolist())
    groups = len({sample.group or sample.file for sample in labelled})
    return Counts(
        len(samples), good, len(labelled) - good, groups, {name: boxes[n] for n, name in enumerate(classes)}
    )


def count_sides(dataset: Dataset) -> dict[str, Counts]:
    """Return the counts of each side that has images."""
    sides = {side: [sample for sample in dataset.samples if sample.split == side] for side in SPLITS}
    return {side: count(dataset.classes, samples) for side, samples in sides.items() if samples}
