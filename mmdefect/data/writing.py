"""Writing a dataset, with any augmented copies, into a new folder in one of three formats."""

import re
import shutil
import tempfile
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from mmdefect.data.augmentation import augment
from mmdefect.data.dataset import Dataset, Sample
from mmdefect.data.formats import coco, voc, yolo
from mmdefect.data.grouping import AUGMENTED
from mmdefect.data.images import encode_image, read_image
from mmdefect.data.listing import suffix
from mmdefect.data.names import folded, folder_of, stem
from mmdefect.data.split_file import write_split
from mmdefect.progress import progress

WRITERS = {"coco": coco, "yolo": yolo, "voc": voc}


@dataclass(frozen=True)
class Copy:
    """An image to write: the sample's own file, or its augmented version number ``version``."""

    sample: Sample
    version: int = 0


def write_dataset(source: Dataset, copies: Sequence[Copy], out: Path, to: str, seed: int) -> Dataset:
    """Write the folder ``out``, which appears only once it is complete, and return what it holds."""
    writer = WRITERS[to]
    names = _distinct_names(list(dict.fromkeys(copy.sample.file for copy in copies)))
    out.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=f".{out.name}.", dir=out.parent) as scratch:
        partial = Path(scratch) / "dataset"
        samples = []
        for position, copy in enumerate(progress(copies, "Writing images")):
            sample, name, ending = copy.sample, names[copy.sample.file], suffix(copy.sample.file)
            if copy.version:
                name, ending = (
                    f"{name}{AUGMENTED}{copy.version}",
                    ".jpg" if ending.startswith(".j") else ".png",
                )
            # Other tools take an image without labels for a good part, so these are kept apart.
            file = (
                writer.image_path(name + ending, sample.split)
                if sample.labelled
                else f"unlabelled/{name}{ending}"
            )
            (partial / file).parent.mkdir(parents=True, exist_ok=True)
            if copy.version:
                random = np.random.default_rng([seed, position])
                image, boxes = augment(read_image(source.path(sample)), sample.boxes, random)
                (partial / file).write_bytes(encode_image(image, ending))
                sample = replace(sample, size_hw=image.shape[:2], boxes=boxes, digest="")
            else:
                shutil.copyfile(source.path(sample), partial / file)
            samples.append(replace(sample, file=file, split=sample.split if sample.labelled else None))
        written = Dataset(out, to, source.classes, tuple(samples))
        for file, text in writer.write(written):
            (partial / file).parent.mkdir(parents=True, exist_ok=True)
            (partial / file).write_bytes(text.encode())
        if any(sample.split for sample in samples):
            write_split(written, partial / "split.csv")
        if out.exists():
            out.rmdir()
        partial.rename(out)
    return written


def _distinct_names(files: Sequence[str]) -> dict[str, str]:
    """Return a name without folder or extension for each file. Names that clash get their folders' names."""
    counts = Counter(folded(stem(file)) for file in files)
    names, taken = {}, set()
    for file in files:
        name = (
            stem(file) if counts[folded(stem(file))] == 1 else f"{folder_of(file)}/{stem(file)}".strip("./")
        )
        name = re.sub(r"[/\\]|^[\s#]|\s$", "_", name)  # as a line in a list of images can hold it
        names[file], number = name, 1
        while folded(names[file]) in taken:
            number += 1
            names[file] = f"{name}_{number}"
        taken.add(folded(names[file]))
    return names
