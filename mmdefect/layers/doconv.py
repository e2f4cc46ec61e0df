"""DO-Conv (Cao et al., 2020), which YOLO-RDM uses in its neck."""

from typing import Any

from torch import Tensor, nn

from mmdefect.errors import InputError
from mmdefect.layers.folding import plain_convolution
from mmdefect.registry import MODELS


@MODELS.register_module()
class DOConv(nn.Conv2d):
    """A convolution whose kernel is the product of ``weight`` and a matrix for each input channel.

    That matrix is the identity plus ``depthwise``, of shape (channels, taps, taps), which starts at zero.
    Takes the arguments of ``nn.Conv2d``, so it serves as a ``conv_cfg``.
    """

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if self.groups != 1:
            raise InputError(f"DOConv needs groups=1, but got {self.groups}. Use Conv2d for this layer.")
        taps = self.weight[0, 0].numel()
        self.depthwise = nn.Parameter(self.weight.new_zeros(self.in_channels, taps, taps))

    def reset_parameters(self) -> None:
        super().reset_parameters()
        if hasattr(self, "depthwise"):  # Conv2d's constructor calls this too
            nn.init.zeros_(self.depthwise)

    def kernel(self) -> Tensor:
        """Return the kernel that is applied, of the shape of ``weight``."""
        extra = (
            self.weight.flatten(2).transpose(0, 1).contiguous() @ self.depthwise.transpose(1, 2).contiguous()
        )
        return self.weight + extra.transpose(0, 1).unflatten(2, self.kernel_size)

    def forward(self, input: Tensor) -> Tensor:
        return self._conv_forward(input, self.kernel(), self.bias)

    def fold(self) -> nn.Conv2d:
        """Return the ordinary convolution that computes the same function."""
        return plain_convolution(self, self.kernel(), self.bias)
