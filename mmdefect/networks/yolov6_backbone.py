"""YOLOv6's backbone, with a stem that is safe to train on a CPU."""

import torch.nn.functional as F
from mmyolo.models import YOLOv6EfficientRep
from torch import Tensor, nn

from mmdefect.registry import MODELS


class _SubsamplingConv(nn.Conv2d):
    """A strided 1x1 convolution that skips the cells first."""

    def forward(self, input: Tensor) -> Tensor:
        return F.conv2d(input[:, :, :: self.stride[0], :: self.stride[1]], self.weight, self.bias)


@MODELS.register_module()
class DefectEfficientRep(YOLOv6EfficientRep):
    """``YOLOv6EfficientRep`` with the same weights and results.

    On a CPU, PyTorch's backward pass of a strided 1x1 convolution over a channels-last RGB image writes
    outside its buffer, which corrupts the heap.
    """

    def build_stem_layer(self) -> nn.Module:
        stem = super().build_stem_layer()
        stem.rbr_1x1.conv = _SubsamplingConv(stem.in_channels, stem.out_channels, 1, stride=2, bias=False)
        return stem
