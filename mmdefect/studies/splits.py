"""The one split that all runs on a dataset share, made once and kept in the study's folder."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from filelock import FileLock

from mmdefect.data.api import convert, split
from mmdefect.data.dataset import Dataset
from mmdefect.data.fingerprint import content_digest, fingerprint
from mmdefect.data.listing import suffix
from mmdefect.data.preparation import prepare_dataset
from mmdefect.data.reading import read_dataset
from mmdefect.data.split_file import write_split
from mmdefect.errors import InputError
from mmdefect.studies.identity import key_of, keyed_folder
from mmdefect.studies.spec import DatasetSpec


@dataclass(frozen=True)
class SharedSplit:
    """A dataset as the study's runs get it."""

    arguments: dict[str, Any]  # for train
    fingerprint: str
    dataset: Dataset
    groups: str | None  # the file or pattern that named them


def share_split(spec: DatasetSpec, defaults: Mapping[str, Any], data_root: Path, work: Path) -> SharedSplit:
    """Return the split of a dataset entry. ``defaults`` is the ``data`` section of its protocol."""
    root = "demo" if spec.path == "demo" else _existing(data_root / spec.path)
    if work.is_relative_to(root):
        raise InputError(
            f"{work}: lies inside a dataset, which is never written to. Choose another --work-dir."
        )
    dropped = defaults.get("drop_classes", ()) if spec.drop_classes is None else spec.drop_classes
    reading: dict[str, Any] = dict(drop_classes=sorted(dropped), assume_good=spec.assume_good)
    groups = spec.groups
    if spec.groups_if_present and (data_root / spec.groups_if_present).is_file():
        groups = spec.groups_if_present
    tables = dict(
        split_file=spec.split_file, groups=groups if suffix(groups or "") in (".csv", ".tsv") else None
    )
    files = {name: _existing(data_root / file) for name, file in tables.items() if file}
    fractions = None if spec.split_file or spec.test_pattern else spec.fractions or defaults.get("fractions")
    drawing: dict[str, Any] = dict(seed=spec.split_seed, fractions=fractions, groups=groups)

    key = key_of(
        {
            "source": fingerprint(read_dataset(root, assume_good=spec.assume_good)),
            "test_pattern": spec.test_pattern and spec.test_pattern.pattern,
            "augment": spec.augment and spec.augment.model_dump(),
            **reading,
            **drawing,
            **{name: content_digest(Path(file).read_bytes()) for name, file in files.items()},
        }
    )
    folder = keyed_folder(work / "splits", spec.name, key)
    split_file, choices = folder / "split.csv", reading | drawing | files
    copy = folder / "augmented"
    with FileLock(work / "splits" / ".lock"):
        if not spec.leaks and not split_file.exists():
            _draw(spec, root, choices, split_file)
        if spec.augment and not copy.exists():
            choices = choices if spec.leaks else reading | dict(split_file=split_file, seed=spec.split_seed)
            total, drop_good = spec.augment.total, spec.augment.drop_good
            convert(root, copy, to="coco", augment=total, drop_good=drop_good, leaky=spec.leaks, **choices)
    if spec.augment:
        root, split_file, reading = str(copy), copy / "split.csv", {}
    dataset = prepare_dataset(root, split_file=split_file, quick=True, **reading)
    if not any(len(sample.labels) for sample in dataset.subset("test") or dataset.subset("val")):
        raise InputError(
            f"{spec.name}: no held-out image has a defect, so nothing can be scored. Change its split."
        )
    arguments = dict(data=root, split_file=str(split_file), **reading)
    return SharedSplit(arguments, fingerprint(dataset), dataset, groups)


def _existing(path: Path) -> str:
    if not path.exists():
        raise InputError(
            f"{path}: not found. Put it there, or name the folder that holds it with --data-root."
        )
    return str(path.resolve())


def _draw(spec: DatasetSpec, root: str, choices: Mapping[str, Any], out: Path) -> None:
    if not spec.split_file and not spec.test_pattern:
        split(root, out, anew=bool(choices["fractions"]), **choices)
        return
    dataset = prepare_dataset(root, **choices, quick=not spec.split_file)
    if pattern := spec.test_pattern:
        samples = [
            replace(each, split="test" if pattern.search(each.file) else "train") for each in dataset.samples
        ]
        if len({each.split for each in samples}) < 2:
            raise InputError(
                f"{spec.name}: the test_pattern {pattern.pattern!r} must match some images and not others. "
                f"They have names like {samples[0].file}."
            )
        dataset = replace(dataset, samples=tuple(samples))
    write_split(dataset, out)
