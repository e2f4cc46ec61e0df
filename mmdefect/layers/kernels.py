"""Ordinary operations, arranged so that training on a CPU stays on oneDNN's fast kernels.

On other devices each is the plain PyTorch operation.
"""

from collections.abc import Callable, Sequence
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.autograd.function import once_differentiable
from torch.nn.grad import conv2d_weight

from mmdefect.registry import MODELS

_ONEDNN = torch.backends.mkldnn.is_available()
_CACHED_VALUES = 2_000_000


def _trains_on_cpu(x: Tensor) -> bool:
    return _ONEDNN and x.is_cpu and torch.is_grad_enabled() and x.requires_grad and not torch.jit.is_tracing()


def _pixels(x: Tensor) -> Tensor:
    """View (N, C, H, W) as (N, H, W, C), which is contiguous for a channels-last map."""
    return x.permute(0, 2, 3, 1)


def _map(pixels: Tensor) -> Tensor:
    return pixels.permute(0, 3, 1, 2)


def _dense(x: Tensor) -> Tensor:
    return x.contiguous(memory_format=torch.channels_last)


def pointwise(x: Tensor, matrix: Tensor, bias: Tensor | None = None) -> Tensor:
    """Apply a 1x1 convolution whose kernel is the (out channels, in channels) ``matrix``."""
    if _trains_on_cpu(x):
        return _map(F.linear(_pixels(x), matrix, bias))
    return F.conv2d(x, matrix[..., None, None], bias)


def gelu(x: Tensor) -> Tensor:
    """Apply the exact GELU. PyTorch hands it to oneDNN only for a tensor that looks contiguous."""
    return _map(F.gelu(_pixels(x))) if _trains_on_cpu(x) else F.gelu(x)


def spatial_mean(x: Tensor) -> Tensor:
    """Return each channel's mean, (N, C). Taken over a plain map, its gradient would not be channels-last."""
    return _pixels(x).mean((1, 2)) if _trains_on_cpu(x) else x.mean((2, 3))


def split(x: Tensor, widths: list[int]) -> Sequence[Tensor]:
    """Split the channels, so that the gradient is channels-last even if a part has one channel or is a slice."""
    return [_map(part) for part in _pixels(x).split(widths, 3)] if _trains_on_cpu(x) else x.split(widths, 1)


def phases(x: Tensor) -> list[Tensor]:
    """Return the cells of a map with even sides at (even row, even column), (odd, even), (even, odd), (odd, odd)."""
    if _trains_on_cpu(x):  # a slice's gradient is a whole map of zeros, and not channels-last
        columns = _pixels(x).unflatten(2, (-1, 2)).unbind(3)
        return [_map(phase) for column in columns for phase in column.unflatten(1, (-1, 2)).unbind(2)]
    return [x[:, :, row::2, column::2] for column in (0, 1) for row in (0, 1)]


def smooth(x: Tensor) -> Tensor:
    """Average each 2x2 window, at stride 1 and without padding."""
    if _trains_on_cpu(x):
        return F.conv2d(x, x.new_full((x.shape[1], 1, 2, 2), 0.25), groups=x.shape[1])
    return F.avg_pool2d(x, 2, stride=1)


def by_parts(function: Callable[[Tensor], Tensor], x: Tensor, width: int) -> Tensor:
    """Apply a function of single images to a batch, so few at a time that maps of ``width`` channels stay cached."""
    if not _trains_on_cpu(x):
        return function(x)
    step = max(1, _CACHED_VALUES // (width * x.shape[2] * x.shape[3]))
    return function(x) if step >= len(x) else torch.cat([function(part) for part in x.split(step)])


def halves(x: Tensor) -> list[Tensor]:
    """Split the channels in two. The second half is made dense here, and not by each operation that reads it."""
    first, second = x.chunk(2, 1)
    return [first, _dense(second) if _trains_on_cpu(x) else second]


def concat(maps: Sequence[Tensor]) -> Tensor:
    """Join maps along the channels, and hand each a dense gradient.

    Given a slice of a channels-last gradient, norms and activations fall back to loops without SIMD.
    """
    joined = torch.cat(list(maps), 1)
    if _trains_on_cpu(joined):
        joined.grad_fn.register_hook(lambda slices, _: tuple(g if g is None else _dense(g) for g in slices))  # type: ignore[union-attr]
    return joined


class Upsample(nn.Upsample):
    """``nn.Upsample`` that is handed a dense gradient, for the same reason as in :func:`concat`."""

    def forward(self, input: Tensor) -> Tensor:
        output = super().forward(input)
        if _trains_on_cpu(output):
            output.register_hook(_dense)
        return output


def _depthwise(
    x: Tensor, kernel: Tensor, bias: Tensor | None, stride: Any, padding: Sequence[int], dilation: Any
) -> Tensor:
    if max(padding) > 3:  # oneDNN's fast kernel refuses padding that is wider than its unrolled loop
        x, padding = _pad(x, padding), (0, 0)
    return F.conv2d(x, kernel, bias, stride, tuple(padding), dilation, len(kernel))


def _pad(x: Tensor, padding: Sequence[int]) -> Tensor:
    return F.pad(x, (padding[1], padding[1], padding[0], padding[0]))


class _Depthwise(torch.autograd.Function):
    """Computes both gradients of a depthwise convolution as forward depthwise convolutions."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, kernel: Tensor, bias: Tensor | None, *geometry: Any) -> Tensor:
        ctx.save_for_backward(x, kernel)
        ctx.geometry = geometry
        return _depthwise(x, kernel, bias, *geometry)

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        x, kernel = ctx.saved_tensors
        stride, padding, dilation = ctx.geometry
        gradient, channels, (rows, columns) = _dense(gradient), len(kernel), kernel.shape[2:]
        arguments = (gradient, stride, padding, dilation, channels)

        reach = (dilation[0] * (rows - 1), dilation[1] * (columns - 1))
        if reach == (2 * padding[0], 2 * padding[1]):
            spread = gradient
            if stride != (1, 1):  # as if the stride were 1, and the cells that it skips had no gradient
                spread = torch.zeros_like(x, memory_format=torch.channels_last)
                spread[:, :, :: stride[0], :: stride[1]] = gradient
            for_input = _depthwise(spread, kernel.flip(2, 3), None, (1, 1), padding, dilation)
        else:
            for_input = torch.ops.aten.convolution_backward(
                gradient, x, kernel, None, *ctx.geometry, False, (0, 0), channels, (True, False, False)
            )[0]

        if reach == (2, 2) and dilation == (1, 1):  # the one shape that has a fast kernel of its own
            for_kernel = conv2d_weight(x, kernel.shape, *arguments)
        else:  # each image's gradient slides over that image, with stride and dilation in swapped roles
            images = _map(_pad(x, padding).permute(2, 3, 0, 1).flatten(2)[None])
            sliding = gradient.flatten(0, 1)[:, None]
            products = F.conv2d(images, sliding, None, dilation, 0, stride, len(sliding))
            for_kernel = products[0, :, None, :rows, :columns].unflatten(0, (-1, channels)).sum(0)

        for_bias = _pixels(gradient).flatten(0, 2).sum(0) if ctx.needs_input_grad[2] else None
        return for_input, for_kernel, for_bias, None, None, None


@MODELS.register_module()
class DepthwiseConv(nn.Conv2d):
    """``nn.Conv2d`` for one filter a channel, with the same arguments, weights and results.

    On a CPU, PyTorch's own backward pass is several times slower for kernels that are dilated or larger
    than 3x3. In bfloat16, its weight gradient for a dilated kernel on a large map is also wrong.
    """

    def forward(self, input: Tensor) -> Tensor:
        is_depthwise = self.groups == self.in_channels == self.out_channels
        pads_plainly = self.padding_mode == "zeros" and not isinstance(self.padding, str)
        if not (_ONEDNN and input.is_cpu and is_depthwise and pads_plainly):
            return super().forward(input)
        geometry: Any = (self.stride, self.padding, self.dilation)
        if not torch.is_grad_enabled() or torch.jit.is_tracing() or torch.compiler.is_compiling():
            return _depthwise(input, self.weight, self.bias, *geometry)
        dtype = torch.get_autocast_dtype("cpu") if torch.is_autocast_enabled("cpu") else input.dtype
        bias = None if self.bias is None else self.bias.to(dtype)
        return _Depthwise.apply(input.to(dtype), self.weight.to(dtype), bias, *geometry)
