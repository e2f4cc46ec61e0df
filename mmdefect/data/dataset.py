"""A dataset as every reader describes it, whatever format it was saved in."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np

from mmdefect.errors import InputError
from mmdefect.files import StrPath

Level = Literal["error", "warning", "info"]
Split = Literal["train", "val", "test"]
SPLITS: tuple[Split, ...] = ("train", "val", "test")


@dataclass(frozen=True)
class Finding:
    """Something the audit noticed. An error stops training."""

    level: Level
    file: str  # relative to the dataset's root; "." for the dataset as a whole
    message: str
    line: int | None = None
    kind: str = ""  # shared by findings of one sort, such as "missing-image"

    def __str__(self) -> str:
        place = self.file if self.line is None else f"{self.file}, line {self.line}"
        return self.message if place == "." else f"{place}: {self.message}"


@dataclass(frozen=True, eq=False)
class Sample:
    """One image and its labels."""

    file: str  # relative to the dataset's root, with forward slashes
    size_hw: tuple[int, int]
    boxes: np.ndarray  # (N, 4) float64 xyxy pixels
    labels: np.ndarray  # (N,) int64, positions in Dataset.classes
    ignored: np.ndarray  # (N,) bool: crowd regions, which count neither as defects nor as background
    labelled: bool = True  # False: nobody has said what it shows, so it is neither trained on nor scored
    split: Split | None = None
    group: str | None = None  # shared by all pictures of one part
    digest: str = ""  # SHA-256 of the image file, filled in by prepare_dataset

    @property
    def good(self) -> bool:
        """Whether the part is known to be free of defects."""
        return self.labelled and len(self.labels) == 0


@dataclass(frozen=True, eq=False)
class Dataset:
    """Images, their labels, and what was noticed while reading them."""

    root: Path
    format: str
    classes: tuple[str, ...]
    samples: tuple[Sample, ...]
    findings: tuple[Finding, ...] = ()
    stray_labels: tuple[int, ...] = ()  # the class of each box whose image is missing or unreadable

    def path(self, sample: Sample) -> Path:
        """Return where the sample's image lies."""
        return self.root / sample.file

    def holds(self, path: StrPath) -> bool:
        """Return whether a path lies in the dataset's folder."""
        return Path(path).resolve().is_relative_to(self.root.resolve())

    def outside(self, path: StrPath) -> Path:
        """Return a place to write to as an absolute path, having checked that it is not in the dataset."""
        if self.holds(path):
            raise InputError(
                f"{path}: lies inside the dataset, which is never written to. Choose another place."
            )
        return Path(path).absolute()

    def subset(self, split: Split) -> list[Sample]:
        """Return the labelled samples of one split."""
        return [sample for sample in self.samples if sample.split == split and sample.labelled]
