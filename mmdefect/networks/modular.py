"""YOLOv8's backbone and neck with every block open to a config, so that an ablation is a few lines.

An option such as ``block`` takes one config for all of its positions, or a list with one for each, where
None keeps YOLOv8's block. With no options, the weights have the same names and shapes as MMYOLO's.
"""

from collections.abc import Sequence
from typing import Any, TypeAlias

from mmyolo.models import YOLOv8CSPDarknet, YOLOv8PAFPN
from mmyolo.models.utils import make_divisible, make_round
from torch import nn

from mmdefect.errors import InputError
from mmdefect.layers import SPPF, C2f, StridedConv
from mmdefect.layers.common import Config
from mmdefect.layers.kernels import Upsample
from mmdefect.registry import MODELS

Choice: TypeAlias = Config | Sequence[Config | None] | None


def _spread(option: str, choice: Choice, default_type: Any, positions: int) -> list[Config]:
    configs = choice if isinstance(choice, Sequence) else [choice] * positions
    if len(configs) != positions:
        raise InputError(
            f"`{option}` lists {len(configs)} configs. Give one config, or a list of {positions}."
        )
    return [{"type": default_type, **(config or {})} for config in configs]


def _build(owner: Any, config: Config, in_channels: int, out_channels: int, **arguments: Any) -> nn.Module:
    arguments.update(
        in_channels=make_divisible(in_channels, owner.widen_factor),
        out_channels=make_divisible(out_channels, owner.widen_factor),
        norm_cfg=owner.norm_cfg,
        act_cfg=owner.act_cfg,
    )
    return MODELS.build(config, default_args=arguments)


@MODELS.register_module()
class ModularCSPDarknet(YOLOv8CSPDarknet):
    """YOLOv8's backbone. Other arguments are those of ``YOLOv8CSPDarknet``.

    Args:
        downsample: layers 1, 3, 5 and 7.
        block: layers 2, 4, 6 and 8.
        pooling: layer 9.
        attention: a block after layer 9, of the same width.
        stage_channels: the widths of the four stages, before ``widen_factor``.
    """

    def __init__(
        self,
        downsample: Choice = None,
        block: Choice = None,
        pooling: Config | None = None,
        attention: Config | None = None,
        stage_channels: Sequence[int] | None = None,
        **stock: Any,
    ) -> None:
        self.downsample_cfgs = _spread("downsample", downsample, StridedConv, 4)
        self.block_cfgs = _spread("block", block, C2f, 4)
        self.last_cfgs = _spread("pooling", pooling, SPPF, 1) + ([attention] if attention else [])
        self.stage_channels = stage_channels
        super().__init__(**stock)

    def build_stage_layer(self, stage_idx: int, setting: list[Any]) -> list[nn.Module]:
        previous, width, depth, add_identity, is_last = setting
        if self.stage_channels:
            previous, width = [previous, *self.stage_channels][stage_idx : stage_idx + 2]
        depth = make_round(depth, self.deepen_factor)
        return [
            _build(self, self.downsample_cfgs[stage_idx], previous, width),
            _build(
                self, self.block_cfgs[stage_idx], width, width, num_blocks=depth, add_identity=add_identity
            ),
            *(_build(self, config, width, width) for config in self.last_cfgs if is_last),
        ]


@MODELS.register_module()
class ModularPAFPN(YOLOv8PAFPN):
    """YOLOv8's neck, for any backbone's widths. Other arguments are those of ``YOLOv8PAFPN``.

    Args:
        block: layers 12, 15, 18 and 21.
        downsample: layers 16 and 19.
        downsample_channels: their output widths before ``widen_factor``, if not their input widths.
        pooling: layer 9, for a backbone that lacks it. It gives the last of ``out_channels``.
    """

    def __init__(
        self,
        in_channels: Sequence[int],
        out_channels: Sequence[int],
        block: Choice = None,
        downsample: Choice = None,
        downsample_channels: Sequence[int] | None = None,
        pooling: Config | None = None,
        **stock: Any,
    ) -> None:
        steps = len(in_channels) - 1
        self.block_cfgs = _spread("block", block, C2f, 2 * steps)
        self.downsample_cfgs = _spread("downsample", downsample, StridedConv, steps)
        self.downsample_channels = downsample_channels or out_channels[:-1]
        self.pooling_cfg = pooling
        self.top_down_channels = [*out_channels[:-1], out_channels[-1] if pooling else in_channels[-1]]
        super().__init__(in_channels, out_channels, **stock)

    def build_reduce_layer(self, idx: int) -> nn.Module:
        if self.pooling_cfg and idx == len(self.in_channels) - 1:
            return _build(self, self.pooling_cfg, self.in_channels[idx], self.out_channels[idx])
        return nn.Identity()

    def build_upsample_layer(self, idx: int) -> nn.Module:
        return Upsample(scale_factor=2, mode="nearest")

    def build_top_down_layer(self, idx: int) -> nn.Module:
        inputs = (self.top_down_channels[idx], self.in_channels[idx - 1])
        return self._build_block(len(self.in_channels) - 1 - idx, inputs, self.out_channels[idx - 1])

    def build_downsample_layer(self, idx: int) -> nn.Module:
        return _build(self, self.downsample_cfgs[idx], self.out_channels[idx], self.downsample_channels[idx])

    def build_bottom_up_layer(self, idx: int) -> nn.Module:
        inputs = (self.downsample_channels[idx], self.top_down_channels[idx + 1])
        return self._build_block(len(self.in_channels) - 1 + idx, inputs, self.out_channels[idx + 1])

    def _build_block(self, position: int, inputs: tuple[int, int], out_channels: int) -> nn.Module:
        # Each input was rounded on its own, so rounding their sum could give another width.
        joined = sum(make_divisible(width, self.widen_factor) for width in inputs)
        config = {**self.block_cfgs[position], "in_channels": joined}
        depth = make_round(self.num_csp_blocks, self.deepen_factor)
        return _build(self, config, joined, out_channels, num_blocks=depth, add_identity=False)
