"""Large separable kernel attention (Lau et al., 2024), and DSL-YOLO's SPPF that holds it."""

from mmyolo.models.layers import SPPFBottleneck
from torch import Tensor, nn

from mmdefect.layers.common import BATCH_NORM, SILU, Config
from mmdefect.layers.kernels import DepthwiseConv
from mmdefect.registry import MODELS


@MODELS.register_module()
class LSKA(nn.Module):
    """Multiplies a map by a linear function of its 11x11 neighbourhood. Keeps the shape (N, C, H, W)."""

    def __init__(self, in_channels: int) -> None:
        super().__init__()
        width = in_channels
        self.attention = nn.Sequential(
            DepthwiseConv(width, width, (1, 3), padding=(0, 1), groups=width),
            DepthwiseConv(width, width, (3, 1), padding=(1, 0), groups=width),
            DepthwiseConv(width, width, (1, 5), padding=(0, 4), dilation=(1, 2), groups=width),
            DepthwiseConv(width, width, (5, 1), padding=(4, 0), dilation=(2, 1), groups=width),
            nn.Conv2d(width, width, 1),
        )

    def forward(self, x: Tensor) -> Tensor:
        return x * self.attention(x)


@MODELS.register_module()
class LASPPF(SPPFBottleneck):
    """SPPF with LSKA on the four pooled maps, ahead of the last convolution."""

    def __init__(
        self, in_channels: int, out_channels: int, norm_cfg: Config = BATCH_NORM, act_cfg: Config = SILU
    ) -> None:
        super().__init__(in_channels, out_channels, norm_cfg=norm_cfg, act_cfg=act_cfg)
        self.conv2: nn.Module = nn.Sequential(LSKA(4 * self.conv1.out_channels), self.conv2)
