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
from mmdefect.engine.augmentation import Augmentation, Picture
from mmdefect.engine.image_store import ImageStore
from mmdefect.geometry.letterbox import PAD_LEVEL, resize_boxes
from mmdefect.geometry.scene import Scene


class Draw(NamedTuple):
    """Which image to show, and the seed of its augmentation."""

    image: int
    seed: np.random.SeedSequence


class SceneDataset(Dataset[Scene]):
    """Every training image, good parts included, augmented anew for each draw.

    An image's three partners in a Mosaic are defective ones. Most parts are good, and would crowd the defects out.
    """

    def __init__(self, store: ImageStore, classes: Sequence[str], size: int, augmentation: Augmentation):
        self.metainfo = {"classes": tuple(classes)}
        self.augmentation = augmentation
        self.plain = False  # set for the end of a run, which goes without Mosaic
        self._store, self._size = store, size
        self._images: list[tuple[int, np.ndarray, np.ndarray]] = []
        self._defective: list[int] = []

    def add(self, sample: Sample, resized: np.ndarray) -> None:
        """Take a sample and its resized image (H, W, C)."""
        boxes = resize_boxes(sample.boxes, sample.size_hw, self._size)
        if not sample.ignored.all():
            self._defective.append(len(self))
        if sample.ignored.any():  # greyed out, a region is neither a defect nor background to any head
            hidden = np.zeros(resized.shape[:2], bool)
            for row in np.argsort(~sample.ignored, kind="stable"):
                (left, top), (right, bottom) = np.floor(boxes[row, :2]), np.ceil(boxes[row, 2:])
                hidden[int(top) : int(bottom), int(left) : int(right)] = sample.ignored[row]
            resized = np.where(hidden[..., None], np.uint8(PAD_LEVEL), resized)
        self._images.append(
            (self._store.append(resized), boxes[~sample.ignored], sample.labels[~sample.ignored])
        )

    def __len__(self) -> int:
        return len(self._images)

    def __getitem__(self, draw: Draw) -> Scene:
        random = np.random.default_rng(draw.seed)
        chosen = [draw.image]
        if self.augmentation.mosaic and not self.plain:
            partners = [self._defective[index] for index in random.integers(len(self._defective), size=3)]
            chosen = random.permutation([draw.image, *partners]).tolist()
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
