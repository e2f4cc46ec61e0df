"""The units of YOLOv9's GELAN (Wang et al., 2024), which is a C2f of two of them."""

from mmcv.cnn import build_activation_layer
from torch import nn

from mmdefect.layers.branches import ParallelConvs
from mmdefect.layers.common import BATCH_NORM, SILU, Config, conv_unit
from mmdefect.layers.csp import C3, Bottleneck
from mmdefect.registry import MODELS


@MODELS.register_module()
class RepBottleneck(Bottleneck):
    """A bottleneck whose first convolution trains as a 3x3 beside a 1x1."""

    def __init__(
        self, channels: int, add_identity: bool = True, norm_cfg: Config = BATCH_NORM, act_cfg: Config = SILU
    ) -> None:
        super().__init__(channels, add_identity, norm_cfg=norm_cfg, act_cfg=act_cfg)
        pair = ParallelConvs(channels, [(3, 1), (1, 1)], norm_cfg=norm_cfg)
        self.conv1 = nn.Sequential(pair, build_activation_layer(act_cfg))


@MODELS.register_module()
class GELANUnit(nn.Sequential):
    """A C3 of ``depth`` residual RepBottlenecks, if any, then a 3x3 convolution unit. Keeps the shape."""

    def __init__(
        self,
        channels: int,
        add_identity: bool = False,
        depth: int = 3,
        norm_cfg: Config = BATCH_NORM,
        act_cfg: Config = SILU,
    ) -> None:
        super().__init__()
        style: Config = dict(norm_cfg=norm_cfg, act_cfg=act_cfg)
        if depth:
            self.append(C3(channels, channels, depth, unit=dict(type=RepBottleneck), **style))
        self.append(conv_unit(channels, channels, 3, **style))
