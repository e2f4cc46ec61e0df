"""Choosing the augmented copies of a dataset, after its split or, as YOLO-RDM's paper does, before it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from mmdefect.data.dataset import SPLITS, Sample
from mmdefect.data.splitting import Fractions
from mmdefect.data.writing import Copy
from mmdefect.errors import InputError

_MOST_VERSIONS = 1000  # of one image


def augment_after_split(samples: Sequence[Sample], total: int, seed: int) -> list[Copy]:
    """Return the samples, and those copies of the training images that would bring all defective ones to ``total``."""
    copies = _copies(samples, total, np.random.default_rng(seed))
    return [copy for copy in copies if copy.version == 0 or copy.sample.split == "train"]


def augment_before_split(
    samples: Sequence[Sample], total: int, fractions: Fractions, seed: int
) -> list[Copy]:
    """Return ``total`` defective images and the good ones, split at random. Copies of one image leak."""
    random = np.random.default_rng(seed)
    copies, placed = _copies(samples, total, random), []
    for good in (False, True):
        pool = [copy for copy in copies if copy.sample.good == good]
        ends = np.rint(np.cumsum(fractions) / sum(fractions) * len(pool))
        sides = random.permutation(np.searchsorted(ends, np.arange(len(pool)), "right"))
        placed += [
            Copy(replace(copy.sample, split=SPLITS[side]), copy.version)
            for copy, side in zip(pool, sides, strict=True)
        ]
    return placed


def _copies(samples: Sequence[Sample], total: int, random: np.random.Generator) -> list[Copy]:
    defective = [sample for sample in samples if not sample.good]
    if not len(defective) <= total <= _MOST_VERSIONS * len(defective):
        raise InputError(
            f"--augment is the number of defective images to reach. There are {len(defective):,}, so it must "
            f"be from that to {_MOST_VERSIONS * len(defective):,}, not {total:,}."
        )
    order = random.permutation(len(defective))
    extra = (divmod(number, len(defective)) for number in range(len(defective), total))
    return [*map(Copy, samples), *(Copy(defective[order[place]], version) for version, place in extra)]
