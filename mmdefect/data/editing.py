"""Dropping and renaming classes, without ever making a defective part look good."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from mmdefect.data.dataset import Dataset, Finding
from mmdefect.errors import InputError, suggestion


def edit_classes(
    dataset: Dataset, drop: Sequence[str] = (), rename: Mapping[str, str] | None = None
) -> Dataset:
    """Return the dataset with these classes changed. An image that loses all its boxes becomes unlabelled."""
    drop, rename = [drop] if isinstance(drop, str) else drop, rename or {}
    if not drop and not rename:
        return dataset
    for name in (*drop, *rename):
        if name not in dataset.classes:
            raise InputError(
                f"{dataset.root}: has no class {name!r}.{suggestion(name, dataset.classes)} "
                f"Its classes are {', '.join(dataset.classes)}."
            )
    names = [None if name in drop else rename.get(name, name) for name in dataset.classes]
    classes = tuple(dict.fromkeys(filter(None, names)))
    if not classes:
        raise InputError(f"{dataset.root}: every class would be dropped. Keep at least one.")
    numbers = np.array([classes.index(name) if name else -1 for name in names], np.int64)
    samples, emptied = [], 0
    for sample in dataset.samples:
        labels = numbers[sample.labels]
        kept = labels >= 0
        lost = len(labels) > 0 and not kept.any()
        emptied += lost
        samples.append(
            replace(
                sample,
                boxes=sample.boxes[kept],
                labels=labels[kept],
                ignored=sample.ignored[kept],
                labelled=sample.labelled and not lost,
            )
        )
    message = f"{emptied:,} images show only dropped classes. They are no good parts, so they are left out."
    return replace(
        dataset,
        classes=classes,
        samples=tuple(samples),
        findings=dataset.findings + (Finding("info", ".", message, kind="dropped"),) * (emptied > 0),
        stray_labels=tuple(int(numbers[label]) for label in dataset.stray_labels if numbers[label] >= 0),
    )
