"""Choosing and claiming the folder of a run, and describing a new run in it."""

import itertools
import os
import platform
import pprint
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from importlib import metadata
from pathlib import Path
from typing import Any

import psutil
import torch
from filelock import FileLock, Timeout
from mmengine import Config
from mmengine.dist import get_world_size

from mmdefect.config.loading import as_plain
from mmdefect.data.dataset import SPLITS, Dataset
from mmdefect.data.fingerprint import fingerprint
from mmdefect.data.preprocessing import Preprocessing
from mmdefect.data.split_file import write_split
from mmdefect.engine.checkpoint import FORMAT_VERSION
from mmdefect.engine.device import Compute
from mmdefect.engine.run import BEST, CONFIG, LAST, RECORD, SPLIT, Record, open_checkpoint
from mmdefect.errors import InputError
from mmdefect.files import write_atomically, write_json
from mmdefect.version import __version__

_LOCK = ".mmdefect.lock"
_LIBRARIES = ("torch", "torchvision", "mmengine", "mmdet", "mmyolo", "numpy")


def default_folder(name: str, *, resume: bool) -> Path:
    """Return the first of ``work_dirs/NAME``, ``NAME-2``... that is unused or, to resume, the one before it."""
    folders = (
        Path("work_dirs") / (f"{name}-{number}" if number > 1 else name) for number in itertools.count(1)
    )
    previous = None
    while ((folder := next(folders)) / LAST).exists() or (folder / BEST).exists():
        previous = folder
    return previous if resume and previous else folder


@contextmanager
def claim(folder: Path, *, resume: bool, split_file: str | None) -> Iterator[None]:
    """Hold the folder for one training, and refuse it if that would overwrite anything."""
    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder / _LOCK, blocking=False)
    try:
        lock.acquire()
    except Timeout:
        raise InputError(f"{folder}: another training is using it. Choose another --work-dir.") from None
    try:
        if not resume:
            _refuse_overwriting(folder, split_file)
        yield
    finally:
        lock.release()


def _refuse_overwriting(folder: Path, split_file: str | None) -> None:
    started = (folder / LAST).exists()
    if (folder / BEST).exists() or (started and open_checkpoint(folder / LAST).record.history):
        raise InputError(
            f"{folder}: already holds a run. Continue it with --resume, or choose another --work-dir."
        )
    for path in (folder / RECORD, folder / CONFIG, folder / SPLIT):
        if not started and path.exists() and str(path) != split_file:
            raise InputError(f"{path}: training would overwrite this file. Choose another --work-dir.")


def write_settings(folder: Path, record: Record, dataset: Dataset) -> None:
    """Write the bound config and the split for people to read and reuse. The checkpoints hold both as well."""
    split_file = folder / SPLIT
    if not split_file.exists() or str(split_file) != record.request["data"]["split_file"]:
        write_split(dataset, split_file)
    config = {**record.config, "work_dir": None}
    lines = [
        f"{name} = {pprint.pformat(value, width=100, sort_dicts=False)}\n" for name, value in config.items()
    ]
    write_atomically(folder / CONFIG, "".join(lines))


def write_record(folder: Path, record: Record) -> None:
    """Write ``run.json``."""
    write_json(folder / RECORD, {"format_version": FORMAT_VERSION, **asdict(record)})


def new_record(
    name: str,
    options: dict[str, Any],
    request: Config,
    config: Config,
    dataset: Dataset,
    preprocessing: Preprocessing,
    compute: Compute,
) -> Record:
    """Describe a run that is about to start."""
    data: dict[str, Any] = {
        "root": str(dataset.root),
        "format": dataset.format,
        "fingerprint": fingerprint(dataset),
    }
    for split in SPLITS:
        good = [sample.good for sample in dataset.subset(split)]
        data[split] = {"good": sum(good), "defective": len(good) - sum(good)}
    versions = {"python": platform.python_version(), "mmdefect": __version__}
    versions.update({library: metadata.version(library) for library in _LIBRARIES})
    hardware = {
        "compute": str(compute),
        "gpu": torch.cuda.get_device_name(compute.device) if compute.device.type == "cuda" else None,
        "cpu": f"{platform.machine()} {torch.backends.cpu.get_cpu_capability()}",
        "cores": os.cpu_count(),
        "threads": torch.get_num_threads(),
        "processes": get_world_size(),
        "memory_bytes": psutil.virtual_memory().total,
        "system": platform.platform(),
    }
    return Record(
        model=name,
        classes=list(dataset.classes),
        preprocessing=asdict(preprocessing),
        data=data,
        versions=versions,
        hardware=hardware,
        options=options,
        request=as_plain(request),
        config=as_plain(config),
    )
