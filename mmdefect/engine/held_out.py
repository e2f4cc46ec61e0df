"""Which images ``test`` scores, and what a reader must be told about that choice."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from mmdefect.data.dataset import Dataset, Sample
from mmdefect.data.editing import edit_classes
from mmdefect.data.fingerprint import content_digest, fingerprint
from mmdefect.data.preparation import examine, stop_on_errors
from mmdefect.data.reading import read_dataset
from mmdefect.engine.run import Run
from mmdefect.errors import InputError, suggestion
from mmdefect.evaluation.overlap import Overlap, Seen, find_overlap
from mmdefect.files import StrPath
from mmdefect.pages.wording import counted


@dataclass(frozen=True)
class HeldOut:
    """The images to score, with their classes numbered as the first run's are."""

    dataset: Dataset
    samples: list[Sample]
    split: str  # "test", "val" or "all"
    own: bool  # the run's own dataset and split
    overlaps: list[Overlap]  # with each run
    warnings: list[str]


def hold_out(
    runs: Sequence[Run],
    data: StrPath | None,
    split_file: StrPath | None,
    groups: str | None,
    assume_good: bool,
) -> HeldOut:
    """Return the test split, or else the validation split, or else all that the runs have not seen.

    A split is someone's decision, so it is scored as it stands, whatever its overlap with training.
    """
    run = runs[0]
    own = split_file is None and (data is None or _holds_own_images(run, data))
    if own and (groups or assume_good):
        raise InputError(
            "--groups and --assume-good are for other data. The run's own is read as in training."
        )
    dataset, warnings = (
        own_dataset(run, data) if own else _other_dataset(run, data, split_file, groups, assume_good)
    )
    dataset = with_classes(dataset, run.record.classes)

    split = "test" if dataset.subset("test") else "val" if dataset.subset("val") else "all"
    if split == "all" and (own or split_file):
        raise InputError(
            f"{split_file or run.folder}: has no test or val images. Give some to test on with --data."
        )
    listed = [sample for sample in dataset.samples if split in ("all", sample.split)]
    samples = [sample for sample in listed if sample.labelled]
    if not samples:
        raise InputError(f"{dataset.root}: no image is labelled. If these are good parts, say --assume-good.")
    if len(samples) < len(listed):
        warnings.append(
            f"Left out, for want of usable labels: {counted(len(listed) - len(samples), 'image')}."
        )

    reused = [split == "val" and _validated_on(each, samples) for each in runs]
    if any(reused):
        warnings.append(
            "There is no test split. These validation images also chose the checkpoint and the threshold, so the "
            "scores are higher than new parts would give."
        )
    overlaps = [
        find_overlap(
            dataset, samples, _seen(each, dataset.root if own and each is run else None, val=not flagged)
        )
        for each, flagged in zip(runs, reused, strict=True)
    ]
    known = {
        file: how
        for overlap in reversed(overlaps)
        for file, how in overlap.files.items()
        if file not in overlap.doubtful
    }
    if split == "all" and 0 < len(known) < len(samples):
        examples = "; ".join(f"{file} is {known[file]}" for file in list(known)[:2])
        warnings.append(
            f"Left out, for overlap with training: {counted(len(known), 'image')}. For instance, {examples}."
        )
        samples = [sample for sample in samples if sample.file not in known]
    return HeldOut(dataset, samples, split, own, overlaps, warnings)


def _holds_own_images(run: Run, data: StrPath) -> bool:
    """Whether ``data`` has the run's whole split, with the very images that the run would be scored on."""
    root = Path(data) if Path(data).is_dir() else Path(data).parent
    held_out = [image for image in run.images if image.split != "train"]
    return (
        bool(held_out)
        and all((root / image.file).is_file() for image in run.images)
        and all(content_digest((root / image.file).read_bytes()) == image.digest for image in held_out)
    )


def own_dataset(run: Run, data: StrPath | None) -> tuple[Dataset, list[str]]:
    """Return the run's dataset with all its held-out images: a score without some of them is no score."""
    dataset = run.dataset(data)
    present = {sample.file for sample in dataset.samples if sample.labelled}
    for image in run.images:
        if image.split != "train" and image.file not in present:
            raise InputError(
                f"{dataset.root / image.file}: this {image.split} image has lost its labels. Restore them."
            )
    changed = fingerprint(dataset) != run.record.data["fingerprint"]
    return dataset, ["The dataset's images or labels have changed since training."] if changed else []


def _other_dataset(
    run: Run, data: StrPath | None, split_file: StrPath | None, groups: str | None, assume_good: bool
) -> tuple[Dataset, list[str]]:
    """Return an audited dataset with the split that it came with or was given, if any."""
    settings = run.record.request["data"]
    if data is None:
        data, groups, assume_good = (
            settings["root"],
            groups or settings["groups"],
            assume_good or settings["assume_good"],
        )
    given = read_dataset(data, assume_good=assume_good)
    given = edit_classes(given, [name for name in settings["drop_classes"] if name in given.classes])
    dataset = examine(given, split_file=split_file, groups=groups)
    stop_on_errors(dataset)
    if split_file is None:  # undo the split that training would have made
        pairs = zip(dataset.samples, given.samples, strict=True)
        dataset = replace(
            dataset, samples=tuple(replace(sample, split=first.split) for sample, first in pairs)
        )
    return dataset, []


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


def _validated_on(run: Run, samples: Sequence[Sample]) -> bool:
    digests = {image.digest for image in run.images if image.split == "val"}
    return all(sample.digest in digests for sample in samples)


def _seen(run: Run, moved_to: Path | None, *, val: bool) -> list[Seen]:
    root = moved_to or Path(run.record.data["root"])
    roles = {"val": "validation", "train": "training"} if val else {"train": "training"}
    return [
        Seen(f"{role} image {image.file}", root / image.file, image.digest)
        for split, role in roles.items()
        for image in run.images
        if image.split == split
    ]
