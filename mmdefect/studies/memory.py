"""How much memory a run needs on a CPU, and so how many can share a machine."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import torch
from torch import Tensor

from mmdefect.engine.device import choose_compute
from mmdefect.errors import InputError
from mmdefect.networks.building import build_model
from mmdefect.studies.plan import Job

_LIBRARIES = 1.2 * 2**30
_COPIES_OF_WEIGHTS = 8  # with gradients, the optimizer's state, the average and the checkpoints' buffers
_OVERHEAD = 1.6  # gradients of feature maps, the loss, and memory that the allocator keeps


@dataclass(frozen=True)
class Footprint:
    """A run's bytes. It works on up to ``batches`` batches at once, if it has a core for each."""

    fixed: float
    per_batch: float
    batches: int

    def with_threads(self, threads: int) -> float:
        """Return the bytes that the run needs on this many cores."""
        lanes = max(count for count in range(1, min(self.batches, threads) + 1) if self.batches % count == 0)
        return self.fixed + lanes * self.per_batch


@cache
def footprint(job: Job) -> Footprint:
    """Estimate a run's memory from the feature maps that its backward pass keeps. Nothing is computed."""
    config = job.bound
    size, batch = config.preprocessing.size, config.train_dataloader.batch_size
    images = min(config.data.cache_megabytes * 2**20, len(job.split.dataset.samples) * 3 * size**2)
    kept: dict[int, Tensor] = {}

    def keep(tensor: Tensor) -> Tensor:
        whole = tensor if tensor._base is None else tensor._base
        kept[id(whole)] = whole
        return tensor

    try:
        model = build_model(config.model).to("meta")
        with torch.autograd.graph.saved_tensors_hooks(keep, lambda tensor: tensor):
            model(torch.empty(batch, 3, size, size, device="meta"), mode="tensor")
    except (InputError, RuntimeError):  # a model that cannot be built, which its run will report, or traced
        return Footprint(_LIBRARIES + images, 0, 1)
    weights = sum(parameter.nbytes for parameter in model.parameters())
    maps = (
        sum(each.numel() for each in kept.values()) * choose_compute("cpu", config.precision).dtype.itemsize
    )
    fixed = _LIBRARIES + images + _COPIES_OF_WEIGHTS * weights
    return Footprint(fixed, _OVERHEAD * maps, config.optim_wrapper.accumulative_counts)


def share_cores(footprints: Sequence[Footprint], cores: int, memory: float) -> tuple[int, int]:
    """Return the runs at a time and the threads of each that use most cores and fit, whichever runs meet."""

    def fits(count: int, threads: int) -> bool:
        return sum(sorted(each.with_threads(threads) for each in footprints)[-count:]) <= memory

    shares = [
        (count, threads)
        for count in range(1, min(cores, len(footprints)) + 1)
        for threads in range(1, cores // count + 1)
        if fits(count, threads)
    ]
    return max(shares, key=lambda share: (share[0] * share[1], share[0]), default=(1, 1))
