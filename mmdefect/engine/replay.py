"""Replaying a batch's forward and backward passes as a CUDA graph.

A small network's kernels finish sooner than Python can launch them. A graph launches them all at once.
"""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn

from mmdefect.networks.task_aligned_head import TaskAlignedHead

Batch = dict[str, Any]
Losses = dict[str, Tensor]

_KNOWN_PACKAGES = {"mmdefect", "mmcv", "mmdet", "mmengine", "mmyolo", "timm", "torch"}
_NO_DEFECT = (0, 0, -1000, -1000, -999, -999)  # a row of truth that covers no cell, and so teaches nothing
_SPARE_ROWS = 1.4


def can_replay(model: nn.Module) -> bool:
    """Tell whether every step does the same. A graph would silently skip what a stranger's block does in Python."""
    return isinstance(getattr(model, "bbox_head", None), TaskAlignedHead) and all(
        type(module).__module__.partition(".")[0] in _KNOWN_PACKAGES for module in model.modules()
    )


class Replay:
    """Stands in for ``learn``, which adds a batch's gradients to the model's. These must stay in their tensors.

    The graph is recorded anew when a batch has too many boxes for it, or the norms' momentum has changed.
    """

    def __init__(self, model: nn.Module, learn: Callable[[Batch], Losses], device: torch.device) -> None:
        self._learn, self._device, self._stream = learn, device, torch.cuda.Stream(device)
        self._norms = [each for each in model.modules() if isinstance(each, nn.BatchNorm2d)]
        self._filler = torch.tensor(_NO_DEFECT, dtype=torch.float32, device=device)
        self._truth = self._filler[None]
        self._momenta: list[float | None] | None = None
        self._warm = False

    def __call__(self, batch: Batch) -> Losses:
        with torch.cuda.device(self._device):
            if not self._warm:
                return self._warm_up(batch)
            truth, momenta = batch["data_samples"]["bboxes_labels"], [each.momentum for each in self._norms]
            if momenta != self._momenta or len(truth) > len(self._truth):
                self._record(batch, max(len(self._truth), round(_SPARE_ROWS * len(truth))))
                self._momenta = momenta
            self._inputs.copy_(batch["inputs"])
            self._truth[: len(truth)] = truth
            self._truth[len(truth) :] = self._filler
            self._graph.replay()
            return {name: value.clone() for name, value in self._losses.items()}

    def _warm_up(self, batch: Batch) -> Losses:
        """Learn in the usual way, so that gradients, caches and the libraries' handles exist before recording."""
        self._stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(self._stream):
            losses = self._learn(batch)
        torch.cuda.current_stream().wait_stream(self._stream)
        self._warm = True
        return losses

    def _record(self, batch: Batch, rows: int) -> None:
        torch.cuda.synchronize()
        self._graph, self._losses = torch.cuda.CUDAGraph(), Losses()  # frees the last graph's memory first
        self._inputs, self._truth = batch["inputs"].clone(), self._filler.repeat(rows, 1)
        samples = {**batch["data_samples"], "bboxes_labels": self._truth}
        with torch.cuda.graph(self._graph, stream=self._stream):
            self._losses = self._learn({"inputs": self._inputs, "data_samples": samples})
