"""Starting the process of a run, and saying why it failed."""

import os
import subprocess
import sys
from pathlib import Path

from mmdefect.studies.run_files import LOG

KILLED = "The system killed it, as it does when memory runs out."


def start(folder: Path, device: str, threads: int) -> "subprocess.Popen[bytes]":
    """Start a run. It ends by itself when this process does."""
    with (folder / LOG).open("ab") as log:
        return subprocess.Popen(
            [sys.executable, "-m", "mmdefect.studies.worker", str(folder), device],
            stdin=subprocess.PIPE,
            stdout=log,
            stderr=log,
            env=os.environ | {"OMP_NUM_THREADS": str(threads), "PYTHONIOENCODING": "utf-8"},
        )


def finish(child: "subprocess.Popen[bytes]", folder: Path) -> str | None:
    """Wait for a run's process, and return what went wrong, if anything did."""
    with child:  # leaving this closes its standard input, which would end it
        status = child.wait()
    if status < 0:
        return KILLED if status == -9 else f"It was ended by signal {-status}."
    if status == 0:
        return None
    lines = (folder / LOG).read_text(encoding="utf-8", errors="replace").strip().splitlines()
    return lines[-1].strip() if lines else f"It ended with status {status}."
