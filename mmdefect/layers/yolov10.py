"""The blocks that YOLOv10 (Wang et al., 2024) adds to YOLOv8."""

import torch.nn.functional as F
from mmcv.cnn import build_activation_layer
from torch import Tensor, nn

from mmdefect.layers.branches import ParallelConvs
from mmdefect.layers.common import BATCH_NORM, SILU, Config, conv_unit, require_multiple
from mmdefect.layers.kernels import concat
from mmdefect.registry import MODELS

_KEY_WIDTH, _VALUE_WIDTH = 32, 64  # of one attention head


@MODELS.register_module()
class SCDown(nn.Sequential):
    """Changes the width with a 1x1 convolution unit, then halves the map with a depthwise one."""

    def __init__(
        self, in_channels: int, out_channels: int, norm_cfg: Config = BATCH_NORM, act_cfg: Config = SILU
    ) -> None:
        super().__init__(
            conv_unit(in_channels, out_channels, norm_cfg=norm_cfg, act_cfg=act_cfg),
            conv_unit(
                out_channels, out_channels, 3, stride=2, groups=out_channels, norm_cfg=norm_cfg, act_cfg=None
            ),
        )


@MODELS.register_module()
class CIB(nn.Sequential):
    """The compact inverted block, with its large kernel. The residual is always on, also in the neck."""

    def __init__(
        self, channels: int, add_identity: bool = True, norm_cfg: Config = BATCH_NORM, act_cfg: Config = SILU
    ) -> None:
        wide = 2 * channels
        style: Config = dict(norm_cfg=norm_cfg, act_cfg=act_cfg)
        super().__init__(
            conv_unit(channels, channels, 3, groups=channels, **style),
            conv_unit(channels, wide, **style),
            ParallelConvs(wide, [(7, 1), (3, 1)], groups=wide, norm_cfg=norm_cfg),
            build_activation_layer(act_cfg),
            conv_unit(wide, channels, **style),
            conv_unit(channels, channels, 3, groups=channels, **style),
        )

    def forward(self, input: Tensor) -> Tensor:
        return input + super().forward(input)


@MODELS.register_module()
class PSA(nn.Module):
    """Partial self-attention: half of the channels pass through one transformer layer."""

    def __init__(
        self, in_channels: int, out_channels: int, norm_cfg: Config = BATCH_NORM, act_cfg: Config = SILU
    ) -> None:
        super().__init__()
        require_multiple(self, in_channels, 2 * _VALUE_WIDTH)
        half = in_channels // 2
        active: Config = dict(norm_cfg=norm_cfg, act_cfg=act_cfg)
        linear: Config = dict(norm_cfg=norm_cfg, act_cfg=None)
        self.main_conv = conv_unit(in_channels, in_channels, **active)
        self.qkv = conv_unit(half, 2 * half, **linear)
        self.position = conv_unit(half, half, 3, groups=half, **linear)
        self.project = conv_unit(half, half, **linear)
        self.feed_forward = nn.Sequential(
            conv_unit(half, 2 * half, **active), conv_unit(2 * half, half, **linear)
        )
        self.final_conv = conv_unit(in_channels, out_channels, **active)

    def forward(self, x: Tensor) -> Tensor:
        kept, attended = self.main_conv(x).chunk(2, 1)
        attended = attended + self._attend(attended)
        return self.final_conv(concat([kept, attended + self.feed_forward(attended)]))

    def _attend(self, x: Tensor) -> Tensor:
        widths = [_KEY_WIDTH, _KEY_WIDTH, _VALUE_WIDTH]
        heads = self.qkv(x).flatten(2).transpose(1, 2).unflatten(2, (-1, sum(widths))).transpose(1, 2)
        queries, keys, values = heads.split(widths, 3)
        weighted = F.scaled_dot_product_attention(queries, keys, values)
        weighted, values = (
            each.transpose(1, 2).flatten(2).transpose(1, 2).reshape_as(x) for each in (weighted, values)
        )
        return self.project(weighted + self.position(values))
