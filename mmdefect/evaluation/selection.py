"""Which images ``test`` scores, and how they relate to those that a run has seen."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from mmdefect.data.dataset import Dataset, Sample, Split
from mmdefect.errors import InputError, suggestion
from mmdefect.pages.wording import counted

_ROLES = {"train": "training image", "val": "validation image"}


class Seen(Protocol):
    """An image of a run's split."""

    @property
    def file(self) -> str: ...
    @property
    def split(self) -> str: ...
    @property
    def group(self) -> str | None: ...
    @property
    def digest(self) -> str: ...


@dataclass(frozen=True)
class Selection:
    """The images to score, and what a reader must be told about that choice."""

    samples: list[Sample]
    split: str
    warnings: list[str]


def select(dataset: Dataset, seen: Sequence[Seen]) -> Selection:
    """Return the test split, or else the validation split, or else all that the run has not seen.

    A split is someone's decision, so it is scored as it stands and its overlap is reported.
    """
    splits: tuple[Split, ...] = ("test", "val")
    for split in splits:
        if samples := dataset.subset(split):
            return Selection(
                samples, split, _unlabelled(each for each in dataset.samples if each.split == split)
            )
    labelled = [sample for sample in dataset.samples if sample.labelled]
    if not labelled:
        raise InputError(f"{dataset.root}: no image is labelled. If these are good parts, say --assume-good.")
    warnings, known = _unlabelled(dataset.samples), overlap(dataset, labelled, seen)
    if 0 < len(known) < len(labelled):
        names = ", ".join(labelled[position].file for position in list(known)[:3])
        more = f" and {len(known) - 3:,} more" if len(known) > 3 else ""
        warnings.append(f"Left out, for overlap with the run's training or validation images: {names}{more}.")
        labelled = [sample for position, sample in enumerate(labelled) if position not in known]
    return Selection(labelled, "all", warnings)


def _unlabelled(samples: Iterable[Sample]) -> list[str]:
    count = sum(not sample.labelled for sample in samples)
    return [f"Left out, for want of labels: {counted(count, 'image')}."] if count else []


def overlap(dataset: Dataset, samples: Sequence[Sample], seen: Iterable[Seen]) -> dict[int, str]:
    """Return the positions of the samples that repeat a training or validation image or its part, and how.

    Only content is compared. Two datasets can use the same file and group names for different parts.
    """
    used = sorted(
        (image for image in seen if image.split in _ROLES), key=lambda image: image.split == "train"
    )
    copies = {image.digest: f"{_ROLES[image.split]} {image.file}" for image in used}
    relatives = {
        each.group: copies[each.digest] for each in dataset.samples if each.group and each.digest in copies
    }
    found = {}
    for position, sample in enumerate(samples):
        if sample.digest in copies:
            found[position] = f"the same file as {copies[sample.digest]}"
        elif sample.group in relatives:
            found[position] = f"in one group with {relatives[sample.group]}"
    return found


def with_classes(dataset: Dataset, classes: Sequence[str]) -> Dataset:
    """Return the dataset numbered as a model's ``classes`` are, by name. A class that it lacks is refused."""
    used = {int(label) for sample in dataset.samples for label in sample.labels}
    for name in (dataset.classes[label] for label in sorted(used)):
        if name not in classes:
            raise InputError(
                f"{dataset.root}: has the class {name!r}, but the model knows {', '.join(map(repr, classes))}."
                f"{suggestion(name, classes)} Rename it in the labels, or train a model that knows it."
            )
    numbers = np.array([classes.index(name) if name in classes else -1 for name in dataset.classes], np.int64)
    samples = tuple(replace(sample, labels=numbers[sample.labels]) for sample in dataset.samples)
    return replace(dataset, classes=tuple(classes), samples=samples)
