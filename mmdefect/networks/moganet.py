"""MogaNet (Li et al., 2024), the backbone of YOLO-RDM."""

from collections.abc import Sequence

from mmengine.model import BaseModule
from torch import Tensor, nn

from mmdefect.layers.common import Config
from mmdefect.layers.moga import MogaBlock
from mmdefect.registry import MODELS


def _embedding(in_channels: int, out_channels: int) -> list[nn.Module]:
    return [nn.Conv2d(in_channels, out_channels, 3, stride=2, padding=1), nn.BatchNorm2d(out_channels)]


@MODELS.register_module()
class MogaNet(BaseModule):
    """Four stages, at strides 4, 8, 16 and 32. The defaults are the x-tiny size."""

    def __init__(
        self,
        channels: Sequence[int] = (32, 64, 96, 192),
        depths: Sequence[int] = (3, 3, 10, 2),
        expansions: Sequence[int] = (8, 8, 4, 4),
        out_indices: Sequence[int] = (1, 2, 3),
        init_cfg: Config | None = None,
    ) -> None:
        super().__init__(init_cfg)
        self.out_indices = out_indices
        self.stages = nn.ModuleList()
        previous = channels[0] // 2
        stem = [*_embedding(3, previous), nn.GELU()]
        for width, depth, expansion in zip(channels, depths, expansions, strict=True):
            blocks = [MogaBlock(width, expansion) for _ in range(depth)]
            self.stages.append(
                nn.Sequential(*stem, *_embedding(previous, width), *blocks, nn.BatchNorm2d(width))
            )
            stem, previous = [], width

    def forward(self, x: Tensor) -> tuple[Tensor, ...]:
        maps = []
        for stage in self.stages:
            x = stage(x)
            maps.append(x)
        return tuple(maps[index] for index in self.out_indices)
