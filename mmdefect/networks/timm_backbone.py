"""Any of timm's convolutional networks as a backbone."""

from collections.abc import Sequence
from typing import Any

import torch
from mmengine.model import BaseModule
from torch import Tensor, nn

from mmdefect.errors import InputError, suggestion
from mmdefect.layers.common import BATCH_NORM, RELU, conv_unit
from mmdefect.layers.kernels import DepthwiseConv
from mmdefect.registry import MODELS


def _create(name: str, out_indices: Sequence[int], *, pretrained: bool) -> Any:
    try:
        import timm
    except ImportError as error:
        raise InputError(f"The backbone {name} needs timm: pip install 'mmdefect[timm]'") from error
    if not timm.is_model(name):  # which also refuses a hub address, so that building reads nothing
        raise InputError(f"timm has no model {name!r}.{suggestion(name, timm.list_models())}")
    try:
        return timm.create_model(name, pretrained, features_only=True, out_indices=tuple(out_indices))
    except Exception as error:  # the hub's client has error types of its own
        remedy = (
            "Connect to huggingface.co once, or set pretrained=False." if pretrained else "Choose another."
        )
        raise InputError(f"timm cannot supply the backbone {name} ({error}). {remedy}") from error


@MODELS.register_module()
class TimmBackbone(BaseModule):
    """Gives the maps that timm numbers ``out_indices``: for most networks, strides 8, 16 and 32.

    Args:
        pretrained: Let ``init_weights`` fetch the published weights, and standardise images as they expect.
            Building the model and loading a checkpoint never fetch anything.
        head_channels: Widen the last map with a 1x1 convolution unit, as MobileNet's classifier does.
    """

    def __init__(
        self,
        model_name: str,
        out_indices: Sequence[int] = (2, 3, 4),
        pretrained: bool = False,
        head_channels: int | None = None,
    ) -> None:
        super().__init__()
        self.model_name, self.out_indices, self.pretrained = model_name, out_indices, pretrained
        self.body = _create(model_name, out_indices, pretrained=False)
        for module in self.body.modules():
            if type(module) is nn.Conv2d and module.groups > 1:
                module.__class__ = DepthwiseConv  # the same state and function, with a faster backward pass
        self.head: nn.Module = nn.Identity()
        if head_channels:
            width = self.body.feature_info.channels()[-1]
            self.head = conv_unit(width, head_channels, norm_cfg=BATCH_NORM, act_cfg=RELU)
        for name in ("mean", "std"):
            levels = torch.tensor(self.body.pretrained_cfg[name])[:, None, None]
            self.register_buffer(name, levels, persistent=False)

    def init_weights(self) -> None:
        if self.pretrained:
            self.body.load_state_dict(
                _create(self.model_name, self.out_indices, pretrained=True).state_dict()
            )

    def forward(self, x: Tensor) -> tuple[Tensor, ...]:
        *finer, last = self.body((x - self.mean) / self.std if self.pretrained else x)
        return (*finer, self.head(last))
