"""Examples as pictures: the labels beside each model's detections, cut to the place that matters."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from mmdefect.evaluation.assessment import Assessment, ImageSet
from mmdefect.evaluation.examples import Example, varied
from mmdefect.geometry.detections import Detections
from mmdefect.pages.drawing import Mark, draw_boxes, draw_heat, lay_out, side_by_side
from mmdefect.pages.pixels import resized

PICTURE_SIDE = 480  # a page embeds at most 42 of these, each of at most 160 kB
MAX_BOXES = 20

MIN_WINDOW = 224  # pixels of the original image
PAIR_WIDTH = 512  # of all of a picture's panels together, in the units that marks are laid out in


@dataclass(frozen=True, eq=False)
class Panel:
    """One view of a picture."""

    title: str
    shown: Detections  # in the picture's pixels
    scored: bool
    heat: np.ndarray | None = None  # the picture, tinted


@dataclass(frozen=True, eq=False)
class Picture:
    """An example, ready to be drawn in a page or into a file."""

    example: Example
    file: str
    pixels: np.ndarray
    cropped: bool
    focus: np.ndarray | None  # (4,) xyxy in these pixels
    panels: list[Panel]

    @property
    def side(self) -> int:
        """The side of one square panel in a page."""
        return PAIR_WIDTH // len(self.panels)

    @property
    def scale(self) -> float:
        """From the picture's pixels to a panel's units."""
        return self.side / max(self.pixels.shape[:2])

    def marks(self, panel: Panel, classes: Sequence[str]) -> list[Mark]:
        """Lay out a panel's boxes for a page."""
        height, width = (round(side * self.scale) for side in self.pixels.shape[:2])
        boxes, scores = panel.shown.boxes * self.scale, panel.shown.scores if panel.scored else None
        return lay_out(boxes, panel.shown.labels, classes, scores, (width, height))

    def drawn(self, classes: Sequence[str]) -> np.ndarray:
        """Return the panels in a row, as one RGB image."""
        views = [
            draw_boxes(
                self.pixels if panel.heat is None else panel.heat,
                panel.shown.boxes,
                panel.shown.labels,
                classes,
                scores=panel.shown.scores if panel.scored else None,
                longest_side=PICTURE_SIDE,
            )
            for panel in self.panels
        ]
        return side_by_side(views, [panel.title for panel in self.panels])


def gallery(
    images: ImageSet,
    assessments: Sequence[Assessment],
    examples: Iterable[Example],
    count: int = 6,
    heat: Callable[[int], np.ndarray] | None = None,
) -> list[Picture]:
    """Return pictures of up to ``count`` examples whose images are at hand."""
    pictures: list[Picture] = []
    for example in varied(examples, assessments[0].parts.groups):
        if len(pictures) < count and (pixels := images.read(example.image)) is not None:
            tint = None if heat is None else heat(example.image)
            pictures.append(_picture(images, assessments, example, pixels, tint))
    return pictures


def _picture(
    images: ImageSet,
    assessments: Sequence[Assessment],
    example: Example,
    pixels: np.ndarray,
    heat: np.ndarray | None,
) -> Picture:
    rows = np.flatnonzero((images.truth.images == example.image) & ~images.truth.ignored)
    views = [("Labels", Detections(images.truth.boxes(rows), np.ones(len(rows)), images.truth.labels[rows]))]
    for each in assessments:
        found = each.matching.found
        rows = np.flatnonzero((found.images == example.image) & (found.scores >= each.scores.threshold))
        title = each.model.name if len(assessments) > 1 else "Model"
        views.append((title, Detections(found.boxes(rows), found.scores[rows], found.labels[rows])))

    wanted = np.vstack([shown.boxes for _, shown in views]) if example.focus is None else example.focus[None]
    start, end = _window(wanted, np.array(pixels.shape[1::-1]))
    window = slice(start[1], end[1]), slice(start[0], end[0])
    scale, origin = min(1, PICTURE_SIDE / max(end - start)), np.tile(start, 2)

    def cut(image: np.ndarray) -> np.ndarray:
        return resized(image, PICTURE_SIDE) if scale < 1 else image.copy()

    panels = []
    for position, (title, shown) in enumerate(views):
        in_view = ((shown.boxes[:, 2:] >= start) & (shown.boxes[:, :2] <= end)).all(axis=1)
        shown = shown[np.flatnonzero(in_view)[:MAX_BOXES]]
        panels.append(
            Panel(title, Detections((shown.boxes - origin) * scale, shown.scores, shown.labels), position > 0)
        )
    if heat is not None:
        panels[1] = Panel("Heat map", panels[1].shown[:1], True, cut(draw_heat(pixels[window], heat[window])))
    focus = None if example.focus is None or heat is not None else (example.focus - origin) * scale
    cropped = pixels[window].shape != pixels.shape
    return Picture(example, images.files[example.image], cut(pixels[window]), cropped, focus, panels)


def _window(boxes: np.ndarray, size_wh: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the corners of a square about the boxes, as far as the image allows, in which they show well."""
    low, high = boxes[:, :2].min(axis=0), boxes[:, 2:].max(axis=0)
    sides = np.minimum(size_wh, round(max(MIN_WINDOW, 1.6 * max(high - low))))
    start = ((low + high - sides) / 2).round().clip(0, size_wh - sides).astype(int)
    return start, start + sides
