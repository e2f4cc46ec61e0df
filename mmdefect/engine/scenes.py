"""The training set as mmengine's loop reads it.

All randomness is a function of the seed, the epoch and the place in the epoch. No generator has a state to
save, seeds share no stream, and the number of processes does not change what an epoch shows.
"""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from torch.utils.data import Dataset, Sampler

from mmdefect.data.dataset import Sample
from mmdefect.data.pieces import epoch_length, pieces
from mmdefect.engine.augmentation import Augmentation, Picture
from mmdefect.engine.image_store import ImageStore
from mmdefect.geometry.letterbox import PAD_LEVEL, Letterbox
from mmdefect.geometry.scene import Scene


class Draw(NamedTuple):
    """Which image to show, and the seed of its augmentation."""

    image: int
    seed: np.random.SeedSequence


class SceneDataset(Dataset[Scene]):
    """The training images or their tiles, good parts included, augmented anew for each draw.

    A picture's three partners in a Mosaic are defective ones. Most parts are good, and would crowd the defects out.
    With ``good_ratio``, an epoch shows at most that many good pictures for each defective one, drawn from them all.
    """

    def __init__(
        self,
        store: ImageStore,
        classes: Sequence[str],
        size: int,
        augmentation: Augmentation,
        good_ratio: float | None = None,
    ):
        self.metainfo = {"classes": tuple(classes)}
        self.augmentation = augmentation
        self.plain = False  # set for the end of a run, which goes without Mosaic
        self._store, self._size, self._good_ratio = store, size, good_ratio
        self._images: list[tuple[int, np.ndarray, np.ndarray]] = []
        self._defective: list[int] = []
        self._good: list[int] = []

    def add(self, sample: Sample, resized: np.ndarray, letterbox: Letterbox) -> None:
        """Take a sample and what ``Preprocessing`` made of its image."""
        if sample.ignored.any():  # greyed out, a region is neither a defect nor background to any head
            hidden, regions = np.zeros(resized.shape[:2], bool), sample.boxes * letterbox.scales
            for row in np.argsort(~sample.ignored, kind="stable"):
                (left, top), (right, bottom) = np.floor(regions[row, :2]), np.ceil(regions[row, 2:])
                hidden[int(top) : int(bottom), int(left) : int(right)] = sample.ignored[row]
            resized = np.where(hidden[..., None], np.uint8(PAD_LEVEL), resized)
        for (left, top, right, bottom), boxes, labels in pieces(sample, letterbox, resized):
            (self._defective if len(labels) else self._good).append(len(self._images))
            self._images.append((self._store.append(resized[top:bottom, left:right]), boxes, labels))

    def __len__(self) -> int:
        return epoch_length(len(self._defective), len(self._good), self._good_ratio)

    def __getitem__(self, draw: Draw) -> Scene:
        random = np.random.default_rng(draw.seed)
        if len(self) == len(self._images):
            chosen = [draw.image]
        elif draw.image < len(self._defective):
            chosen = [self._defective[draw.image]]
        else:
            chosen = [self._good[random.integers(len(self._good))]]
        if not self.plain and random.random() < self.augmentation.mosaic:
            partners = [self._defective[index] for index in random.integers(len(self._defective), size=3)]
            chosen = random.permutation(chosen + partners).tolist()
        images = [self._images[index] for index in chosen]
        pictures = [Picture(self._store[position], boxes, labels) for position, boxes, labels in images]
        return self.augmentation.compose(pictures, self._size, random)


class UpdateSampler(Sampler[list[Draw]]):
    """Yields one process's share of each update. An epoch's last update is filled up from its start."""

    def __init__(self, images: int, effective_batch: int, seed: int, rank: int = 0, processes: int = 1):
        self._images, self._batch, self._seed = images, effective_batch, seed
        self._share = effective_batch // processes
        self._first = rank * self._share
        self._epoch = 0

    def set_epoch(self, epoch: int) -> None:
        """Choose the epoch that the next iteration yields."""
        self._epoch = epoch

    def __len__(self) -> int:
        return math.ceil(self._images / self._batch)

    def __iter__(self) -> Iterator[list[Draw]]:
        def seed(*key: int) -> np.random.SeedSequence:
            return np.random.SeedSequence(self._seed, spawn_key=(self._epoch, *key))

        order = np.random.default_rng(seed()).permutation(self._images).tolist()
        for start in range(self._first, len(self) * self._batch, self._batch):
            yield [
                Draw(order[place % self._images], seed(place)) for place in range(start, start + self._share)
            ]
