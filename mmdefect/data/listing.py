"""The files of a folder, without what operating systems and tools leave lying about."""

import os
from pathlib import Path

IMAGE_SUFFIXES = frozenset({".bmp", ".jpeg", ".jpg", ".jpe", ".jfif", ".png", ".tif", ".tiff", ".webp"})
_LITTER = frozenset(
    {"__macosx", "thumbs.db", "desktop.ini", "$recycle.bin", "system volume information", "@eadir"}
)


def list_files(folder: Path) -> list[str]:
    """Return the files under ``folder``, relative to it with forward slashes, sorted.

    Links to folders are followed, unless they lead back to a folder that holds them.
    """
    files = []
    pending: list[tuple[str, tuple[str, ...]]] = [("", ())]
    while pending:
        prefix, above = pending.pop()
        real = os.path.realpath(folder / prefix)
        if real in above:
            continue
        with os.scandir(real) as entries:
            for entry in entries:
                if entry.name.startswith((".", "~$")) or entry.name.lower() in _LITTER:
                    continue
                if entry.is_dir():
                    pending.append((f"{prefix}{entry.name}/", (*above, real)))
                elif entry.is_file() or not Path(entry).exists():  # a broken link is reported by its reader
                    files.append(prefix + entry.name)
    return sorted(files)


def suffix(file: str) -> str:
    """Return a file's extension in lower case, with its dot."""
    _, dot, ending = file.rpartition("/")[2].rpartition(".")
    return dot + ending.lower() if dot else ""


def is_image(file: str) -> bool:
    """Return whether the name is that of an image in a format that can be read."""
    return suffix(file) in IMAGE_SUFFIXES
