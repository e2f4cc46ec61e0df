"""A run as it is stored: its folder's files, and what a checkpoint says about it."""

import json
import tempfile
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from torch import Tensor

from mmdefect.data.dataset import Dataset, Sample, Split
from mmdefect.data.preparation import prepare_dataset
from mmdefect.data.preprocessing import Preprocessing
from mmdefect.data.split_file import write_split
from mmdefect.engine.checkpoint import read_checkpoint
from mmdefect.errors import InputError
from mmdefect.files import StrPath
from mmdefect.progress import logger

BEST, LAST, RECORD, CONFIG, SPLIT = "best.pth", "last.pth", "run.json", "config.py", "split.csv"


class SeenImage(NamedTuple):
    """One row of the run's split, with the hash of the file as it was then."""

    file: str
    split: Split
    group: str | None
    digest: str


@dataclass
class Record:
    """What is known of a run. It is in each checkpoint, and in ``run.json`` for reading."""

    model: str  # the config's name
    classes: list[str]
    preprocessing: dict[str, Any]
    data: dict[str, Any]  # root, format, fingerprint, and the counts of good and defective images by split
    versions: dict[str, str]
    hardware: dict[str, Any]
    options: dict[str, Any]  # the user's overrides
    request: dict[str, Any]  # the config with them
    config: dict[str, Any]  # the same, bound to the data
    # For each epoch: epoch, seconds, lr, losses (name to mean per image) and, if it was validated,
    # map50, map50_95, precision, recall and f1.
    history: list[dict[str, Any]] = field(default_factory=list)
    best_epoch: int | None = None
    best_scores: dict[str, float] = field(default_factory=dict)  # on the validation images
    threshold: float = 0.25
    threshold_split: str | None = (
        None  # "val", "train" if no validation image has a defect, None if not yet chosen
    )
    finished: bool = False


@dataclass(frozen=True)
class Run:
    """An opened checkpoint."""

    checkpoint: Path
    record: Record
    weights: dict[str, Tensor]  # averaged
    training: dict[str, Any] | None  # what resuming needs; only last.pth has it
    _images: str

    @property
    def folder(self) -> Path:
        """The folder that holds the checkpoint."""
        return self.checkpoint.parent

    @property
    def epoch(self) -> int | None:
        """The epoch that the weights are from."""
        return self.record.best_epoch if self.training is None else len(self.record.history)

    @property
    def preprocessing(self) -> Preprocessing:
        """How the model wants its images."""
        return Preprocessing.from_dict(self.record.preprocessing)

    @cached_property
    def images(self) -> list[SeenImage]:
        """The run's split."""
        return [SeenImage(*row) for row in json.loads(self._images)]

    def dataset(self, data: StrPath | None = None) -> Dataset:
        """Return the run's own dataset with the run's split, from ``data`` if it has moved."""
        settings = self.record.request["data"]
        root = data or settings["root"]
        if not data and root != "demo" and not Path(root).exists():
            raise InputError(f"{root}: the run's dataset is no longer there. Say where it is with --data.")
        with tempfile.TemporaryDirectory() as folder:
            split_file = Path(folder) / SPLIT
            none = np.empty(0)
            rows = [
                Sample(each.file, (0, 0), none, none, none, split=each.split, group=each.group)
                for each in self.images
            ]
            write_split(Dataset(Path(root), "", (), tuple(rows)), split_file)
            return prepare_dataset(
                root,
                split_file=split_file,
                drop_classes=settings["drop_classes"],
                assume_good=settings["assume_good"],
                quick=True,
            )


def open_checkpoint(path: Path) -> Run:
    """Open one checkpoint file."""
    content = read_checkpoint(path)
    return Run(
        path, Record(**content["record"]), content["state_dict"], content.get("training"), content["images"]
    )


def open_run(run: StrPath) -> Run:
    """Open a checkpoint, or the best one of a run folder."""
    path = Path(run)
    if path.is_dir():
        if not (path / BEST).exists():
            advice = (
                "Finish its training with --resume." if (path / LAST).exists() else "Give a run's folder."
            )
            raise InputError(f"{path}: holds no {BEST}. {advice}")
        path /= BEST
    opened = open_checkpoint(path)
    if not opened.record.finished:
        logger.warning("%s: from a run that has not finished (%d epochs).", path, len(opened.record.history))
    return opened
