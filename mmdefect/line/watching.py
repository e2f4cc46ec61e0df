"""Following folders that a camera writes into. They are polled, since network shares send no events."""

import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from threading import Event
from typing import Any, NamedTuple

from mmdefect.data.listing import is_image, list_files
from mmdefect.errors import InputError
from mmdefect.line.inspector import Inspection, Inspector

PAUSE = 0.05  # seconds between looks, and so the least for which a file must have stayed unchanged
PATIENCE = 10.0  # seconds for which an unreadable file must have stayed unchanged to be an error


class Version(NamedTuple):
    """A file as it is at one moment. A camera that writes the same name again makes a new version."""

    modified_ns: int
    path: str
    size: int


def _version(path: str) -> Version | None:
    try:
        status = Path(path).stat()
    except OSError:  # it has been moved away
        return None
    return Version(status.st_mtime_ns, path, status.st_size)


def _versions(folders: Sequence[Path]) -> set[Version]:
    names: list[str] = []
    for folder in folders:
        if not folder.is_dir():
            raise InputError(f"{folder}: is not a folder, or is no longer there. --watch follows folders.")
        with suppress(FileNotFoundError):  # a subfolder went during the look, and the next one will do
            names += [f"{folder}/{name}" for name in list_files(folder) if is_image(name)]
    return set(filter(None, map(_version, names)))


def watch_folders(
    inspector: Inspector,
    folders: Sequence[Path],
    records: Iterable[dict[str, Any]],
    stop: Event,
    *,
    pixels: bool = False,
) -> Iterator[tuple[Inspection, Version] | None]:
    """Yield an answer for each version that is not in ``records``, oldest first, and None after each batch."""
    done = {Version(**record["watched"]) for record in records if "watched" in record}
    since: dict[Version, float] = {}  # when each waiting version was first seen
    unreadable: set[Version] = set()
    while not stop.is_set():
        now = time.monotonic()
        waiting = _versions(folders) - done
        ready = sorted(
            each for each in waiting & since.keys() if each not in unreadable or now - since[each] > PATIENCE
        )
        since, unreadable = {each: since.get(each, now) for each in waiting}, unreadable & waiting
        looked = time.monotonic() - now
        answers = inspector.inspect_each((each.path for each in ready), pixels=pixels)
        for version, answer in zip(ready, answers, strict=True):
            after = _version(version.path)
            if after not in (version, None):  # it changed while it was read
                continue
            if answer.error and after and version not in unreadable:  # perhaps half written
                unreadable.add(version)
                continue
            done.add(version)
            yield answer, version
        if ready:
            yield None
        stop.wait(max(PAUSE, looked))
