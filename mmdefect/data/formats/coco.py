"""COCO: JSON files that list images, categories and annotations, with boxes as x, y, width, height."""

import json
from collections.abc import Iterator
from typing import Any

from mmdefect.data.dataset import SPLITS, Dataset
from mmdefect.data.documents import DocumentError, number
from mmdefect.data.formats.folder import Folder
from mmdefect.data.formats.labels import (
    Annotation,
    Box,
    Labels,
    Mark,
    class_name,
    enclosing_box,
    stated_size,
)
from mmdefect.data.names import folder_of, means_background, side_mentioned, stem


def read(folder: Folder) -> Labels | None:
    """Return the labels in the folder's COCO files. Classes are matched across files by name."""
    labels = Labels("coco")
    parents: set[str] = set()
    for file in [folder.chosen] if folder.chosen in folder.json else folder.json:
        document = folder.json[file]
        with labels.reading(file):
            if isinstance(document, DocumentError):
                raise document
            if (
                isinstance(document, dict)
                and "images" in document
                and {"annotations", "categories"} & {*document}
            ):
                parents |= _read_file(folder, labels, file, document)
    used = {mark.name for annotation in labels.annotations for mark in annotation.marks}
    labels.classes = [name for name in dict.fromkeys(labels.classes) if name in used or name not in parents]
    return labels if labels.annotations or labels.findings else None


def _read_file(folder: Folder, labels: Labels, file: str, document: dict[str, Any]) -> set[str]:
    """Add one file's labels, and return the names of its categories that may be no classes."""
    categories = _by_id(_records(document, "categories"), "category")
    names = {key: class_name(category.get("name")) for key, category in categories.items()}
    labels.classes += [names[key] for key in sorted(names, key=lambda key: (len(key), key))]
    records = _records(document, "annotations")
    side = side_mentioned(stem(file))
    near = "/".join(filter(None, (folder_of(file), side)))
    annotations = {}
    for key, image in _by_id(_records(document, "images"), "image").items():
        name = image.get("file_name")
        if not isinstance(name, str):
            raise DocumentError(f"image {key} has no file_name.")
        annotation = Annotation(
            file, name, None, size_hw=stated_size(image.get("height"), image.get("width"))
        )
        with labels.reading(annotation):
            annotation.image = folder.index.find(name, near)
        labels.assign(annotation.image, side)
        annotations[key] = annotation
        if records or image.get("good") is True:  # a file with no annotations only lists its images
            labels.annotations.append(annotation)
    seen = set()
    for position, record in enumerate(records):
        place = f"annotation {record['id']}" if "id" in record else f"annotations[{position}]"
        if place in seen:
            labels.note("warning", "repeated-id", file, f"{place}: the id is repeated. Both boxes are kept.")
        seen.add(place)
        owner = annotations.get(_key(record.get("image_id")))
        with labels.reading(owner or file, place=place):
            if owner is None:
                raise DocumentError(f"image_id {record.get('image_id')!r} is not among the images.")
            if (name := names.get(_key(record.get("category_id")))) is None:
                raise DocumentError(f"category_id {record.get('category_id')!r} is not among the categories.")
            ignored = any(record.get(flag) in (1, "1", "true") for flag in ("iscrowd", "ignore"))
            owner.marks.append(Mark(name, _box(record), ignored, place=place))
    parents = {
        str(c.get("supercategory")) for c in categories.values() if c.get("supercategory") != c["name"]
    }
    return parents | set(filter(means_background, names.values()))


def _records(document: dict[str, Any], key: str) -> list[dict[str, Any]]:
    records = document.get(key) or []
    if not isinstance(records, list) or not all(isinstance(record, dict) for record in records):
        raise DocumentError(f'"{key}" is not a list of objects. Export the labels again.')
    return records


def _key(value: object) -> str:
    """Tools write one id as 7, 7.0 or "7"."""
    return str(int(value) if isinstance(value, float) and value.is_integer() else value).strip()


def _by_id(records: list[dict[str, Any]], what: str) -> dict[str, dict[str, Any]]:
    found: dict[str, dict[str, Any]] = {}
    for record in records:
        if record.get("id") is None:
            raise DocumentError(f"one {what} has no id. Export the labels again.")
        if found.setdefault(_key(record["id"]), record) != record:
            raise DocumentError(
                f"the {what} id {record['id']!r} is repeated, so boxes cannot be told apart. "
                f"Give each {what} an id of its own."
            )
    return found


def _box(record: dict[str, Any]) -> Box:
    box, outline = record.get("bbox"), record.get("segmentation")
    if not box and isinstance(outline, list) and all(isinstance(part, list) for part in outline):
        points = [number(value, "a point") for part in outline for value in part]
        if len(points) >= 6:
            return enclosing_box(points)
    if not isinstance(box, list) or len(box) != 4:
        raise DocumentError(f"bbox is {box!r:.60}, where [x, y, width, height] is needed.")
    left, top, width, height = (number(value, "a value of bbox") for value in box)
    return left, top, left + width, top + height


def image_path(name: str, split: str | None) -> str:
    """Return where a written dataset keeps an image."""
    return f"images/{split}/{name}" if split else f"images/{name}"


def write(dataset: Dataset) -> Iterator[tuple[str, str]]:
    """Yield the path and text of each side's file. Image names are relative to the dataset's folder."""
    categories = [{"id": index, "name": name} for index, name in enumerate(dataset.classes, 1)]
    for split in (*SPLITS, None):
        images: list[dict[str, Any]] = []
        annotations: list[dict[str, Any]] = []
        for sample in dataset.samples:
            if sample.split != split or not sample.labelled:
                continue
            height, width = sample.size_hw
            images.append({"id": len(images) + 1, "file_name": sample.file, "width": width, "height": height})
            if sample.good:
                images[-1]["good"] = True
            for box, label, ignored in zip(sample.boxes.tolist(), sample.labels, sample.ignored, strict=True):
                bbox = [round(value, 4) for value in (box[0], box[1], box[2] - box[0], box[3] - box[1])]
                annotations.append(
                    {
                        "id": len(annotations) + 1,
                        "image_id": len(images),
                        "category_id": int(label) + 1,
                        "bbox": bbox,
                        "area": round(bbox[2] * bbox[3], 4),
                        "iscrowd": int(ignored),
                    }
                )
        if images:
            document = {"info": {}, "images": images, "annotations": annotations, "categories": categories}
            yield f"annotations/{split or 'all'}.json", json.dumps(document) + "\n"
