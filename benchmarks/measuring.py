"""Running a command, and taking its time and its peak memory."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

MMDEFECT = [sys.executable, "-m", "mmdefect"]


class Measured(NamedTuple):
    """What a command printed, and what it cost."""

    output: str
    seconds: float
    megabytes: float  # of its largest process


def measure(command: Sequence[object], folder: Path) -> Measured:
    """Run a command in a folder. If it fails, exit with its messages."""
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as log:
        start = time.perf_counter()
        process = subprocess.Popen(list(map(str, command)), stdout=output, stderr=log, cwd=folder)
        _, process.returncode, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        output.seek(0)
        log.seek(0)
        if process.returncode:
            sys.exit(log.read())
        return Measured(output.read(), seconds, usage.ru_maxrss / 1024)
