"""From a folder to what training sees: read, audit, group and split."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from mmdefect.data.dataset import SPLITS, Dataset
from mmdefect.data.fingerprint import content_digest
from mmdefect.data.reading import read_dataset
from mmdefect.data.split_file import read_split
from mmdefect.files import StrPath


def prepare_dataset(
    data: StrPath,
    *,
    split_file: StrPath | None = None,
    seed: int = 0,
    groups: str | None = None,
    fractions: tuple[float, float, float] | None = None,
    drop_classes: Sequence[str] = (),
    assume_good: bool = False,
) -> Dataset:
    """Read, audit, group and split a dataset."""
    dataset = read_dataset(data)
    rows = read_split(split_file or groups) if split_file or (groups or "").endswith(".csv") else {}
    random = np.random.default_rng(seed)
    sides: dict[str, Any] = {}
    samples = []
    for sample in dataset.samples:
        row = rows.get(sample.file, {})
        group = row.get("group") or sample.file
        side = sides.setdefault(group, SPLITS[random.choice(3, p=fractions or (0.7, 0.1, 0.2))])
        split = row.get("split") if split_file else sample.split or side
        digest = content_digest(dataset.path(sample).read_bytes())
        if split:
            samples.append(replace(sample, split=split, group=group, digest=digest))
    return replace(dataset, samples=tuple(samples))
