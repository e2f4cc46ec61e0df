"""The one image reader that serves training, testing and the line."""

import io
from collections.abc import Iterable
from pathlib import Path

import cv2
import numpy as np
from PIL import (
    BmpImagePlugin,
    ExifTags,
    ImageFile,
    JpegImagePlugin,
    PngImagePlugin,
    TiffImagePlugin,
    WebPImagePlugin,
)

from mmdefect.data.listing import is_image, list_files
from mmdefect.errors import InputError
from mmdefect.files import StrPath, write_atomically

MAX_PIXELS = 2**29  # a 16,384 x 32,768 line-scan image

# Pillow reads only the header. Its plugins are used directly because `Image.open` has a process-wide
# pixel limit below the size of line-scan images.
_HEADERS = {
    b"\xff\xd8": JpegImagePlugin.JpegImageFile,
    b"\x89P": PngImagePlugin.PngImageFile,
    b"BM": BmpImagePlugin.BmpImageFile,
    b"II": TiffImagePlugin.TiffImageFile,
    b"MM": TiffImagePlugin.TiffImageFile,
    b"RI": WebPImagePlugin.WebPImageFile,
}


def read_image(source: Path | bytes) -> np.ndarray:
    """Return a file's picture, upright, as uint8 or uint16 (H, W, 1) if grey, else (H, W, 3) in RGB order."""
    name = "the image" if isinstance(source, bytes) else source
    try:
        content = source if isinstance(source, bytes) else Path(source).read_bytes()
        header = _HEADERS[content[:2]](io.BytesIO(content))
    except (OSError, KeyError, SyntaxError) as error:
        raise InputError(f"{name}: not a readable image.") from error
    image = cv2.imdecode(np.frombuffer(content, np.uint8), cv2.IMREAD_ANYDEPTH | cv2.IMREAD_ANYCOLOR)
    if image is None:
        raise InputError(f"{name}: the image is truncated or damaged.")
    if image.ndim == 2:
        return image[..., None]
    blue, green, red = cv2.split(image)
    if np.array_equal(blue, green) and np.array_equal(green, red):
        return blue[..., None]
    return cv2.cvtColor(image, cv2.COLOR_BGR2RGB)


def write_image(path: Path, image: np.ndarray) -> None:
    """Save a grey or RGB image in the format that the path's extension names."""
    if image.ndim == 3 and image.shape[2] == 3:
        image = cv2.cvtColor(image, cv2.COLOR_RGB2BGR)
    write_atomically(path, cv2.imencode(path.suffix, image)[1].tobytes())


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
