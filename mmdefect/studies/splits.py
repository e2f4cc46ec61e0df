"""The one split that all runs on a dataset share, made once and kept in the study's folder."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from mmdefect.data.dataset import SPLITS, Dataset
from mmdefect.data.fingerprint import content_digest, fingerprint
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
    classes: tuple[str, ...]
    counts: dict[str, int]  # images on each side


def share_split(spec: DatasetSpec, defaults: Mapping[str, Any], data_root: Path, work: Path) -> SharedSplit:
    """Return the split of a dataset entry. ``defaults`` is the ``data`` section of its protocol."""
    root = "demo" if spec.path == "demo" else _existing(data_root / spec.path)
    if work.is_relative_to(root):
        raise InputError(
            f"{work}: lies inside a dataset, which is never written to. Choose another --work-dir."
        )
    dropped = defaults.get("drop_classes", ()) if spec.drop_classes is None else spec.drop_classes
    reading: dict[str, Any] = dict(drop_classes=sorted(dropped), assume_good=spec.assume_good)
    files = dict(split_file=spec.split_file, groups=spec.groups)
    files = {
        name: _existing(data_root / file) for name, file in files.items() if file and _is_table(name, file)
    }
    fractions = None if spec.split_file or spec.test_pattern else spec.fractions or defaults.get("fractions")
    drawing: dict[str, Any] = dict(seed=spec.split_seed, fractions=fractions, groups=spec.groups)

    key = key_of(
        {
            "source": fingerprint(read_dataset(root, assume_good=spec.assume_good)),
            "test_pattern": spec.test_pattern and spec.test_pattern.pattern,
            "augment": spec.augment and spec.augment.model_dump(),
            **reading,
            **drawing,
            **{name: content_digest(Path(file).read_bytes()) for name, file in files.items() if file},
        }
    )
    split_file = keyed_folder(work / "splits", spec.name, key) / "split.csv"
    if not split_file.exists():
        write_split(_draw(spec, root, reading | drawing | files), split_file)
    dataset = prepare_dataset(root, split_file=split_file, quick=True, **reading)
    counts: dict[str, int] = {side: len(dataset.subset(side)) for side in SPLITS}
    if not any(len(sample.labels) for sample in dataset.subset("test") or dataset.subset("val")):
        raise InputError(
            f"{spec.name}: no held-out image has a defect, so nothing can be scored. Change its split."
        )
    arguments = dict(data=root, split_file=str(split_file), **reading)
    return SharedSplit(arguments, fingerprint(dataset), dataset.classes, counts)


def _is_table(name: str, value: str) -> bool:
    return name == "split_file" or value.lower().endswith((".csv", ".tsv"))


def _existing(path: Path) -> str:
    if not path.exists():
        raise InputError(
            f"{path}: not found. Put it there, or name the folder that holds it with --data-root."
        )
    return str(path.resolve())


def _draw(spec: DatasetSpec, root: str, arguments: Mapping[str, Any]) -> Dataset:
    dataset = prepare_dataset(root, **arguments)
    if pattern := spec.test_pattern:
        samples = [
            replace(each, split="test" if pattern.search(each.file) else "train") for each in dataset.samples
        ]
        if len({each.split for each in samples}) < 2:
            raise InputError(
                f"{spec.name}: the test_pattern {pattern.pattern!r} must match some images and not others. "
                f"They have names like {samples[0].file}."
            )
        return replace(dataset, samples=tuple(samples))
    return dataset
