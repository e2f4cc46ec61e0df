"""Pascal VOC: an XML file for each image. Pixels count from 1, and a box includes both its corners."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from mmdefect.data.dataset import SPLITS, Dataset
from mmdefect.data.documents import DocumentError, number, read_xml
from mmdefect.data.formats.folder import Folder
from mmdefect.data.formats.labels import Box, Labels, Mark, class_name, enclosing_box, stated_size
from mmdefect.data.names import stem
from mmdefect.progress import progress

_CORNERS = ("xmin", "ymin", "xmax", "ymax")


def read(folder: Folder) -> Labels | None:
    """Return the labels in the folder's VOC files."""
    labels = Labels("voc")
    for file in progress(folder.ending(".xml"), "Reading labels"):
        try:
            root = read_xml(folder.root / file)
        except DocumentError as error:
            with labels.reading(
                folder.annotation(labels, file) if folder.index.has_stem(stem(file)) else file
            ):
                raise error
            continue
        if root.tag != "annotation":
            continue
        annotation = folder.annotation(labels, file, root.findtext("filename", "").strip())
        annotation.size_hw = stated_size(root.findtext("size/height"), root.findtext("size/width"))
        for item in root.iter("object"):
            line = int(item.attrib["line"])
            with labels.reading(annotation, line):
                name, crowd = class_name(_text(item, "name")), _text(item, "iscrowd") == "1"
                annotation.marks += [Mark(name, box, crowd, line) for box in _boxes(item)]
        if not annotation.marks and not annotation.doubtful and root.find(".//bndbox") is not None:
            with labels.reading(annotation):
                raise DocumentError("has a <bndbox> outside any <object>. Export the labels again.")
    if "labels.txt" in folder.files:
        with labels.reading("labels.txt"):
            declared = folder.class_list("labels.txt")
            if {mark.name for each in labels.annotations for mark in each.marks} <= set(declared):
                labels.classes = [name for name in declared if not name.startswith("_")]  # `_background_`
    return labels if labels.annotations or labels.findings else None


def _text(parent: Element, tag: str) -> str:
    found = parent.findall(tag)
    if len(found) > 1:
        raise DocumentError(f"<{tag}> is given twice. Keep one.", int(found[1].attrib["line"]))
    return "".join(found[0].itertext()).strip() if found else ""


def _boxes(item: Element) -> list[Box]:
    boxes = []
    for corners in item.findall("bndbox"):
        left, top, right, bottom = (number(_text(corners, tag), f"<{tag}>") for tag in _CORNERS)
        boxes.append((left - 1, top - 1, right, bottom))
    if boxes:
        return boxes
    points = [
        number(point.text, f"<{point.tag}>") for point in item.iterfind("polygon/*") if point.tag[0] in "xy"
    ]
    if len(points) < 6:
        raise DocumentError("an <object> has no <bndbox>. Give it one, or delete it.")
    return [enclosing_box(points)]


def image_path(name: str, _: str | None) -> str:
    """Return where a written dataset keeps an image."""
    return f"JPEGImages/{name}"


def write(dataset: Dataset) -> Iterator[tuple[str, str]]:
    """Yield the path and text of each label file. An ignored region gets an ``<iscrowd>`` tag."""
    yield "labels.txt", "".join(f"{name}\n" for name in dataset.classes)
    for split in SPLITS:
        if names := [stem(sample.file) for sample in dataset.samples if sample.split == split]:
            yield f"ImageSets/Main/{split}.txt", "".join(f"{name}\n" for name in names)
    for sample in dataset.samples:
        if not sample.labelled:
            continue
        root = Element("annotation")
        _add(root, folder="JPEGImages", filename=sample.file.rpartition("/")[2])
        _add(SubElement(root, "size"), width=sample.size_hw[1], height=sample.size_hw[0], depth=3)
        for box, label, ignored in zip(sample.boxes, sample.labels, sample.ignored, strict=True):
            item = SubElement(root, "object")
            _add(item, name=dataset.classes[label], pose="Unspecified", truncated=0, difficult=int(ignored))
            if ignored:
                _add(item, iscrowd=1)
            corners = (f"{value:.4f}".rstrip("0").rstrip(".") for value in box + (1, 1, 0, 0))  # noqa: RUF005
            _add(SubElement(item, "bndbox"), **dict(zip(_CORNERS, corners, strict=True)))
        indent(root)
        yield f"Annotations/{stem(sample.file)}.xml", tostring(root, "unicode") + "\n"


def _add(parent: Element, **values: object) -> None:
    for tag, value in values.items():
        SubElement(parent, tag).text = str(value)
