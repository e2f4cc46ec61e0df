"""LabelMe: a JSON file of shapes for each image. Each shape becomes the box around it."""

import math
from typing import Any

from mmdefect.data.documents import DocumentError, number
from mmdefect.data.formats.folder import Folder
from mmdefect.data.formats.labels import Box, Labels, Mark, class_name, enclosing_box, stated_size
from mmdefect.data.names import means_good, stem


def read(folder: Folder) -> Labels | None:
    """Return the labels in the folder's LabelMe files."""
    labels = Labels("labelme")
    for file, document in folder.json.items():
        if isinstance(document, DocumentError):
            with labels.reading(
                folder.annotation(labels, file) if folder.index.has_stem(stem(file)) else file
            ):
                raise document
        elif isinstance(document, dict) and "shapes" in document:
            _read_file(folder, labels, file, document)
    return labels if labels.annotations else None


def _read_file(folder: Folder, labels: Labels, file: str, document: dict[str, Any]) -> None:
    annotation = folder.annotation(labels, file, str(document.get("imagePath") or ""))
    annotation.size_hw = stated_size(document.get("imageHeight"), document.get("imageWidth"))
    shapes, flags = document["shapes"], document.get("flags")
    with labels.reading(annotation):
        if not isinstance(shapes, list) or not all(isinstance(shape, dict) for shape in shapes):
            raise DocumentError('"shapes" is not a list of objects. Save the file again in LabelMe.')
        for position, shape in enumerate(shapes, 1):
            with labels.reading(annotation, place=f"shape {position}"):
                name = class_name(shape.get("label"))
                ignored = name == "__ignore__" or (
                    isinstance(shape.get("flags"), dict) and shape["flags"].get("iscrowd") is True
                )
                annotation.marks.append(Mark(name, _box(shape), ignored, place=f"shape {position}"))
    raised = [name for name, value in flags.items() if value] if isinstance(flags, dict) else []
    if not shapes and not all(map(means_good, raised)):
        annotation.doubtful = True
        message = f"has no shapes but is flagged {', '.join(raised)}, so it is left out. Draw its defects."
        labels.note("warning", "no-box", file, message)


def _box(shape: dict[str, Any]) -> Box:
    points = shape.get("points")
    if not (isinstance(points, list) and points and all(isinstance(p, list) and len(p) == 2 for p in points)):
        raise DocumentError("points is not a list of [x, y] pairs. Draw the shape again.")
    values = [number(value, "a point") for point in points for value in point]
    if shape.get("shape_type") == "circle" and len(points) == 2:  # the centre, then a point on the rim
        x, y, radius = values[0], values[1], math.dist(values[:2], values[2:])
        return x - radius, y - radius, x + radius, y + radius
    return enclosing_box(values)
