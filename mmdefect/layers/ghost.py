"""GhostNet's cheap convolutions (Han et al., 2020), as in one row of YOLO-RDM's ablation."""

from torch import Tensor, nn

from mmdefect.layers.common import BATCH_NORM, SILU, Config, conv_unit, require_multiple
from mmdefect.layers.kernels import concat
from mmdefect.registry import MODELS


@MODELS.register_module()
class GhostConv(nn.Module):
    """A convolution unit gives half of the channels, and a depthwise 5x5 one derives the others from them.

    By default it halves the map, as ``StridedConv`` does.
    """

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: int = 3,
        stride: int = 2,
        norm_cfg: Config = BATCH_NORM,
        act_cfg: Config | None = SILU,
    ) -> None:
        super().__init__()
        require_multiple(self, out_channels, 2)
        half = out_channels // 2
        style: Config = dict(norm_cfg=norm_cfg, act_cfg=act_cfg)
        self.primary = conv_unit(in_channels, half, kernel_size, stride=stride, **style)
        self.cheap = conv_unit(half, half, 5, groups=half, **style)

    def forward(self, x: Tensor) -> Tensor:
        primary = self.primary(x)
        return concat([primary, self.cheap(primary)])


@MODELS.register_module()
class GhostBottleneck(nn.Sequential):
    """Two ghost convolutions, plus the input. The residual is always on, also in the neck."""

    def __init__(
        self, channels: int, add_identity: bool = True, norm_cfg: Config = BATCH_NORM, act_cfg: Config = SILU
    ) -> None:
        require_multiple(self, channels, 4)
        super().__init__(
            GhostConv(channels, channels // 2, 1, 1, norm_cfg, act_cfg),
            GhostConv(channels // 2, channels, 1, 1, norm_cfg, None),
        )

    def forward(self, input: Tensor) -> Tensor:
        return input + super().forward(input)
