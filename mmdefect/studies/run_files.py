"""What a study keeps in the folder of each run, beside the files of ``train``."""

import json
from pathlib import Path
from typing import Any

CURVE = "test_curve.json"
LOG = "study.log"
TEST = "test"
RESULT = "study_scores.json"  # written last, so it marks the run as done
FORMAT_VERSION = 1


def request_file(folder: Path, name: str = "config") -> Path:
    """Return the file with the run's whole config. ``train`` calls the model after it."""
    return min((folder / "request").glob("*.py"), default=folder / "request" / f"{name}.py")


def read_record(folder: Path) -> dict[str, Any]:
    """Return the content of ``run.json``, which is empty before training has begun."""
    record = folder / "run.json"
    return json.loads(record.read_bytes()) if record.exists() else {}


def is_trained(folder: Path) -> bool:
    """Return whether the run's training has reached its end."""
    return read_record(folder).get("finished", False)


def is_done(folder: Path) -> bool:
    """Return whether the run has been trained and tested."""
    tested = (folder / RESULT, folder / TEST / "truth.json", folder / TEST / "predictions.json")
    return all(path.exists() for path in tested) and is_trained(folder)
