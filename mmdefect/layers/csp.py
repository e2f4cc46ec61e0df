"""YOLOv8's stage blocks, with the unit left open. C2f's weights have the same names as MMYOLO's."""

from mmyolo.models.layers import SPPFBottleneck
from torch import Tensor, nn

from mmdefect.layers.common import BATCH_NORM, SILU, Config, conv_unit
from mmdefect.layers.kernels import concat, halves
from mmdefect.registry import MODELS

MODELS.register_module("SPPF", module=SPPFBottleneck)
SPPF = SPPFBottleneck


@MODELS.register_module()
class Bottleneck(nn.Module):
    """Two 3x3 convolution units, plus the input if ``add_identity``. ``conv_cfg`` sets the second one."""

    def __init__(
        self,
        channels: int,
        add_identity: bool = True,
        conv_cfg: Config | None = None,
        norm_cfg: Config = BATCH_NORM,
        act_cfg: Config = SILU,
    ) -> None:
        super().__init__()
        self.add_identity = add_identity
        self.conv1: nn.Module = conv_unit(channels, channels, 3, norm_cfg=norm_cfg, act_cfg=act_cfg)
        self.conv2 = conv_unit(channels, channels, 3, conv_cfg=conv_cfg, norm_cfg=norm_cfg, act_cfg=act_cfg)

    def forward(self, x: Tensor) -> Tensor:
        y = self.conv2(self.conv1(x))
        return x + y if self.add_identity else y


@MODELS.register_module()
class C2f(nn.Module):
    """Splits a 1x1 convolution in halves, runs a chain of units on the second, and merges every result.

    ``unit`` is the config of a block that takes ``channels``, ``add_identity``, ``norm_cfg`` and ``act_cfg``.
    """

    default_unit: type[nn.Module] = Bottleneck
    merges_every_unit = True

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        num_blocks: int = 1,
        add_identity: bool = True,
        unit: Config | None = None,
        norm_cfg: Config = BATCH_NORM,
        act_cfg: Config = SILU,
    ) -> None:
        super().__init__()
        half = out_channels // 2
        style: Config = dict(norm_cfg=norm_cfg, act_cfg=act_cfg)
        merged = 2 + num_blocks if self.merges_every_unit else 2
        self.main_conv = conv_unit(in_channels, 2 * half, **style)
        self.final_conv = conv_unit(merged * half, out_channels, **style)
        defaults = dict(type=self.default_unit, channels=half, add_identity=add_identity, **style)
        self.blocks = nn.ModuleList(MODELS.build({**defaults, **(unit or {})}) for _ in range(num_blocks))

    def forward(self, x: Tensor) -> Tensor:
        maps = halves(self.main_conv(x))
        for block in self.blocks:
            maps.append(block(maps[-1]))
        return self.final_conv(concat(maps if self.merges_every_unit else [maps[0], maps[-1]]))


@MODELS.register_module()
class C3(C2f):
    """YOLOv5's stage block: as :class:`C2f`, but it merges only the first half and the last unit's result."""

    merges_every_unit = False
