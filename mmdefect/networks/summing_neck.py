"""A neck of few and plain layers, whose cost on a CPU is mostly arithmetic."""

from collections.abc import Sequence

from mmengine.model import BaseModule
from torch import Tensor, nn

from mmdefect.layers.common import BATCH_NORM, RELU, conv_unit
from mmdefect.layers.kernels import Upsample
from mmdefect.registry import MODELS


@MODELS.register_module()
class SummingNeck(BaseModule):
    """From the coarsest map down, add the level above to each, and apply a 3x3 convolution unit."""

    def __init__(self, channels: int, levels: int = 3) -> None:
        super().__init__()
        self.enlarge = Upsample(scale_factor=2)
        self.units = nn.ModuleList(
            conv_unit(channels, channels, 3, norm_cfg=BATCH_NORM, act_cfg=RELU) for _ in range(levels)
        )

    def forward(self, maps: Sequence[Tensor]) -> tuple[Tensor, ...]:
        outputs: list[Tensor] = []
        for unit, level in zip(self.units[::-1], maps[::-1], strict=True):
            outputs.append(unit(level + self.enlarge(outputs[-1]) if outputs else level))
        return tuple(outputs[::-1])
