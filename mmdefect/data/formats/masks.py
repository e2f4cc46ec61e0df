"""Masks: an image for each photo, black where the surface is good. Each connected region becomes a box."""

import re
from collections.abc import Callable

import numpy as np

from mmdefect.data.formats.folder import Folder
from mmdefect.data.formats.labels import Annotation, Labels, Mark
from mmdefect.data.formats.mask_regions import COLOUR, MIN_AREA, Regions, read_regions
from mmdefect.data.formats.yolo_layout import class_lists
from mmdefect.data.index import ImageIndex
from mmdefect.data.listing import suffix
from mmdefect.data.names import (
    MASK_WORDS,
    SIDES,
    folded,
    folder_of,
    holds_good_parts,
    means_background,
    stem,
    telling_parts,
    words,
)
from mmdefect.progress import progress

_ENDING = re.compile(r"[_. -](mask|label|gt|seg)$", re.IGNORECASE)
_PHOTO_WORDS = {"image", "images", "img", "imgs"}
_Masks = list[tuple[Annotation, Regions]]


def mask_files(folder: Folder) -> dict[str, str]:
    """Return the image files that are named like masks, each with the name of its photo."""
    others = {folded(image.rpartition(".")[0]) for image in folder.images if suffix(image) != ".png"}
    places = {place: _holds_masks(place) for place in set(map(folder_of, folder.images))}
    found = {}
    for image in folder.images:
        name = _ENDING.sub("", stem(image))
        beside = suffix(image) == ".png" and folded(image[:-4]) in others
        if beside or places[folder_of(image)] or name != stem(image):
            found[image] = name
    return found if len(found) < len(folder.images) else {}


def _holds_masks(place: str) -> bool:
    for part in reversed(place.split("/")):
        said = set(words(part)) - {*SIDES, "binary", "defect", "ground"}
        if said and said <= MASK_WORDS | _PHOTO_WORDS | {"segmentationobject"}:
            return not said <= _PHOTO_WORDS
    return False


def read(folder: Folder) -> Labels | None:
    """Return the labels in the folder's masks. Classes come from their values, or else from their folders."""
    files = mask_files(folder)
    labels = Labels("masks", not_photos=set(files))
    photos = ImageIndex(folder.root, (image for image in folder.images if image not in files))
    if not any(photos.has_stem(name) or photos.has_stem(stem(file)) for file, name in files.items()):
        return None
    masks: _Masks = []
    for file, name in progress(files.items(), "Reading masks"):
        annotation = Annotation(file, name, None)
        labels.annotations.append(annotation)
        with labels.reading(annotation):
            photo = photos.find(name, folder_of(file)) or photos.find(stem(file), folder_of(file))
            annotation.image = photo if photo and not photos.is_far(photo, folder_of(file)) else None
            masks.append((annotation, read_regions(folder.root / file)))
            annotation.size_hw = masks[-1][1].size_hw
    values = {value for _, regions in masks for value in regions.by_value}
    soft = any(regions.soft for _, regions in masks)
    if soft or len(values) < 2 or values == {1, 255}:
        _mark_by_folder(labels, masks, soft)
    else:
        _mark_by_value(folder, labels, masks, values)
    if masks and np.median([r.bright[:, 4].sum() / np.prod(r.size_hw) for _, r in masks]) > 0.9:
        message = "The masks are mostly white. Defects must be white on black: invert the masks."
        labels.note("error", "bad-label", ".", message)
    _join_masks_of_one_photo(labels)
    return labels


def _mark_by_value(folder: Folder, labels: Labels, masks: _Masks, values: set[int]) -> None:
    listed = next(iter(class_lists(folder, labels).values()), {})
    if listed and not any(map(means_background, list(listed.values())[:2])):
        listed = {value + 1: name for value, name in listed.items()}
    elif listed.get(0) == "__ignore__":  # LabelMe numbers it -1
        listed = {value - 1: name for value, name in listed.items()}
    if not values <= listed.keys():
        listed = {
            value: f"colour_{value - COLOUR:06x}" if value >= COLOUR else str(value) for value in values
        }
        message = "Each value in the masks is a class. A classes.txt can name the values 1, 2, 3 and so on."
        labels.note("info", "mask-classes", ".", message)
    labels.classes = [listed[value] for value in sorted(values)]
    for annotation, regions in masks:
        for value, found in regions.by_value.items():
            _mark(labels, annotation, listed[value], found, soft=False)


def _mark_by_folder(labels: Labels, masks: _Masks, soft: bool) -> None:
    name_of = _folder_classes(masks)
    for annotation, regions in masks:
        name = name_of(annotation)
        found = regions.bright
        if regions.by_value and not (soft and len(found)):
            found = np.vstack(list(regions.by_value.values()))
        _mark(labels, annotation, name or "defect", found, regions.soft)
        sorted_as_defect = name and _place(annotation.image or "") == _place(annotation.source)
        if not annotation.marks and (sorted_as_defect or not regions.empty):
            annotation.doubtful = True
            what = f"is empty, yet filed under {name}" if regions.empty else "is too faint to give a box"
            message = (
                f"{what}, so its photo is left out. Draw the defect, or move the photo to a `good` folder."
            )
            labels.note("warning", "no-box", annotation.source, message)


def _place(file: str) -> str:
    parts = [part for part in telling_parts(folder_of(file)) if part not in SIDES]
    return parts[-1] if parts else ""


def _folder_classes(masks: _Masks) -> Callable[[Annotation], str]:
    """Return what names a mask's class. It gives "" where folders stand for parts or batches instead."""

    def place(annotation: Annotation) -> str:
        good = holds_good_parts(folder_of(annotation.image or annotation.source))
        return "" if good else _place(annotation.source) or _place(annotation.image or "")

    places = {place(annotation) for annotation, _ in masks} - {""}
    filed = [not r.empty for a, r in masks if place(a) and place(a) == _place(a.image or "")]
    numbered = len(places) > 10 and len({tuple(words(name)) for name in places}) == 1
    if numbered or (filed and np.mean(filed) < 0.75):
        return lambda _: ""
    everywhere = {_place(annotation.source) for annotation, _ in masks}
    codes = {code[0] if (code := re.match(r"[A-Z]{1,4}[_-]", name)) else "" for name in everywhere}
    shared = codes.pop() if len(codes) == 1 < len(everywhere) else ""
    return lambda annotation: place(annotation).removeprefix(shared)  # MT_Crack is Crack


def _mark(labels: Labels, annotation: Annotation, name: str, found: np.ndarray, soft: bool) -> None:
    """Add a box for each region. Crumbs are dropped, unless a crisp mask has nothing else."""
    large = found[:, 4] >= MIN_AREA
    if (soft or large.any()) and not large.all():
        message = f"{np.count_nonzero(~large)} of its regions are under {MIN_AREA} pixels and give no box."
        labels.note("info", "crumbs", annotation.source, message)
        found = found[large]
    annotation.marks += [Mark(name, (x, y, x + w, y + h)) for x, y, w, h, _ in found.tolist()]


def _join_masks_of_one_photo(labels: Labels) -> None:
    """Some datasets have a mask for each class."""
    joined: dict[str, Annotation] = {}
    for annotation in labels.annotations:
        first = joined.setdefault(annotation.image or annotation.source, annotation)
        if first.size_hw != annotation.size_hw:
            joined[annotation.source] = annotation
        elif first is not annotation:
            first.marks = list(dict.fromkeys(first.marks + annotation.marks))
            first.doubtful |= annotation.doubtful
    labels.annotations = list(joined.values())
