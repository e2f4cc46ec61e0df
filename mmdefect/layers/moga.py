"""MogaNet's block (Li et al., 2024): multi-order gated aggregation, then channel aggregation."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from mmdefect.layers.common import require_multiple
from mmdefect.registry import MODELS


def _scale(channels: int) -> nn.Parameter:
    return nn.Parameter(torch.full((channels,), 1e-5))


def _depthwise(channels: int, size: int, dilation: int = 1) -> nn.Conv2d:
    return nn.Conv2d(
        channels, channels, size, padding=dilation * (size // 2), dilation=dilation, groups=channels
    )


class SpatialAggregation(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.widths = [channels // 8, 3 * channels // 8, channels // 2]
        self.norm = nn.BatchNorm2d(channels)
        self.embed = nn.Conv2d(channels, channels, 1)
        self.contrast = _scale(channels)
        self.near = _depthwise(channels, 5)
        self.middle = _depthwise(self.widths[1], 5, 2)
        self.far = _depthwise(self.widths[2], 7, 3)
        self.value = nn.Conv2d(channels, channels, 1)
        self.gate = nn.Conv2d(channels, channels, 1)
        self.project = nn.Conv2d(channels, channels, 1)
        self.scale = _scale(channels)

    def forward(self, x: Tensor) -> Tensor:
        n = self.norm(x)
        y = self.embed(n)
        z = F.silu(y + self.contrast[:, None, None] * (y - y.mean((2, 3), keepdim=True)))
        t0, t1, t2 = self.near(z).split(self.widths, 1)
        v = self.value(torch.cat([t0, self.middle(t1), self.far(t2)], 1))
        return x + self.scale[:, None, None] * (n + self.project(F.silu(self.gate(z)).float() * F.silu(v)))


class ChannelAggregation(nn.Module):
    def __init__(self, channels: int, hidden: int) -> None:
        super().__init__()
        self.norm = nn.BatchNorm2d(channels)
        self.expand = nn.Conv2d(channels, hidden, 1)
        self.mix = _depthwise(hidden, 3)
        self.summary = nn.Conv2d(hidden, 1, 1)
        self.contrast = _scale(hidden)
        self.project = nn.Conv2d(hidden, channels, 1)
        self.scale = _scale(channels)

    def forward(self, x: Tensor) -> Tensor:
        e = F.gelu(self.mix(self.expand(self.norm(x))))
        e = e + self.contrast[:, None, None] * (e - F.gelu(self.summary(e)))
        return x + self.scale[:, None, None] * self.project(e)


@MODELS.register_module()
class MogaBlock(nn.Module):
    """Keeps the shape (N, C, H, W). The channel aggregation is ``expansion`` times as wide."""

    def __init__(self, channels: int, expansion: int = 4) -> None:
        super().__init__()
        require_multiple(self, channels, 8)
        self.spatial = SpatialAggregation(channels)
        self.channel = ChannelAggregation(channels, expansion * channels)

    def forward(self, x: Tensor) -> Tensor:
        return self.channel(self.spatial(x))
