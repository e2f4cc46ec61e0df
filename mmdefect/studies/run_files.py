"""What a study keeps in the folder of each run, beside the files of ``train``."""

import json
from pathlib import Path

REQUEST = "request"  # a folder with the run's whole config, under the model's name
CURVE = "test_curve.json"
LOG = "study.log"
TEST = "test"
SCORES = "study_scores.json"  # written last, so it marks the run as done
FORMAT_VERSION = 1


def is_trained(folder: Path) -> bool:
    """Return whether the run's training has reached its end."""
    record = folder / "run.json"
    return record.exists() and json.loads(record.read_bytes())["finished"]


def is_done(folder: Path) -> bool:
    """Return whether the run has been trained and tested."""
    return (folder / SCORES).exists() and is_trained(folder)
