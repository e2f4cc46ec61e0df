"""Switchable atrous convolution (Qiao et al., 2021), as in one row of YOLO-RDM's ablation."""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from mmdefect.registry import MODELS


class _ConstantStart(nn.Conv2d):
    """A 1x1 convolution that gives ``value`` until it is trained."""

    def __init__(self, in_channels: int, out_channels: int, value: float) -> None:
        self.value = value
        super().__init__(in_channels, out_channels, 1)

    def reset_parameters(self) -> None:
        nn.init.zeros_(self.weight)
        nn.init.constant_(self.bias, self.value)  # type: ignore[arg-type]


@MODELS.register_module()
class SAConv(nn.Conv2d):
    """Blends a standardised kernel with itself at three times the dilation, by a switch at each position.

    Takes the arguments of ``nn.Conv2d``, so it serves as a ``conv_cfg``. It does not fold, and unlike
    mmcv's ``SAConv2d`` it needs no compiled op.
    """

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.delta = nn.Parameter(torch.zeros_like(self.weight))
        self.switch = _ConstantStart(self.in_channels, 1, 1.0)
        self.context_before = _ConstantStart(self.in_channels, self.in_channels, 0.0)
        self.context_after = _ConstantStart(self.out_channels, self.out_channels, 0.0)

    def reset_parameters(self) -> None:
        super().reset_parameters()
        if hasattr(self, "delta"):  # Conv2d's constructor calls this too
            nn.init.zeros_(self.delta)

    def forward(self, input: Tensor) -> Tensor:
        x = input + self.context_before(input.mean((2, 3), keepdim=True))
        # The switch is linear, so it can go ahead of the 5x5 mean, which then reads one channel.
        mode = "reflect" if min(x.shape[2:]) > 2 else "replicate"  # a smaller map has too little to reflect
        switch = F.avg_pool2d(F.pad(self.switch(x), (2, 2, 2, 2), mode), 5, self.stride).to(x.dtype)
        variance, mean = torch.var_mean(self.weight, (1, 2, 3), keepdim=True)
        kernel = (self.weight - mean) / (variance + 1e-5).sqrt()
        near = self._conv_forward(x, kernel, self.bias)
        padding, dilation = ([3 * int(each) for each in pair] for pair in (self.padding, self.dilation))
        far = F.conv2d(x, kernel + self.delta, self.bias, self.stride, padding, dilation, self.groups)
        y = far + switch * (near - far)
        return y + self.context_after(y.mean((2, 3), keepdim=True))
