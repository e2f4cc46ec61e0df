"""Folding for inference: a convolution absorbs its BatchNorm, and parallel branches become one kernel."""

import copy

import torch
from mmcv.cnn import ConvModule
from torch import nn
from torch.nn.modules.batchnorm import _BatchNorm
from torch.nn.utils import fuse_conv_bn_eval

from mmdefect.layers.kernels import DepthwiseConv


@torch.no_grad()
def fold(model: nn.Module) -> nn.Module:
    """Return a copy in evaluation mode that computes the same function with fewer operations.

    A block takes part by offering ``fold()``, which returns its inference form. It is called after the
    block's children have been folded. Folding twice changes nothing.
    """
    return _fold_tree(copy.deepcopy(model).eval()).eval()


def _fold_tree(module: nn.Module) -> nn.Module:
    if hasattr(module, "switch_to_deploy"):  # MMYOLO's RepVGGBlock, which reads its children's norms
        module.switch_to_deploy()  # type: ignore[operator]
    for name, child in module.named_children():
        setattr(module, name, _fold_tree(child))
    if isinstance(module, ConvModule):
        _absorb_norm(module)
    return module.fold() if hasattr(module, "fold") else module  # type: ignore[operator]


def _absorb_norm(unit: ConvModule) -> None:
    # Another subclass of Conv2d, such as SAConv, need not be linear in its weight.
    if (
        type(unit.conv) in (nn.Conv2d, DepthwiseConv)
        and isinstance(unit.norm, _BatchNorm)
        and unit.order[:2] == ("conv", "norm")
    ):
        unit.conv = fuse_conv_bn_eval(unit.conv, unit.norm)
        delattr(unit, unit.norm_name)
        unit.norm_name, unit.with_norm, unit.with_bias = None, False, True


def plain_convolution(like: nn.Conv2d, kernel: torch.Tensor, bias: torch.Tensor | None) -> nn.Conv2d:
    """Return an ordinary convolution with the geometry of ``like`` and the given weights."""
    conv = nn.Conv2d(
        like.in_channels,
        like.out_channels,
        like.kernel_size,  # type: ignore[arg-type]
        like.stride,  # type: ignore[arg-type]
        like.padding,  # type: ignore[arg-type]
        like.dilation,  # type: ignore[arg-type]
        like.groups,
        padding_mode=like.padding_mode,
        device="meta",  # draws no random numbers
    )
    conv.weight = nn.Parameter(kernel.detach().clone())
    conv.bias = None if bias is None else nn.Parameter(bias.detach().clone())
    return conv.train(like.training)
