"""Writing files so that a kill or a full disk leaves the old content or the new, never a part."""

import json
import os
from pathlib import Path
from typing import Any

from mmdefect.errors import InputError

StrPath = str | os.PathLike[str]


def write_atomically(path: Path, content: bytes | memoryview | str) -> None:
    """Replace ``path`` with ``content`` (text as UTF-8), creating its folder if need be."""
    partial = path.with_name(f".{path.name}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with partial.open("wb") as stream:
                stream.write(content.encode() if isinstance(content, str) else content)
                stream.flush()
                os.fsync(stream.fileno())
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(
            f"{path}: cannot be written ({error.strerror}). What was saved earlier is intact. "
            "Free some space or choose another place, and run the command again."
        ) from error


def write_json(path: Path, value: Any) -> None:
    """Write ``value`` atomically as strict JSON: a figure that is unknown must be ``None``, not NaN."""
    write_atomically(path, json.dumps(value, indent=1, ensure_ascii=False, allow_nan=False) + "\n")
