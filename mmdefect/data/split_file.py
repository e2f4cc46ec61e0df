"""The split file: a CSV that says which side each image is on."""

import csv
import io
from pathlib import Path

from mmdefect.data.dataset import Dataset
from mmdefect.files import StrPath, write_atomically


def write_split(dataset: Dataset, path: StrPath) -> None:
    """Write a row for each image that has a split."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(["file", "split", "group", "version"])
    writer.writerows([s.file, s.split, s.group, 1] for s in dataset.samples if s.split and s.labelled)
    write_atomically(Path(path), text.getvalue())


def read_split(path: StrPath) -> dict[str, dict[str, str]]:
    """Return each file's row."""
    with Path(path).open(encoding="utf-8-sig", newline="") as stream:
        return {row["file"]: row for row in csv.DictReader(stream)}
