"""Blocks that halve a map: (N, in_channels, H, W) to (N, out_channels, ceil(H / 2), ceil(W / 2))."""

import torch.nn.functional as F
from torch import Tensor, nn

from mmdefect.layers.common import BATCH_NORM, SILU, Config, conv_unit, require_multiple
from mmdefect.layers.kernels import concat, phases, smooth
from mmdefect.registry import MODELS


@MODELS.register_module()
def StridedConv(
    in_channels: int,
    out_channels: int,
    conv_cfg: Config | None = None,
    norm_cfg: Config = BATCH_NORM,
    act_cfg: Config = SILU,
) -> nn.Module:
    """Return YOLOv8's 3x3 convolution unit of stride 2."""
    return conv_unit(
        in_channels, out_channels, 3, stride=2, conv_cfg=conv_cfg, norm_cfg=norm_cfg, act_cfg=act_cfg
    )


def _pad_to_even(x: Tensor) -> Tensor:
    height, width = x.shape[2:]
    return F.pad(x, (0, width % 2, 0, height % 2)) if height % 2 or width % 2 else x


@MODELS.register_module()
class SPDConv(nn.Module):
    """Space-to-depth, then a 3x3 convolution unit (Sunkara and Luo, 2022), so that no pixel is skipped.

    The four phases are stacked as (even row, even column), (odd, even), (even, odd), (odd, odd).
    """

    def __init__(
        self, in_channels: int, out_channels: int, norm_cfg: Config = BATCH_NORM, act_cfg: Config = SILU
    ) -> None:
        super().__init__()
        self.conv = conv_unit(4 * in_channels, out_channels, 3, norm_cfg=norm_cfg, act_cfg=act_cfg)

    def forward(self, x: Tensor) -> Tensor:
        return self.conv(concat(phases(_pad_to_even(x))))


@MODELS.register_module()
class SmoothedConv(nn.Module):
    """A 2x2 mean of stride 1, then a 3x3 convolution unit of stride 2: YOLOv9's AConv. Needs even sides."""

    def __init__(
        self, in_channels: int, out_channels: int, norm_cfg: Config = BATCH_NORM, act_cfg: Config = SILU
    ) -> None:
        super().__init__()
        self.conv = StridedConv(in_channels, out_channels, norm_cfg=norm_cfg, act_cfg=act_cfg)

    def forward(self, x: Tensor) -> Tensor:
        return self.conv(smooth(x))


@MODELS.register_module()
class SADown(nn.Module):
    """DSL-YOLO's downsampling: smoothed, dilated and lossless branches, merged by a 1x1 convolution unit.

    The paper gives no widths or dilation. A quarter, a quarter and a half meet its parameter counts.
    """

    def __init__(
        self, in_channels: int, out_channels: int, norm_cfg: Config = BATCH_NORM, act_cfg: Config = SILU
    ) -> None:
        super().__init__()
        require_multiple(self, out_channels, 4)
        style: Config = dict(norm_cfg=norm_cfg, act_cfg=act_cfg)
        self.smoothed = SmoothedConv(in_channels, out_channels // 4, **style)
        self.dilated = conv_unit(in_channels, out_channels // 4, 3, **style)
        self.lossless = SPDConv(in_channels, out_channels // 2, **style)
        self.merge = conv_unit(out_channels, out_channels, **style)

    def forward(self, x: Tensor) -> Tensor:
        x = _pad_to_even(x)
        # A kernel of dilation 2 and stride 2 reads only even rows and columns, so it is given only those.
        parts = phases(x)
        branches = [self.smoothed(x), self.dilated(parts[0]), self.lossless.conv(concat(parts))]
        return self.merge(concat(branches))
