"""The one image reader that serves training, testing and the line."""

import io
import re
import struct
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import cv2
import numpy as np
import simplejpeg
from PIL import ExifTags, Image, ImageFile
from PIL.BmpImagePlugin import BmpImageFile
from PIL.JpegImagePlugin import JpegImageFile
from PIL.PngImagePlugin import PngImageFile
from PIL.TiffImagePlugin import TiffImageFile
from PIL.WebPImagePlugin import WebPImageFile

from mmdefect.data.listing import is_image, list_files
from mmdefect.errors import InputError
from mmdefect.files import StrPath, write_atomically

MAX_PIXELS = 2**29  # a line-scan image of 16,384 x 32,768
MAX_SIDE = 1_000_000  # libpng's limit
MAX_FILE_BYTES = 2**31 - 1  # OpenCV's limit

# Pillow reads only the header: it cuts 16-bit colour to 8 bits. Its plugins are used directly because
# `Image.open` has a process-wide pixel limit below the size of line-scan images.
_PLUGINS: dict[bytes, Callable[[IO[bytes]], ImageFile.ImageFile]] = {
    b"\xff\xd8": JpegImageFile,
    b"\x89P": PngImageFile,
    b"BM": BmpImageFile,
    b"II": TiffImageFile,
    b"MM": TiffImageFile,
    b"RI": WebPImageFile,
}
# libjpeg's words for lost pixels. Padding before a marker is harmless, and many cameras write it.
_JPEG_DAMAGE = re.compile(r"Premature end|Corrupt JPEG data: (?!\d+ extraneous)")
_DAMAGED = "the image is truncated or damaged. Copy or save it again."
_TAG = ExifTags.Base


class ImageError(InputError):
    """A file that cannot be read as an image. ``reason`` is the message without the file's name."""

    def __init__(self, name: object, reason: str) -> None:
        super().__init__(name, reason)
        self.reason = reason

    def __str__(self) -> str:
        return "{}: {}".format(*self.args)


@dataclass(frozen=True)
class Header:
    """What a file says about its picture."""

    size_hw: tuple[int, int]  # once upright
    orientation: int  # EXIF's 1 to 8; 1 is upright as stored
    format: str
    mode: str  # Pillow's name


def read_header(path: Path) -> Header:
    """Return an image's size without decoding it."""
    try:
        with path.open("rb") as stream:
            return _read_header(stream, path)
    except OSError as error:
        raise ImageError(path, f"cannot be opened ({error.strerror}).") from error


def read_image(source: Path | bytes) -> np.ndarray:
    """Return a file's picture, upright, as uint8 or uint16: (H, W, 1) if grey, else (H, W, 3) in RGB order.

    Alpha is dropped. A file that cannot be decoded in full raises ``InputError``.
    """
    if isinstance(source, bytes):
        return decode_image(source, "image")
    return decode_image(read_content(Path(source)), source)


def read_content(path: Path) -> bytes:
    """Return the bytes of an image file."""
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise ImageError(path, "the file is over the limit of 2 GiB. Cut the image into pieces.")
        return path.read_bytes()
    except OSError as error:
        raise ImageError(path, f"cannot be opened ({error.strerror}).") from error


def decode_image(content: bytes, name: object, max_pixels: int = MAX_PIXELS) -> np.ndarray:
    """Return what ``read_image`` does, for bytes that errors should call ``name``."""
    header = _read_header(io.BytesIO(content), name, min(max_pixels, MAX_PIXELS))
    image = _decode(content, header)
    if image is None:
        raise ImageError(name, _DAMAGED)
    image = as_image(image, name)
    if header.format != "TIFF":  # which OpenCV turns upright whatever its flags say
        image = turn_upright(image, header.orientation)
    if image.shape[:2] != header.size_hw:
        raise ImageError(name, _DAMAGED)
    return np.ascontiguousarray(image)


def as_image(array: np.ndarray, name: object = "image") -> np.ndarray:
    """Return grey, RGB or RGBA pixels in the form that ``read_image`` gives."""
    if array.dtype not in (np.uint8, np.uint16):
        raise ImageError(name, f"its pixels are {array.dtype}. Save it with unsigned 8- or 16-bit levels.")
    if not array.size or not (array.ndim == 2 or array.shape[2:] in ((1,), (3,), (4,))):
        raise ImageError(
            name, f"its shape is {array.shape}. Give (H, W), or (H, W, C) with 1, 3 or 4 channels."
        )
    image = np.ascontiguousarray(np.atleast_3d(array)[..., :3])
    if image.shape[2] == 3 and np.array_equal(
        image[::64, :, 0], image[::64, :, 2]
    ):  # most colour shows at once
        red, green, blue = cv2.split(image)
        if np.array_equal(red, green) and np.array_equal(green, blue):
            return red[..., None]
    return image


def turn_upright(image: np.ndarray, orientation: int) -> np.ndarray:
    """Return a view of stored pixels as their EXIF orientation says they should be shown."""
    if orientation > 4:
        image = image.swapaxes(0, 1)
    return image[:: -1 if orientation in (3, 4, 7, 8) else 1, :: -1 if orientation in (2, 3, 6, 7) else 1]


def _read_header(stream: IO[bytes], name: object, max_pixels: int = MAX_PIXELS) -> Header:
    magic = stream.read(2)
    if magic not in _PLUGINS:
        problem = "not a PNG, TIFF, BMP, JPEG or WebP image" if magic else "the file is empty"
        raise ImageError(name, f"{problem}. Copy or save it again.")
    length = stream.seek(0, io.SEEK_END)
    stream.seek(0)
    try:
        picture = _PLUGINS[magic](stream)
        orientation = _orientation(picture)
        width, height = picture.size
        if isinstance(picture, TiffImageFile):
            _check_tiff(picture, length, name)
        elif orientation > 4:
            width, height = height, width
    except (OSError, SyntaxError, ValueError, TypeError, EOFError, struct.error) as error:
        raise ImageError(name, _DAMAGED) from error
    if width * height > max_pixels or max(width, height) > MAX_SIDE:
        raise ImageError(
            name,
            f"{width} x {height} pixels is over the limit of {max_pixels:,} in all and {MAX_SIDE:,} a side. "
            "Cut the image into pieces.",
        )
    return Header((height, width), orientation, str(picture.format), picture.mode)


def _orientation(picture: ImageFile.ImageFile) -> int:
    if isinstance(picture, TiffImageFile):
        value = picture.tag_v2.get(_TAG.Orientation)
    else:  # not `getexif`, which decodes a whole PNG
        exif = Image.Exif()
        try:
            exif.load(picture.info.get("exif", b""))
        except (SyntaxError, struct.error):  # viewers show such a file as it is stored
            return 1
        value = exif.get(_TAG.Orientation)
    return value if isinstance(value, int) and 1 <= value <= 8 else 1


def _check_tiff(picture: TiffImageFile, length: int, name: object) -> None:
    tags = picture.tag_v2
    starts = tags.get(_TAG.StripOffsets) or tags.get(_TAG.TileOffsets, ())
    counts = tags.get(_TAG.StripByteCounts) or tags.get(_TAG.TileByteCounts, ())
    if any(start + count > length for start, count in zip(starts, counts, strict=False)):
        raise ImageError(name, _DAMAGED)
    if picture.is_animated:
        size = picture.size
        picture.seek(1)
        if picture.width >= size[0] or picture.height >= size[1]:  # a smaller page is a preview
            raise ImageError(name, "the file holds several pages. Save each as an image of its own.")


def _decode(content: bytes, header: Header) -> np.ndarray | None:
    if header.format == "JPEG" and header.mode in ("L", "RGB"):
        try:  # OpenCV would paint damaged blocks grey and report success
            return simplejpeg.decode_jpeg(content, "GRAY" if header.mode == "L" else "RGB", strict=True)
        except ValueError as error:
            if _JPEG_DAMAGE.search(str(error)):
                return None
    if header.format == "PNG" and content.rfind(b"IEND") < 0:  # spares the user libpng's own message
        return None
    flags = cv2.IMREAD_ANYDEPTH | cv2.IMREAD_ANYCOLOR | cv2.IMREAD_IGNORE_ORIENTATION
    try:
        image = cv2.imdecode(np.frombuffer(content, np.uint8), flags)
    except cv2.error:
        return None
    if image is None:
        return None
    if image.ndim == 2 or image.dtype not in (np.uint8, np.uint16):
        return np.atleast_3d(image)
    if (header.format, header.mode, image.dtype) == ("TIFF", "RGBA", np.uint8):
        try:  # OpenCV has multiplied these colours by their alpha
            return np.array(TiffImageFile(io.BytesIO(content)).convert("RGB"))
        except (OSError, Image.DecompressionBombError):
            return None
    return cv2.cvtColor(image, cv2.COLOR_BGR2RGB)


def encode_image(image: np.ndarray, extension: str) -> bytes:
    """Return a grey or RGB image as the bytes of a file with this extension, such as ``.png``."""
    if image.dtype == np.uint16 and extension.lower() not in (".png", ".tif", ".tiff"):
        raise InputError(f"A {extension} file cannot hold 16-bit levels. Use .png or .tif.")
    if image.ndim == 3 and image.shape[2] == 3:
        image = cv2.cvtColor(image, cv2.COLOR_RGB2BGR)
    return cv2.imencode(extension, image)[1].tobytes()


def write_image(path: Path, image: np.ndarray) -> None:
    """Save a grey or RGB image in the format that the path's extension names."""
    if not is_image(path.name):
        raise InputError(f"{path}: an image's name must end in .png, .tif, .bmp, .jpg or .webp.")
    write_atomically(path, encode_image(image, path.suffix))


def find_images(paths: Iterable[StrPath]) -> list[Path]:
    """Return the given files, and the images anywhere under the given folders, sorted and each once."""
    found: set[Path] = set()
    for path in map(Path, paths):
        if path.is_dir():
            images = [path / file for file in list_files(path) if is_image(file)]
            if not images:
                raise InputError(f"{path}: holds no PNG, TIFF, BMP, JPEG or WebP images.")
            found.update(images)
        elif path.exists():
            found.add(path)
        else:
            raise InputError(f"{path}: no such file or folder.")
    if not found:
        raise InputError("No images were given. Name image files, or folders that hold them.")
    return sorted(found)
