"""Folding for inference: a convolution absorbs its BatchNorm, and parallel branches become one kernel."""

import copy

import torch
from mmcv.cnn import ConvModule
from torch import nn
from torch.nn.modules.batchnorm import _BatchNorm
from torch.nn.utils import fuse_conv_bn_eval

from mmdefect.layers.kernels import DepthwiseConv

# Each convolution that feeds nothing but a norm. The order of declaration cannot tell, so other blocks keep theirs.
_RESIDUAL = [("conv1", "bn1"), ("conv2", "bn2"), ("conv3", "bn3"), ("downsample.0", "downsample.1")]
_FOREIGN_PAIRS = {
    "mmdet.models.backbones.resnet.ResNet": [("conv1", "bn1")],
    "mmdet.models.backbones.resnet.Bottleneck": _RESIDUAL,
    "timm.models.resnet.BasicBlock": _RESIDUAL,
    "timm.models.resnet.Bottleneck": _RESIDUAL,
    "timm.layers.conv_bn_act.ConvNormAct": [("conv", "bn")],
    "timm.models._efficientnet_blocks.ConvBnAct": [("conv", "bn1")],
    "timm.models.mobilenetv3.MobileNetV3Features": [("conv_stem", "bn1")],
}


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
    if isinstance(module, ConvModule) and module.with_norm and module.order[:2] == ("conv", "norm"):
        module.with_norm = not _absorb_norm(module, "conv", module.norm_name)
    for names in _FOREIGN_PAIRS.get(f"{type(module).__module__}.{type(module).__name__}", ()):
        _absorb_norm(module, *names)
    return module.fold() if hasattr(module, "fold") else module  # type: ignore[operator]


def _absorb_norm(block: nn.Module, conv_name: str, norm_name: str) -> bool:
    parts = dict(block.named_modules())
    conv, norm = parts.get(conv_name), parts.get(norm_name)
    # Another subclass of Conv2d, such as SAConv, need not be linear in its weight.
    if type(conv) not in (nn.Conv2d, DepthwiseConv) or not isinstance(norm, _BatchNorm):
        return False
    block.set_submodule(conv_name, fuse_conv_bn_eval(conv, norm))  # type: ignore[type-var, arg-type]
    block.set_submodule(norm_name, getattr(norm, "act", nn.Identity()))  # timm's norms hold the activation
    return True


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
