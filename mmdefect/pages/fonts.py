"""Writing names in any script with the fonts that are installed.

Pages leave their text to the reader's browser. Pictures have only this machine's fonts, so where none fits,
``drawable`` gives the class's number in place of a row of empty boxes.
"""

import unicodedata
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache, lru_cache

import numpy as np
from matplotlib import font_manager, ft2font
from matplotlib.backends.backend_agg import RendererAgg

from mmdefect.progress import logger

DEFAULT_FAMILY = "DejaVu Sans"  # ships with matplotlib


@cache
def _installed() -> dict[str, str]:
    """Return a file of each upright family, the default and other sans-serif ones first."""
    fonts = sorted(
        (font for font in font_manager.fontManager.ttflist if font.style == "normal"),
        key=lambda font: (
            font.name != DEFAULT_FAMILY,
            "Sans" not in font.name,
            font.name,
            font.weight != 400,
        ),
    )
    files: dict[str, str] = {}
    for font in fonts:
        if not font.name.startswith(("Last Resort", "cm")):  # placeholders, and TeX's own encodings
            files.setdefault(font.name, font.fname)
    return files


@cache
def _open(file: str) -> ft2font.FT2Font:
    return ft2font.FT2Font(file)


@cache
def _family_with(character: str) -> str | None:
    if character.isascii() or unicodedata.category(character) in ("Cc", "Cf", "Zs"):  # these leave no ink
        return DEFAULT_FAMILY
    return next(
        (name for name, file in _installed().items() if _open(file).get_char_index(ord(character))), None
    )


def font_families(texts: Iterable[str]) -> list[str]:
    """Return the font families that hold the characters of ``texts``, in the order to try them."""
    characters = sorted({character for text in texts for character in text})
    return list(dict.fromkeys([DEFAULT_FAMILY, *filter(None, map(_family_with, characters))]))


def drawable(classes: Sequence[str]) -> list[str]:
    """Return the class names, with ``class 3`` for the third if no installed font can write it."""
    return [name if _has_font(name) else f"class {number}" for number, name in enumerate(classes, 1)]


@cache
def _has_font(name: str) -> bool:
    if all(map(_family_with, name)):
        return True
    logger.warning(
        f"No installed font can write {name!r}, so picture files show its number. Install one, such as Noto "
        "Sans, and delete matplotlib's font list (fontlist-*.json in its cache folder)."
    )
    return False


@contextmanager
def missing_glyphs_allowed() -> Iterator[None]:
    """Silence matplotlib while it measures text that a browser will draw."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", r"Glyph \d+ .* missing from font")
        yield


@lru_cache(maxsize=1024)
def lettering(text: str, height: int) -> np.ndarray:
    """Return the coverage, uint8 (H, W), of a line of text. Unlike Pillow, matplotlib can mix fonts."""
    font = font_manager.FontProperties(family=font_families([text]), size=height)
    with missing_glyphs_allowed():
        width, _, _ = RendererAgg(1, 1, 72).get_text_width_height_descent(text, font, ismath=False)
        renderer = RendererAgg(round(width + height / 2), round(height * 1.35), 72)
        renderer.draw_text(renderer.new_gc(), height / 4, round(height * 1.03), text, font, 0)
    return np.array(renderer.buffer_rgba())[..., 3]
