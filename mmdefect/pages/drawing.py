"""Boxes and their names drawn on images. Images are uint8 (H, W, 1 or 3), grey or RGB."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib import colormaps
from PIL import Image, ImageDraw

from mmdefect.geometry.boxes import box_intersections
from mmdefect.pages.colours import INK, class_colour, ink_on
from mmdefect.pages.fonts import drawable, lettering
from mmdefect.pages.pixels import resized, to_pillow
from mmdefect.pages.wording import shortened

Rectangle = tuple[int, int, int, int]  # x1, y1, x2, y2 on the canvas


@dataclass(frozen=True)
class Mark:
    """A box and its tag, placed on a canvas. ``pages/templates/pictures.html`` draws these in a page."""

    outline: Rectangle  # the outer edge of the line
    tag: Rectangle
    name: str
    score: str
    colour: str
    ink: str


def legible_side(image: np.ndarray) -> int:
    """Return the longest side at which to draw on an image: its own, unless tags would bury the defects."""
    return max(480, *image.shape[:2])


def draw_boxes(
    image: np.ndarray,
    boxes: np.ndarray,
    labels: np.ndarray,
    classes: Sequence[str],
    *,
    scores: np.ndarray | None = None,
    longest_side: int | None = None,
) -> np.ndarray:
    """Return an RGB copy (H, W, 3) with boxes (N, 4), xyxy, in their classes' colours and named.

    With ``longest_side`` the image is resized first, so that lines and names stay sharp in a thumbnail.
    Lines lie just outside their box and never hide a thin defect. Earlier boxes are drawn on top.
    """
    canvas = to_pillow(image if longest_side is None else resized(image, longest_side)).convert("RGB")
    corners = boxes * np.tile(np.divide(canvas.size, image.shape[1::-1]), 2)
    line, text_height = max(2, round(max(canvas.size) / 400)), max(12, round(max(canvas.size) / 60))
    marks = lay_out(corners, labels, drawable(classes), scores, canvas.size, line, text_height)[::-1]
    pen = ImageDraw.Draw(canvas)
    for mark in marks:
        left, top, right, bottom = mark.outline
        pen.rectangle((left, top, max(left, right - 1), max(top, bottom - 1)), None, mark.colour, line)
    for mark in marks:
        canvas.paste(mark.colour, mark.tag)
        canvas.paste(mark.ink, mark.tag, Image.fromarray(_tag_ink(mark.name, mark.score, text_height)))
    return np.array(canvas)


def lay_out(
    boxes: np.ndarray,
    labels: np.ndarray,
    classes: Sequence[str],
    scores: np.ndarray | None,
    canvas_wh: tuple[int, int],
    line: int = 2,
    text_height: int = 11,
) -> list[Mark]:
    """Place boxes (N, 4), given in the canvas's pixels, and find each tag a spot in view."""
    outlines = np.hstack([np.floor(boxes[:, :2]) - line, np.ceil(boxes[:, 2:]) + line])
    outlines = outlines.clip(0, np.tile(canvas_wh, 2)).astype(int)
    small = outlines[outlines[:, 3] - outlines[:, 1] < 3 * text_height][
        :30
    ].tolist()  # a tag would hide these
    marks: list[Mark] = []
    for row, outline in enumerate(outlines.tolist()):
        name, colour = shortened(classes[labels[row]]), class_colour(labels[row])
        score = "" if scores is None else f"{scores[row]:.2f}"
        height, width = _tag_ink(name, score, text_height).shape
        tag = _place((width, height), outline, canvas_wh, [*small, *(mark.tag for mark in marks[-30:])])
        marks.append(Mark(tuple(outline), tag, name, score, colour, ink_on(colour)))
    return marks


def _tag_ink(name: str, score: str, text_height: int) -> np.ndarray:
    ink = lettering(name, text_height)  # set apart from the score, which follows it in any script
    return np.hstack([ink, lettering(score, text_height)]) if score else ink


def _place(
    size_wh: tuple[int, int], outline: Rectangle, canvas_wh: tuple[int, int], used: Sequence[Rectangle]
) -> Rectangle:
    """Return where a tag goes: above, below or inside its box, whichever is in view and covers least."""
    width, height = size_wh
    left = max(0, min(outline[0], canvas_wh[0] - width))
    tops = [outline[1] - height, outline[3], outline[1], outline[3] - height]
    tops += [top + step for top, step in zip(tops, (-height, height, height, -height), strict=True)]
    tops = [top for top in tops if 0 <= top <= canvas_wh[1] - height] or [0]
    places = [(left, top, left + width, top + height) for top in tops]
    return places[box_intersections(np.array(places), np.reshape(used, (-1, 4))).sum(axis=1).argmin()]


def draw_heat(image: np.ndarray, heat: np.ndarray) -> np.ndarray:
    """Return an RGB copy tinted by ``heat`` (H, W), from 0 (left as it is) to 1 (red)."""
    shades = colormaps["turbo"](np.arange(256), bytes=True)
    shades[:, 3] = np.interp(np.arange(256), (0, 60, 255), (0, 100, 150))
    tint = Image.fromarray(shades[(heat * 255).astype(np.uint8)])
    canvas = to_pillow(image).convert("RGB")
    canvas.paste(tint, mask=tint)
    return np.array(canvas)


def side_by_side(pictures: Sequence[np.ndarray], titles: Sequence[str]) -> np.ndarray:
    """Return RGB pictures of one size in a row, each under its title."""
    height, width = pictures[0].shape[:2]
    margin, gap = 26, 8
    canvas = Image.new("RGB", ((width + gap) * len(pictures) - gap, height + margin), "white")
    for position, (picture, title) in enumerate(zip(pictures, titles, strict=True)):
        canvas.paste(INK, ((width + gap) * position, 0), Image.fromarray(lettering(shortened(title, 36), 16)))
        canvas.paste(to_pillow(picture), ((width + gap) * position, margin))
    return np.array(canvas)
