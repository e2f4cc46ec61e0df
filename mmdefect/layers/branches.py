"""Parallel convolutions that train apart and fold into one (Ding et al., RepVGG and UniRepLKNet)."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn

from mmdefect.layers.common import BATCH_NORM, Config, conv_unit
from mmdefect.layers.folding import fold, plain_convolution


class ParallelConvs(nn.Module):
    """The sum of convolutions, each with its own norm and no activation. Keeps the shape (N, C, H, W).

    ``branches`` lists (kernel size, dilation). The first is undilated and spans all the others.
    """

    def __init__(
        self,
        channels: int,
        branches: Sequence[tuple[int, int]],
        *,
        groups: int = 1,
        norm_cfg: Config = BATCH_NORM,
    ) -> None:
        super().__init__()
        self.branches = nn.ModuleList(
            conv_unit(channels, channels, size, dilation=step, groups=groups, norm_cfg=norm_cfg, act_cfg=None)
            for size, step in branches
        )

    def forward(self, x: Tensor) -> Tensor:
        first, *others = (branch(x) for branch in self.branches)
        return sum(others, first)

    @torch.no_grad()
    def fold(self) -> nn.Module:
        """Return the one convolution that computes the same function."""
        units: list[Any] = list(fold(self.branches).children())
        if any(unit.with_norm for unit in units):  # a norm such as GroupNorm depends on its input
            return self
        convs = [unit.conv for unit in units]
        kernel = torch.zeros_like(convs[0].weight)
        for conv in convs:
            margin = convs[0].padding[0] - conv.padding[0]
            taps = slice(margin, kernel.shape[-1] - margin, conv.dilation[0])
            kernel[..., taps, taps] += conv.weight
        return plain_convolution(convs[0], kernel, torch.stack([conv.bias for conv in convs]).sum(0))
