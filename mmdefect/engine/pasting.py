"""Copying a defect onto a good part, so that the surface around it cannot give it away."""

import numpy as np
import torch

from mmdefect.engine.augmentation import Picture

_RIM = 6  # pixels around the box, over which the copy fades out


def _place(
    low: float, high: float, length: int, room: int, random: np.random.Generator
) -> tuple[slice, slice, np.ndarray] | None:
    """Return along one axis what to copy, where to put it and its opacity. A chip on an edge stays on that edge."""
    start, stop = max(int(low) - _RIM, 0), min(int(high) + 1 + _RIM, length)
    spare = room - (stop - start)
    if spare < 0:
        return None
    to = 0 if start == 0 else spare if stop == length else int(random.integers(spare + 1))
    centres = np.arange(start, stop) + 0.5
    opacity = 1 - np.maximum(low - centres, centres - high).clip(0, _RIM) / _RIM
    return slice(start, stop), slice(to, to + stop - start), opacity


def pasted(good: Picture, defective: Picture, random: np.random.Generator) -> Picture:
    """Return the good picture with one of the other's defects, lit like its new surround, if one fits."""
    row = random.integers(len(defective.labels))
    box, others = defective.boxes[row], np.delete(defective.boxes, row, axis=0)
    across, down = (
        _place(
            box[axis], box[axis + 2], defective.pixels.shape[2 - axis], good.pixels.shape[2 - axis], random
        )
        for axis in (0, 1)
    )
    crowded = ((others[:, :2] < box[2:] + _RIM) & (others[:, 2:] > box[:2] - _RIM)).all(axis=1).any()
    if across is None or down is None or crowded or len(defective.pixels) > len(good.pixels):
        return good
    pixels = good.pixels.clone()
    copy, place = (
        defective.pixels[:, down[0], across[0]].to(pixels.device).float(),
        pixels[:, down[1], across[1]],
    )
    opacity = torch.from_numpy(np.outer(down[2], across[2])).float().to(pixels.device, non_blocking=True)
    surround = (1 - opacity) * place
    gain = (surround.sum() + 1) / (((1 - opacity) * copy).sum() + 1)
    place.copy_((opacity * gain * copy + surround).round().clamp(0, 255))
    shift = [across[1].start - across[0].start, down[1].start - down[0].start] * 2
    return Picture(pixels, box[None] + shift, defective.labels[[row]])
