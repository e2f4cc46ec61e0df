"""The towers of YOLOv8-style heads."""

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
