"""DSL-YOLO's dilation-wise residual block, and the C2f made of it."""

from torch import Tensor, nn

from mmdefect.errors import InputError
from mmdefect.layers.branches import ParallelConvs
from mmdefect.layers.common import BATCH_NORM, RELU, SILU, Config, conv_unit, require_multiple
from mmdefect.layers.csp import C2f
from mmdefect.layers.kernels import concat
from mmdefect.registry import MODELS

_BRANCHES = {5: [(5, 1), (3, 1), (3, 2)], 7: [(7, 1), (5, 1), (3, 2), (3, 3)]}


@MODELS.register_module()
class DilatedReparamBlock(ParallelConvs):
    """UniRepLKNet's large depthwise kernel, trained beside smaller dilated ones (Ding et al., 2024)."""

    def __init__(self, channels: int, kernel_size: int, norm_cfg: Config = BATCH_NORM) -> None:
        if kernel_size not in _BRANCHES:
            raise InputError(f"DilatedReparamBlock has kernel sizes 5 and 7, but got {kernel_size}.")
        super().__init__(channels, _BRANCHES[kernel_size], groups=channels, norm_cfg=norm_cfg)


@MODELS.register_module()
class DWRB(nn.Module):
    """Halves the width, reads it at three scales, and merges them. Keeps the shape (N, C, H, W).

    The residual is always on, also in the neck, where C2f passes ``add_identity=False``.
    """

    def __init__(
        self, channels: int, add_identity: bool = True, norm_cfg: Config = BATCH_NORM, act_cfg: Config = SILU
    ) -> None:
        super().__init__()
        require_multiple(self, channels, 2)
        half = channels // 2
        self.reduce = conv_unit(channels, half, 3, norm_cfg=norm_cfg, act_cfg=RELU)
        self.near = conv_unit(half, channels, 3, norm_cfg=norm_cfg, act_cfg=act_cfg)
        self.middle = DilatedReparamBlock(half, 5, norm_cfg)
        self.far = DilatedReparamBlock(half, 7, norm_cfg)
        self.merge = conv_unit(2 * channels, channels, norm_cfg=norm_cfg, act_cfg=act_cfg)

    def forward(self, x: Tensor) -> Tensor:
        reduced = self.reduce(x)
        return x + self.merge(concat([self.near(reduced), self.middle(reduced), self.far(reduced)]))


@MODELS.register_module()
class C2f_DWRB(C2f):
    """C2f whose unit is DWRB."""

    default_unit = DWRB
