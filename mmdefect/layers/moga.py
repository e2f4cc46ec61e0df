"""MogaNet's block (Li et al., 2024): multi-order gated aggregation, then channel aggregation.

The paper scales whole maps by per-channel vectors. Here each vector scales the neighbouring 1x1 kernel
instead, at every step: the function and its gradients are the same, at a fraction of the memory traffic.
"""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from mmdefect.layers.common import require_multiple
from mmdefect.layers.kernels import DepthwiseConv, by_parts, gelu, pointwise, spatial_mean, split
from mmdefect.registry import MODELS


def _scale(channels: int) -> nn.Parameter:
    return nn.Parameter(torch.full((channels,), 1e-5))


def _depthwise(channels: int, size: int, dilation: int = 1) -> nn.Conv2d:
    padding = dilation * (size // 2)
    return DepthwiseConv(channels, channels, size, padding=padding, dilation=dilation, groups=channels)


class SpatialAggregation(nn.Module):
    """With ``n = norm(x)``, ``y = embed(n)`` and ``z = SiLU(y + contrast * (y - mean(y)))``, returns
    ``x + scale * (n + project(SiLU(gate(z)) * SiLU(value(z read at three scales))))``.
    """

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
        self.project: Any = nn.Conv2d(channels, channels, 1)
        self.scale = _scale(channels)

    def forward(self, x: Tensor) -> Tensor:
        n = self.norm(x)
        embed = self.embed.weight.flatten(1)
        contrast = self.contrast[:, None] * embed
        shift = F.linear(spatial_mean(n), -contrast, self.embed.bias)[..., None, None]
        z = F.silu(pointwise(n, embed + contrast) + shift)

        kept, middle, far = split(self.near(z), self.widths)
        value = F.silu(self.value(torch.cat([kept, self.middle(middle), self.far(far)], 1)))
        gate = F.silu(self.gate(z))
        if gate.dtype == torch.float16:  # the product can overflow; bfloat16 has the range of float32
            with torch.autocast(x.device.type, enabled=False):
                update = self._project(gate.to(self.scale.dtype) * value)
        else:
            update = self._project(gate * value)
        return x + torch.addcmul(update, n, self.scale.to(update.dtype)[:, None, None])

    def _project(self, x: Tensor) -> Tensor:
        return pointwise(
            x, self.scale[:, None] * self.project.weight.flatten(1), self.scale * self.project.bias
        )


class ChannelAggregation(nn.Module):
    """With ``e = GELU(mix(expand(norm(x))))``, returns
    ``x + scale * project(e + contrast * (e - GELU(summary(e))))``.
    """

    def __init__(self, channels: int, hidden: int) -> None:
        super().__init__()
        self.norm = nn.BatchNorm2d(channels)
        self.expand = nn.Conv2d(channels, hidden, 1)
        self.mix = _depthwise(hidden, 3)
        self.summary: Any = nn.Conv2d(hidden, 1, 1)
        self.contrast = _scale(hidden)
        self.project: Any = nn.Conv2d(hidden, channels, 1)
        self.scale = _scale(channels)

    def forward(self, x: Tensor) -> Tensor:
        project = self.scale[:, None] * self.project.weight.flatten(1)
        contrast = project * self.contrast
        # The summary rides along as one more output channel, so that the wide map is read once.
        matrix = torch.cat([project + contrast, self.summary.weight.flatten(1)])
        bias = torch.cat([self.scale * self.project.bias, self.summary.bias])

        def widen_and_project(images: Tensor) -> Tensor:
            return pointwise(gelu(self.mix(self.expand(images))), matrix, bias)

        update, summary = split(
            by_parts(widen_and_project, self.norm(x), len(self.contrast)), [len(project), 1]
        )
        return torch.addcmul(
            x + update, F.gelu(summary), contrast.sum(1).to(summary.dtype)[:, None, None], value=-1
        )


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
