"""Boxes and their names drawn on images. Images are uint8 (H, W, 1 or 3), grey or RGB."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.font_manager import FontProperties
from PIL import Image, ImageColor, ImageDraw

from mmdefect.pages.colours import class_colour
from mmdefect.pages.figures import shortened
from mmdefect.pages.fonts import font_families


def to_pillow(image: np.ndarray) -> Image.Image:
    """Return the image as Pillow holds it."""
    return Image.fromarray(image[..., 0] if image.shape[2] == 1 else image)


def resized(image: np.ndarray, longest_side: int) -> np.ndarray:
    """Return the image enlarged or shrunk, in proportion, to this longest side."""
    scale = longest_side / max(image.shape[:2])
    height, width = (max(1, round(side * scale)) for side in image.shape[:2])
    return np.atleast_3d(to_pillow(image).resize((width, height), Image.Resampling.BICUBIC, reducing_gap=3))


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
    shown = image if longest_side is None else resized(image, longest_side)
    canvas = to_pillow(shown).convert("RGB")
    corners = boxes * np.tile(np.divide(canvas.size, image.shape[1::-1]), 2)
    line = max(2, round(max(canvas.size) / 400))
    text_height = max(12, round(max(canvas.size) / 60))
    outlines = np.hstack([np.floor(corners[:, :2]) - line, np.ceil(corners[:, 2:]) + line - 1])
    outlines = outlines.clip(0, np.tile(canvas.size, 2) - 1).astype(int).tolist()
    pen = ImageDraw.Draw(canvas)
    for row in reversed(range(len(boxes))):
        pen.rectangle(outlines[row], outline=class_colour(labels[row]), width=line)

    tags: list[tuple[Image.Image, tuple[int, int, int, int]]] = []
    for row, label in enumerate(labels):
        score = "" if scores is None else f"{scores[row]:.2f}"
        tag = _tag(shortened(classes[label]), score, class_colour(label), text_height)
        tags.append((tag, _place(tag.size, outlines[row], canvas.size, [place for _, place in tags[-30:]])))
    for tag, place in reversed(tags):
        canvas.paste(tag, place[:2])
    return np.array(canvas)


def _place(
    size_wh: tuple[int, int], outline: list[int], canvas_wh: tuple[int, int], used: Sequence[Sequence[int]]
) -> tuple[int, int, int, int]:
    """Return where a tag goes: above, below or inside its box, whichever is first in view and free."""
    width, height = size_wh
    left = max(0, min(outline[0], canvas_wh[0] - width))
    tops = (outline[1] - height, outline[3] + 1, outline[1], outline[3] + 1 - height)
    places = [(left, top, left + width, top + height) for top in tops if 0 <= top <= canvas_wh[1] - height]
    free = (
        a
        for a in places
        if not any(a[0] < b[2] and b[0] < a[2] and a[1] < b[3] and b[1] < a[3] for b in used)
    )
    return next(free, places[0] if places else (left, 0, left + width, height))


def _tag(name: str, score: str, colour: str, text_height: int) -> Image.Image:
    # Set apart, so that the score follows the name in right-to-left scripts too.
    ink = Image.fromarray(
        np.hstack([_lettering(text, text_height) for text in (name, score) if text or not score])
    )
    red, green, blue = ImageColor.getrgb(colour)[:3]
    tag = Image.new("RGB", ink.size, colour)
    tag.paste("black" if 0.299 * red + 0.587 * green + 0.114 * blue > 140 else "white", mask=ink)
    return tag


@lru_cache(maxsize=1024)
def _lettering(text: str, height: int) -> np.ndarray:
    """Return the coverage (H, W) of a line of text. Matplotlib shapes it, and mixes fonts where Pillow cannot."""
    font = FontProperties(family=font_families([text]), size=height)
    width, _, _ = RendererAgg(1, 1, 72).get_text_width_height_descent(text, font, ismath=False)
    renderer = RendererAgg(round(width + height / 2), round(height * 1.35), 72)
    renderer.draw_text(renderer.new_gc(), height / 4, round(height * 1.03), text, font, 0)
    return np.array(renderer.buffer_rgba())[..., 3]
