"""YOLO: a text file for each image, with a class number and a box or polygon in fractions on each line."""

import re
from collections.abc import Iterator

import yaml

from mmdefect.data.dataset import SPLITS, Dataset, Sample
from mmdefect.data.documents import DocumentError, number, read_lines
from mmdefect.data.formats.folder import Folder
from mmdefect.data.formats.labels import Annotation, Box, Labels, Mark, enclosing_box
from mmdefect.data.formats.yolo_layout import class_lists, read_description
from mmdefect.data.names import folded, folder_of, shared_start, side_named, side_of, stem
from mmdefect.progress import progress

_IGNORED = ".ignored"  # YOLO has no ignored regions, so they lie beside the label file in rows of its form


def read(folder: Folder) -> Labels | None:
    """Return the labels in the folder's YOLO files."""
    labels = Labels("yolo")
    described = read_description(folder, labels)
    lists = class_lists(folder, labels)
    files = [file for file in folder.ending(".txt") if file not in lists and _is_label_file(folder, file)]
    if not files or not (described or lists or any(_starts_with_row(folder, file) for file in files)):
        return None
    classes = {near: described or _nearest(lists, near) for near in sorted(set(map(folder_of, files)))}
    labels.classes = [name for each in classes.values() for name in each.values()]
    for file, listed in lists.items():
        if described and list(listed.values()) != list(described.values()):
            message = "lists other classes than the YAML file, which is followed. Check their order."
            labels.note("warning", "class-lists", file, message)
    regions = set(folder.ending(_IGNORED))
    for file in progress(files, "Reading labels"):
        annotation = folder.annotation(labels, file)
        annotation.relative = True
        _read_rows(folder, labels, annotation, file, classes[folder_of(file)])
        if (beside := file[:-4] + _IGNORED) in regions:
            _read_rows(folder, labels, annotation, beside, classes[folder_of(file)])
    if not labels.classes:
        labels.classes = sorted({mark.name for each in labels.annotations for mark in each.marks}, key=int)
        message = "No data.yaml or classes.txt names the classes, so they are called by their numbers."
        labels.note("warning", "class-lists", ".", message)
    if labels.sides:
        _leave_out_unlisted(labels)
    return labels


def _is_label_file(folder: Folder, file: str) -> bool:
    if side_named(stem(file)) and not folder.index.has_stem(stem(file)):  # train.txt, or test_001.txt
        return _starts_with_row(folder, file)
    if folder.index.has_stem(stem(file).removesuffix(".jpg")):
        return True
    in_labels = "labels" in folded(file).split("/") and not folded(stem(file)).startswith("readme")
    return in_labels or _starts_with_row(folder, file)


def _starts_with_row(folder: Folder, file: str) -> bool:
    try:
        lines = read_lines(folder.root / file)
        return bool(lines) and max(_parse(lines[0][1])[1]) < 1.5
    except DocumentError:
        return False


def _nearest(lists: dict[str, dict[int, str]], near: str) -> dict[int, str]:
    def distance(file: str) -> tuple[int, int]:
        return -shared_start(folder_of(file).split("/"), near.split("/")), file.count("/")

    return lists[min(lists, key=distance)] if lists else {}


def _read_rows(
    folder: Folder, labels: Labels, annotation: Annotation, file: str, classes: dict[int, str]
) -> None:
    with labels.reading(annotation):
        for line, text in read_lines(folder.root / file):
            try:
                index, box = _parse(text)
                if classes and index not in classes:
                    raise DocumentError(
                        f"class {index} does not exist; the dataset lists {len(classes)} classes "
                        f"({min(classes)} to {max(classes)}). If your labels count from 1, subtract 1 from "
                        "each. Otherwise add the missing name."
                    )
            except DocumentError as error:
                with labels.reading(annotation, line):
                    raise error
            else:
                annotation.marks.append(
                    Mark(classes.get(index, str(index)), box, file != annotation.source, line)
                )


def _parse(text: str) -> tuple[int, Box]:
    fields = text.partition("#")[0].split()
    if len(fields) < 5 or fields[0][-1] in ",;":
        fields = re.split(r"\s*;\s*" if ";" in text else r"\s*,\s*|\s+", text.rstrip(",;"))
    if len(fields) < 5 or len(fields) % 2 == 0:
        raise DocumentError(
            f"the row has {len(fields)} values, where a class and then four (centre x, centre y, width, "
            "height) or a polygon's pairs are needed."
        )
    index, *values = (number(field.replace(",", "."), "a value") for field in fields)
    if index < 0 or not index.is_integer():
        raise DocumentError(f"the class is {fields[0]}, where a whole number from 0 is needed.")
    if len(values) > 4:
        return int(index), enclosing_box(values)
    x, y, width, height = values
    return int(index), (x - width / 2, y - height / 2, x + width / 2, y + height / 2)


def _leave_out_unlisted(labels: Labels) -> None:
    """Labels that the description does not cover may number their classes in another order."""
    for annotation in labels.annotations:
        image = annotation.image
        if image and annotation.marks and image not in labels.sides and not side_of(folder_of(image)):
            annotation.marks, annotation.doubtful = [], True
            message = "is on none of the YAML file's sides, so it is left out. Add it to one to use it."
            labels.note("warning", "unlisted", image, message)


def image_path(name: str, split: str | None) -> str:
    """Return where a written dataset keeps an image."""
    return f"images/{split or 'all'}/{name}"


def write(dataset: Dataset) -> Iterator[tuple[str, str]]:
    """Yield the path and text of the description and of each label file."""
    sides = {sample.split for sample in dataset.samples}
    description: dict[str, object] = {split: f"images/{split}" for split in SPLITS if split in sides}
    description["names"] = dict(enumerate(dataset.classes))
    yield "data.yaml", yaml.safe_dump(description, allow_unicode=True, sort_keys=False)
    for sample in dataset.samples:
        path = f"labels/{sample.split or 'all'}/{stem(sample.file)}"
        if sample.labelled:
            yield f"{path}.txt", _rows(sample, ignored=False)
        if sample.ignored.any():
            yield path + _IGNORED, _rows(sample, ignored=True)


def _rows(sample: Sample, *, ignored: bool) -> str:
    height, width = sample.size_hw
    chosen = sample.ignored == ignored
    boxes = sample.boxes[chosen] / (width, height, width, height)
    return "".join(
        f"{label} {(x1 + x2) / 2:.10f} {(y1 + y2) / 2:.10f} {x2 - x1:.10f} {y2 - y1:.10f}\n"
        for label, (x1, y1, x2, y2) in zip(sample.labels[chosen], boxes, strict=True)
    )
