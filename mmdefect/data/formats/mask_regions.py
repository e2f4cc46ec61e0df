"""The connected regions in one mask."""

from dataclasses import dataclass, field
from pathlib import Path

import cv2
import numpy as np
from PIL.PngImagePlugin import PngImageFile

from mmdefect.data.documents import DocumentError
from mmdefect.data.images import Header, ImageError, read_header, read_image, turn_upright

MIN_AREA = 10  # pixels
COLOUR = 2**24  # added to a value that is a colour, 0xRRGGBB
_MOST_VALUES = 32
_VOID = 255  # Pascal VOC's palette entry for the outline around a region


@dataclass(frozen=True)
class Regions:
    """Regions as rows of x, y, width, height and area."""

    size_hw: tuple[int, int]
    by_value: dict[int, np.ndarray] = field(default_factory=dict)  # empty if soft
    bright: np.ndarray = field(default_factory=lambda: np.zeros((0, 5), int))  # over half the range
    soft: bool = False  # its values are a blurred edge or compression noise, not classes

    @property
    def empty(self) -> bool:
        """Whether the mask is black all over."""
        return not self.soft and not self.by_value


def read_regions(path: Path) -> Regions:
    """Return the regions of a mask with grey levels, colours, a palette or only transparency."""
    try:
        header = read_header(path)
        pixels = read_image(path)
    except ImageError as error:
        raise DocumentError(error.reason) from error
    grey = pixels[..., 0] if pixels.shape[2] == 1 else pixels.max(axis=2)
    if header.format == "PNG" and "A" in header.mode:  # paint on a clear sheet
        with PngImageFile(path) as picture:
            alpha = turn_upright(np.array(picture.getchannel("A")), header.orientation)
        if alpha.min() == 0:
            grey = np.where(alpha > 0, grey, 0) if grey[alpha > 0].any() else alpha
    if not grey.any():
        return Regions(header.size_hw)
    codes = _codes(path, header, pixels, grey)
    values, areas = np.unique(codes[codes > 0], return_counts=True)
    top = 255 if grey.max() < 256 else 65535
    blurred = header.mode != "P" and grey.max() > top // 2 and np.count_nonzero(areas < MIN_AREA) > 1
    soft = blurred or len(values) > _MOST_VALUES or header.format == "JPEG"
    if soft and np.count_nonzero((grey > top // 8) & (grey < top - top // 8)) > grey.size / 2:
        raise DocumentError("is named like a mask but looks like a photo. Move or rename it.")
    by_value = {} if soft else {value: _regions(codes == value) for value in values.tolist()}
    return Regions(header.size_hw, by_value, _regions(grey > top // 2), bool(soft))


def _codes(path: Path, header: Header, pixels: np.ndarray, grey: np.ndarray) -> np.ndarray:
    if header.format == "PNG" and header.mode == "P":
        with PngImageFile(path) as picture:
            if not any((picture.getpalette() or [0])[:3]):
                codes = turn_upright(np.array(picture), header.orientation)
                return np.where(codes == _VOID, 0, codes) if (codes % _VOID).any() else codes
    if pixels.shape[2] == 3 and pixels.dtype == np.uint8:
        return np.where(grey > 0, pixels @ np.array([2**16, 2**8, 1], np.int32) + COLOUR, 0)
    return grey


def _regions(where: np.ndarray) -> np.ndarray:
    return cv2.connectedComponentsWithStats(where.astype(np.uint8), connectivity=8)[2][1:]
