"""Labels as their files state them, before any is compared with its image."""

import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from mmdefect.data.dataset import Finding, Level, Split
from mmdefect.data.documents import DocumentError, number

Box = tuple[float, float, float, float]


@dataclass(frozen=True)
class Mark:
    """One labelled defect."""

    name: str
    box: Box  # xyxy in pixels, or in fractions of the image if its annotation is relative
    ignored: bool = False
    line: int | None = None
    place: str = ""  # stands in for the line in JSON, such as "annotation 17"


@dataclass
class Annotation:
    """What one file says about one image. With no marks, it says that the part is good."""

    source: str
    name: str  # the image as stated
    image: str | None  # the image as found
    marks: list[Mark] = field(default_factory=list)
    size_hw: tuple[float, float] | None = None  # as stated
    relative: bool = False
    line: int | None = None
    doubtful: bool = False  # something in it was not understood, so no marks does not mean a good part


@dataclass
class Labels:
    """Everything that one format found in a folder."""

    format: str
    annotations: list[Annotation] = field(default_factory=list)
    classes: list[str] = field(default_factory=list)  # as declared; any others follow in sorted order
    sides: dict[str, set[Split]] = field(default_factory=dict)  # as stated for each image
    not_photos: set[str] = field(default_factory=set)  # image files that are no pictures of parts
    findings: list[Finding] = field(default_factory=list)

    def note(self, level: Level, kind: str, file: str, message: str, line: int | None = None) -> None:
        """Record a finding."""
        self.findings.append(Finding(level, file, message, line, kind))

    def assign(self, image: str | None, side: Split | None) -> None:
        """Record that the dataset puts an image on a side."""
        if image and side:
            self.sides.setdefault(image, set()).add(side)

    @contextmanager
    def reading(
        self, source: str | Annotation, line: int | None = None, place: str = "", kind: str = "bad-label"
    ) -> Iterator[None]:
        """Turn a ``DocumentError`` in the block into a finding, so that one audit lists every fault."""
        try:
            yield
        except DocumentError as error:
            if isinstance(source, Annotation):
                source.doubtful = True
                source = source.source
            self.note("error", kind, source, f"{place}: {error}" if place else str(error), error.line or line)


def class_name(value: object) -> str:
    """Return a class's name without stray spaces, and with one form of each accent."""
    name = " ".join(str(value).split()) if isinstance(value, str | int) else ""
    if not name:
        raise DocumentError("a class has no name. Give it one.")
    if any(unicodedata.category(character) in ("Cc", "Cs") for character in name):
        raise DocumentError(f"the class name {name!r:.60} is not text. Save the file as UTF-8.")
    return unicodedata.normalize("NFC", name)


def enclosing_box(coordinates: list[float]) -> Box:
    """Return the box around points given as x, y, x, y and so on."""
    xs, ys = coordinates[0::2], coordinates[1::2]
    return min(xs), min(ys), max(xs), max(ys)


def stated_size(height: object, width: object) -> tuple[float, float] | None:
    """Return the image size that a label file gives. Some tools leave it out or write zeros."""
    try:
        size = number(height, "height"), number(width, "width")
    except DocumentError:
        return None
    return size if min(size) > 0 else None
