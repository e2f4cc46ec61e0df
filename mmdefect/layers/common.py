"""What all blocks share: YOLOv8's convolution unit, its initial weights and the check on widths."""

from typing import Any, TypeAlias

from mmcv.cnn import ConvModule
from torch import nn

from mmdefect.errors import InputError
from mmdefect.layers.kernels import DepthwiseConv

Config: TypeAlias = dict[str, Any]

BATCH_NORM: Config = dict(type="BN", momentum=0.03, eps=0.001)
SILU: Config = dict(type="SiLU", inplace=True)
RELU: Config = dict(type="ReLU", inplace=True)


def conv_unit(
    in_channels: int,
    out_channels: int,
    kernel_size: int = 1,
    *,
    stride: int = 1,
    dilation: int = 1,
    groups: int = 1,
    conv_cfg: Config | None = None,
    norm_cfg: Config,
    act_cfg: Config | None,
) -> ConvModule:
    """Return convolution, norm and activation, padded so that a side becomes ``ceil(side / stride)``."""
    if conv_cfg is None and groups == in_channels == out_channels:
        conv_cfg = dict(type=DepthwiseConv)
    return ConvModule(
        in_channels,
        out_channels,
        kernel_size,
        stride=stride,
        padding=dilation * (kernel_size - 1) // 2,
        dilation=dilation,
        groups=groups,
        conv_cfg=conv_cfg,
        norm_cfg=norm_cfg,
        act_cfg=act_cfg,
    )


def reset_convolutions(module: nn.Module) -> None:
    """Give every convolution PyTorch's initial weights, in place of those that ``ConvModule`` chose."""
    for child in module.modules():
        if isinstance(child, nn.Conv2d):
            child.reset_parameters()


def require_multiple(block: nn.Module, channels: int, divisor: int) -> None:
    """Refuse a width that ``block`` cannot share out among its branches."""
    if channels < divisor or channels % divisor:
        raise InputError(
            f"{type(block).__name__} needs a width that is a multiple of {divisor}, but got {channels}. "
            "Change the channels or the widen_factor."
        )
