"""The audit log: a line of JSON for each image, which is also how a watcher knows what it has judged."""

import json
import os
import threading
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from mmdefect.errors import InputError
from mmdefect.line.bundle import Bundle
from mmdefect.line.inspector import Inspection

FORMAT_VERSION = 1
_START = b'{"format_version": '


class AuditLog:
    """Appends to a file that no other process is writing."""

    def __init__(self, path: Path, bundle: Bundle) -> None:
        self._path, self._bundle, self._writing = path, bundle, threading.Lock()
        path.parent.mkdir(parents=True, exist_ok=True)
        self._lock = FileLock(f"{path}.lock", thread_local=False)
        try:
            self._lock.acquire(blocking=False)
        except Timeout:
            raise InputError(
                f"{path}: another process is writing this log. Stop it, or give another --log."
            ) from None
        self._stream = path.open("a+b", buffering=0)
        self._stream.seek(0)
        if not _START.startswith(self._stream.read(len(_START)).partition(b"\n")[0]):
            self.close()
            raise InputError(f"{path}: is not an audit log. Give a new file to --log.")
        self._stream.seek(max(0, path.stat().st_size - 1))
        self._torn = self._stream.read(1) not in (b"", b"\n")  # by a full disk or a power cut

    def append(self, inspection: Inspection, **more: Any) -> None:
        """Add a record with one write, which a kill cannot undo."""
        record = {
            "format_version": FORMAT_VERSION,
            "time": datetime.now(UTC).isoformat(timespec="milliseconds"),
            "bundle": self._bundle.id,
            "thresholds": self._bundle.rules_id,
            **inspection.to_json(),
            "sha256": inspection.sha256,
            **more,
        }
        with self._writing:
            line = b"\n" * self._torn + json.dumps(record).encode() + b"\n"
            self._torn = True
            with suppress(OSError):
                self._torn = self._stream.write(line) < len(line)
            if self._torn:
                raise InputError(f"{self._path}: cannot be written. Free some space on its disk.")

    def records(self) -> Iterator[dict[str, Any]]:
        """Yield the whole records so far."""
        with self._path.open("rb") as stream:
            for line in stream:
                with suppress(ValueError):
                    yield json.loads(line)

    def sync(self) -> None:
        """Make the records outlast a power cut."""
        os.fsync(self._stream.fileno())

    def close(self) -> None:
        """Let another process have the log."""
        self.sync()
        self._stream.close()
        self._lock.release()
