"""Finding the scored images that a model has in effect already seen."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from mmdefect.data.dataset import Dataset, Sample
from mmdefect.data.grouping import picture_groups
from mmdefect.data.images import read_header
from mmdefect.data.scanning import scan_images
from mmdefect.errors import InputError
from mmdefect.evaluation.assessment import Repeat


@dataclass(frozen=True)
class Seen:
    """An image that trained or validated a model."""

    title: str  # such as "training image coil_7.png"
    path: Path  # where it lay
    digest: str


@dataclass(frozen=True)
class Overlap:
    """For the file of each sample that overlaps, how."""

    files: dict[str, Repeat]
    doubtful: set[str]  # look-alikes in a dataset where most parts look alike, which may be new parts
    missing: int  # seen images that are no longer at hand, whose look-alikes could not be looked for


def find_overlap(dataset: Dataset, samples: Sequence[Sample], seen: Iterable[Seen]) -> Overlap:
    """Return which samples are copies of seen images, share a group with a copy, or show the same surface.

    Only content is compared. Two datasets can use the same file and group names for different parts.
    """
    copies = {image.digest: image for image in seen}
    relatives = {
        each.group: copies[each.digest] for each in dataset.samples if each.group and each.digest in copies
    }
    originals = _at_hand(copies.values())
    pool = [*originals, *(replace(sample, file=dataset.path(sample).as_posix()) for sample in samples)]
    scanned, scans = scan_images(replace(dataset, samples=tuple(pool)))
    surfaces, all_alike = picture_groups(scanned.samples, scans)
    intact = [each for each in originals if scans[each.file].digest == each.digest]
    lookalikes = {surfaces[each.file]: copies[each.digest] for each in intact}

    files, doubtful = {}, set()
    for sample in samples:
        if image := copies.get(sample.digest):
            files[sample.file] = Repeat("copy", image.title)
        elif image := relatives.get(sample.group or ""):
            files[sample.file] = Repeat("group", image.title)
        elif image := lookalikes.get(surfaces[dataset.path(sample).as_posix()]):
            files[sample.file] = Repeat("look-alike", image.title)
            if all_alike:
                doubtful.add(sample.file)
    return Overlap(files, doubtful, len(copies) - len(intact))


def _at_hand(seen: Iterable[Seen]) -> list[Sample]:
    samples, none = [], np.zeros(0)
    for image in seen:
        with suppress(InputError):
            size_hw = read_header(image.path).size_hw
            samples.append(Sample(image.path.as_posix(), size_hw, none, none, none, digest=image.digest))
    return samples
