"""Folders that are found again by what they hold, whatever they are called."""

import hashlib
import json
import re
from pathlib import Path
from typing import Any


def key_of(value: Any) -> str:
    """Return a short hash of plain values, in which a setting of None is the same as no setting."""
    return hashlib.sha256(json.dumps(_canonical(value), default=repr).encode()).hexdigest()[:12]


def _canonical(value: Any) -> Any:
    if isinstance(value, dict):
        items = {str(name): _canonical(value[name]) for name in sorted(value, key=str)}
        return {name: item for name, item in items.items() if item is not None}
    if isinstance(value, list | tuple):
        return [_canonical(item) for item in value]
    return int(value) if isinstance(value, float) and value.is_integer() else value


def slug(name: str) -> str:
    """Return a name as it can stand in a file's name."""
    return re.sub(r"\W+", "-", name.lower()).strip("-")[:60] or "unnamed"


def keyed_folder(parent: Path, name: str, key: str) -> Path:
    """Return the folder in ``parent`` that has this key, or else a new one's path."""
    return min(parent.glob(f"*-{key}"), default=parent / f"{slug(name)}-{key}")
