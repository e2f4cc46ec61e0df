"""YOLO-RDM's residual parallel attention, and the C2f made of it."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from mmdefect.layers.common import BATCH_NORM, RELU, SILU, Config, conv_unit, require_multiple
from mmdefect.layers.csp import Bottleneck, C2f
from mmdefect.layers.doconv import DOConv
from mmdefect.layers.kernels import spatial_mean
from mmdefect.registry import MODELS


@MODELS.register_module()
class RPA(nn.Module):
    """Adds a channel-attention and a spatial-attention branch to its input. Keeps the shape (N, C, H, W).

    The paper leaves the sizes open: we expand by 2 and reduce by 16, as CBAM does.
    """

    def __init__(self, in_channels: int, norm_cfg: Config = BATCH_NORM) -> None:
        super().__init__()
        require_multiple(self, in_channels, 8)
        width, wide = in_channels, 2 * in_channels
        style: Config = dict(norm_cfg=norm_cfg, act_cfg=RELU)
        self.expand = conv_unit(width, wide, **style)
        self.channel_gate = nn.Sequential(
            nn.Conv2d(wide, wide // 16, 1, bias=False), nn.ReLU(), nn.Conv2d(wide // 16, wide, 1, bias=False)
        )
        self.project = nn.Sequential(
            conv_unit(wide, wide, 3, groups=wide, **style),
            conv_unit(wide, width, norm_cfg=norm_cfg, act_cfg=None),
        )
        self.spatial = conv_unit(width, width, 3, conv_cfg=dict(type=DOConv), **style)
        self.spatial_gate = nn.Conv2d(2, 1, 7, padding=3, bias=False)

    def forward(self, x: Tensor) -> Tensor:
        u = self.expand(x)
        pooled = self.channel_gate(F.adaptive_max_pool2d(u, 1)) + self.channel_gate(
            spatial_mean(u)[..., None, None]
        )
        v = self.spatial(x)
        pixels = v.permute(0, 2, 3, 1)  # reduced in this order, the gradient stays channels-last
        summary = torch.stack([pixels.amax(3), pixels.mean(3)], 3).permute(0, 3, 1, 2)
        return x + self.project(u * pooled.sigmoid()) + v * self.spatial_gate(summary).sigmoid()


@MODELS.register_module()
class RPABottleneck(Bottleneck):
    """YOLOv8's bottleneck, followed by RPA."""

    def __init__(
        self, channels: int, add_identity: bool = False, norm_cfg: Config = BATCH_NORM, act_cfg: Config = SILU
    ) -> None:
        super().__init__(channels, add_identity, norm_cfg=norm_cfg, act_cfg=act_cfg)
        self.attention = RPA(channels, norm_cfg)

    def forward(self, x: Tensor) -> Tensor:
        return self.attention(super().forward(x))


@MODELS.register_module()
class C2f_RPA(C2f):
    """C2f whose unit is a bottleneck followed by RPA."""

    default_unit = RPABottleneck
