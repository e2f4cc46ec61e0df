"""Choosing installed fonts for names in any script."""

from collections.abc import Iterable
from functools import cache

from matplotlib import font_manager, ft2font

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
    for family, file in _installed().items():
        if _open(file).get_char_index(ord(character)):
            return family
    logger.warning(f"No installed font has {character!r}. Install one, such as Noto Sans, to see it drawn.")
    return None


def font_families(texts: Iterable[str]) -> list[str]:
    """Return font families that together hold every character of ``texts``, in the order to try them."""
    characters = sorted(
        {each for text in texts for each in text if each.isprintable() and not each.isascii()}
    )
    return list(dict.fromkeys([DEFAULT_FAMILY, *filter(None, map(_family_with, characters))]))
