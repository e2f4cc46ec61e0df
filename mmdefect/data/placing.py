"""Placing stated boxes on their image: units, size and edges."""

from mmdefect.data.dataset import Level
from mmdefect.data.documents import DocumentError
from mmdefect.data.formats.labels import Annotation, Box, Labels, Mark
from mmdefect.data.images import Header

MAX_BOXES = 100_000  # on one image
_ROUNDING = 1.51  # pixels past an edge that come of counting from 0 or 1, or of rounding
_OVERHANG = 0.1  # of the image's side: further out than this, the units or the image are wrong


def place_marks(labels: Labels, annotation: Annotation, header: Header) -> list[Mark]:
    """Return an annotation's marks in pixels and inside the image, and note all that had to change."""
    placed = []
    with labels.reading(annotation, annotation.line, kind="size-mismatch"):
        _check_size(annotation, header)
        if len(annotation.marks) > MAX_BOXES:
            raise DocumentError(f"{annotation.image} has over {MAX_BOXES:,} boxes. Cut it into pieces.")
        seen = set()
        for mark in annotation.marks:
            try:
                box = _place(labels, annotation, mark, header.size_hw)
            except DocumentError as error:
                with labels.reading(annotation, mark.line, mark.place, kind="bad-box"):
                    raise error
                continue
            if (mark.name, box) in seen:
                _note(
                    labels,
                    "warning",
                    "repeated-box",
                    annotation,
                    mark,
                    "repeats an earlier one. Both are kept.",
                )
            seen.add((mark.name, box))
            placed.append(Mark(mark.name, box, mark.ignored))
    return placed


def _check_size(annotation: Annotation, header: Header) -> None:
    if annotation.size_hw in (None, header.size_hw) or not annotation.marks:
        return
    (height, width), stated = header.size_hw, annotation.size_hw or (0, 0)
    remedy = "Label the image at its present size, or restore the one that was labelled."
    if header.orientation > 4 and stated == (width, height):
        remedy = "It was labelled with its EXIF rotation ignored. Remove that tag, or label it upright."
    raise DocumentError(
        f"is for an image of {stated[1]:g} x {stated[0]:g} pixels, but {annotation.image} has "
        f"{width} x {height}. {remedy}"
    )


def _place(labels: Labels, annotation: Annotation, mark: Mark, size_hw: tuple[int, int]) -> Box:
    height, width = size_hw
    x1, y1, x2, y2 = mark.box
    if annotation.relative:
        x1, y1, x2, y2 = x1 * width, y1 * height, x2 * width, y2 * height
    elif 0 < max(x2, y2) <= 1 and (x1 % 1 or y1 % 1 or x2 % 1 or y2 % 1):
        raise DocumentError(
            "the box is in fractions of the image, but this format needs pixels. Multiply it."
        )
    if x2 < x1 or y2 < y1:
        raise DocumentError("the box has a negative width or height. Check the order of its four values.")
    over_x, over_y = max(-x1, x2 - width), max(-y1, y2 - height)
    over = max(over_x, over_y)
    if over > _ROUNDING:
        outside = x1 >= width or y1 >= height or x2 <= 0 or y2 <= 0
        if (
            outside
            or over_x > max(_OVERHANG * width, _ROUNDING)
            or over_y > max(_OVERHANG * height, _ROUNDING)
        ):
            units = "fractions of the image from 0 to 1, not pixels" if annotation.relative else "its pixels"
            raise DocumentError(
                f"the box reaches {over:.0f} pixels outside the {width} x {height} image. "
                f"Coordinates must be {units}."
            )
        _note(
            labels,
            "warning",
            "clipped",
            annotation,
            mark,
            f"is {over:.0f} pixels over the edge and was clipped.",
        )
    elif over > 0.01:
        _note(labels, "info", "clipped", annotation, mark, "is a pixel over the edge and was clipped.")
    x1, y1, x2, y2 = max(x1, 0), max(y1, 0), min(x2, width), min(y2, height)
    if x2 <= x1 or y2 <= y1:
        _note(labels, "warning", "flat-box", annotation, mark, "has no area and was widened to one pixel.")
        (x1, x2), (y1, y2) = _widened(x1, x2, width), _widened(y1, y2, height)
    return x1, y1, x2, y2


def _widened(start: float, end: float, limit: int) -> tuple[float, float]:
    return (start, end) if end > start else (min(start, limit - 1), min(start + 1, limit))


def _note(labels: Labels, level: Level, kind: str, annotation: Annotation, mark: Mark, what: str) -> None:
    place = f"{mark.place}: " if mark.place else ""
    labels.note(level, kind, annotation.source, f"{place}the {mark.name} box {what}", mark.line)
