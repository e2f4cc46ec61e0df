"""Upstream's necks for RetinaNet and SSD, made safe where their maps shrink to one cell."""

from collections.abc import Sequence

import torch
from mmdet.models import FPN, SSDNeck
from torch import Tensor

from mmdefect.errors import InputError
from mmdefect.registry import MODELS


@MODELS.register_module()
class DefectFPN(FPN):
    """``FPN`` that keeps to float32 for the smallest images.

    On a CPU in bfloat16, PyTorch leaves part of the weight gradient uninitialised when a strided
    convolution reads a map of one cell.
    """

    def forward(self, inputs: Sequence[Tensor]) -> tuple[Tensor, ...]:
        if self.training and inputs[-1].is_cpu and min(inputs[-1].shape[2:]) <= 2:
            with torch.autocast("cpu", enabled=False):
                return super().forward([level.float() for level in inputs])
        return super().forward(inputs)


@MODELS.register_module()
class DefectSSDNeck(SSDNeck):
    """``SSDNeck`` that explains why it cannot train on single images."""

    def forward(self, inputs: Sequence[Tensor]) -> tuple[Tensor, ...]:
        if self.training and len(inputs[0]) == 1:
            raise InputError("SSD normalises a map of one cell, so it needs a --batch of at least 2.")
        return super().forward(inputs)
