"""The towers of YOLOv8-style heads."""

from typing import Any

import torch
from mmyolo.models import YOLOv8HeadModule
from torch import nn

from mmdefect.layers.common import Config, conv_unit, reset_convolutions
from mmdefect.registry import MODELS


@MODELS.register_module()
class StandardHeadModule(YOLOv8HeadModule):
    """YOLOv8's towers, with the same initial weights as the backbone and the neck: PyTorch's defaults."""

    def init_weights(self, prior_prob: float = 0.01) -> None:
        reset_convolutions(self)
        super().init_weights(prior_prob)


@MODELS.register_module()
class LightHeadModule(StandardHeadModule):
    """YOLOv8's box towers, with class towers of depthwise-separable convolutions."""

    def _init_layers(self) -> None:
        super()._init_layers()
        style: Config = dict(norm_cfg=self.norm_cfg, act_cfg=self.act_cfg)
        for level, width in enumerate(self.in_channels):
            logits = self.cls_preds[level][-1]
            hidden = logits.in_channels
            self.cls_preds[level] = nn.Sequential(
                conv_unit(width, width, 3, groups=width, **style),
                conv_unit(width, hidden, **style),
                conv_unit(hidden, hidden, 3, groups=hidden, **style),
                conv_unit(hidden, hidden, **style),
                logits,
            )


@MODELS.register_module()
class SlimHeadModule(StandardHeadModule):
    """Towers of one convolution unit each, for ``TaskAlignedHead``.

    Args:
        least_distance: The first bin's distance from a cell's centre to a side, in cells. Below 0, a box can
            lie beside the centre, as most hairlines do.
        shared: Give all levels the same kernels, so that a defect of one size teaches the others. Each level keeps
            its own norms and biases.
    """

    def __init__(
        self,
        hidden: int = 64,
        kernel_size: int = 3,
        least_distance: int = -1,
        shared: bool = True,
        **stock: Any,
    ) -> None:
        self.hidden, self.kernel_size, self.least_distance, self.shared = (
            hidden,
            kernel_size,
            least_distance,
            shared,
        )
        super().__init__(**stock)

    def _init_layers(self) -> None:
        def towers(outputs: int) -> Any:
            style: Config = dict(norm_cfg=self.norm_cfg, act_cfg=self.act_cfg)
            hidden = max(self.hidden, self.num_classes)
            return nn.ModuleList(
                nn.Sequential(
                    conv_unit(width, hidden, self.kernel_size, **style), nn.Conv2d(hidden, outputs, 1)
                )
                for width in self.in_channels
            )

        self.cls_preds, self.reg_preds = towers(self.num_classes), towers(4 * self.reg_max)
        for first, *others in (self.cls_preds, self.reg_preds) if self.shared else ():
            for unit, last in others:
                unit.conv.weight, last.weight = first[0].conv.weight, first[1].weight
        self.register_buffer(
            "proj", torch.arange(self.reg_max).float() + self.least_distance, persistent=False
        )
