"""Progress bars and log lines, both on standard error."""

import logging
import sys
from collections.abc import Iterable
from typing import Any

from tqdm import tqdm

logger = logging.getLogger("mmdefect")


def progress(items: Iterable[Any] | None, description: str, *, total: int | None = None) -> "tqdm[Any]":
    """Wrap ``items`` in a bar that shows once the work has taken a second, and seldom in a log file."""
    return tqdm(
        items,
        desc=description,
        total=total,
        leave=False,
        dynamic_ncols=True,
        delay=1,
        mininterval=0.2 if sys.stderr.isatty() else 10,
    )
