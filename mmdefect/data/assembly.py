"""Joining a folder's images and labels into a dataset, and deciding which parts are known to be good."""

from collections import Counter

import numpy as np

from mmdefect.data.dataset import Dataset, Sample, Split
from mmdefect.data.formats.folder import Folder
from mmdefect.data.formats.labels import Annotation, Labels, Mark
from mmdefect.data.images import ImageError, read_header
from mmdefect.data.names import folder_of, holds_good_parts, means_good, side_of
from mmdefect.data.placing import place_marks
from mmdefect.progress import progress


def assemble(folder: Folder, labels: Labels, assume_good: bool) -> Dataset:
    """Return the dataset. An image is good only if a label file, its folder or ``assume_good`` says so."""
    annotations, strays = _one_for_each_image(labels)
    used = {mark.name for annotation in labels.annotations for mark in annotation.marks}
    classes = tuple(dict.fromkeys([*labels.classes, *sorted(used)]))
    numbers = {name: number for number, name in enumerate(classes)}
    images = [image for image in folder.images if image in annotations or image not in labels.not_photos]
    sides = _sides(labels, annotations, images)
    with_labels = {sides[image] for image in annotations}
    samples = []
    for image in progress(images, "Reading image sizes"):
        annotation = annotations.get(image)
        try:
            header = read_header(folder.root / image)
        except ImageError as error:
            labels.note("error", "bad-image", image, error.reason)
            strays += annotation.marks if annotation else []
            continue
        marks = place_marks(labels, annotation, header) if annotation else []
        filed_as_good = holds_good_parts(folder_of(image))
        if annotation:
            labelled = bool(marks) or not annotation.doubtful
            if filed_as_good and not all(means_good(mark.name) for mark in marks):
                message = "is in a folder of good parts, but has boxes, so it counts as defective."
                labels.note("warning", "defect-among-good", image, message)
        else:
            labelled = filed_as_good or (assume_good and sides[image] in with_labels)
            if not labelled:
                _note_unlabelled(labels, image, sides[image], sides[image] in with_labels)
        samples.append(
            Sample(
                image,
                header.size_hw,
                np.array([mark.box for mark in marks], np.float64).reshape(-1, 4),
                np.array([numbers[mark.name] for mark in marks], np.int64),
                np.array([mark.ignored for mark in marks], bool),
                labelled,
                sides[image],
            )
        )
    _note_good_without_labels(labels, [s.file for s in samples if s.good and s.file not in annotations])
    stray_labels = tuple(numbers[mark.name] for mark in strays)
    return Dataset(folder.root, labels.format, classes, tuple(samples), tuple(labels.findings), stray_labels)


def _one_for_each_image(labels: Labels) -> tuple[dict[str, Annotation], list[Mark]]:
    """Return each image's annotation, and the marks that have no image."""
    annotations: dict[str, Annotation] = {}
    strays: list[Mark] = []
    copies = set()
    for annotation in labels.annotations:
        source, line = annotation.source, annotation.line
        if annotation.image is None:
            strays += annotation.marks
            if not annotation.doubtful:  # else its error is already noted
                message = (
                    f"the image {annotation.name!r} is missing from DATA. Put it there, or delete its labels."
                )
                labels.note(
                    "error" if annotation.marks else "warning", "missing-image", source, message, line
                )
            continue
        first = annotations.setdefault(annotation.image, annotation)
        if first is annotation:
            continue
        if _content(first) != _content(annotation):
            message = (
                f"labels {annotation.image} in another way than {first.source} does. "
                "Delete the one that is wrong."
            )
            first.doubtful = True
            labels.note("error", "conflicting-labels", source, message, line)
        elif source not in copies:
            copies.add(source)
            labels.note(
                "info", "repeated-labels", source, f"repeats labels of {first.source}, which count once."
            )
    return annotations, strays


def _content(annotation: Annotation) -> Counter[object]:
    return Counter((mark.name, mark.box, mark.ignored) for mark in annotation.marks)


def _sides(labels: Labels, annotations: dict[str, Annotation], images: list[str]) -> dict[str, Split | None]:
    """Return each image's side: as stated, else by its folder, else by its label file's folder."""
    sides: dict[str, Split | None] = {}
    shared = []
    for image in images:
        stated, filed = labels.sides.get(image, set()), side_of(folder_of(image))
        if not stated:
            source = annotations[image].source if image in annotations else ""
            sides[image] = filed or side_of(folder_of(source))
        elif len(stated) > 1 and filed in stated:
            sides[image] = filed
        else:  # what was trained on can judge nothing, and what is scored must choose nothing
            sides[image] = "train" if "train" in stated else "test" if "test" in stated else "val"
            shared += [image] * (len(stated) > 1)
    for image in shared:
        both = " and ".join(sorted(labels.sides[image]))
        labels.note(
            "warning", "two-sides", image, f"is listed for {both}; it is used for {sides[image]} only."
        )
    return sides


def _note_unlabelled(labels: Labels, image: str, side: Split | None, among_labelled: bool) -> None:
    if side and not among_labelled:
        message = f"is in the {side} split, which has no labels, so it is neither trained on nor scored."
        labels.note("warning", "unlabelled-split", image, message)
    else:
        message = (
            "has no labels, so it is neither trained on nor scored. "
            "If such parts are good, move them to a folder named `good`, or pass --assume-good."
        )
        labels.note("warning", "unlabelled", image, message)


def _note_good_without_labels(labels: Labels, images: list[str]) -> None:
    for place, count in Counter(map(folder_of, images)).items():
        reason = "the folder's name" if holds_good_parts(place) else "--assume-good"
        labels.note(
            "info", "good-folder", place or ".", f"{count} images without labels count as good, by {reason}."
        )
