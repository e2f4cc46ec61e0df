import pytest
import torch
from torch import nn

from mmdefect.layers import DepthwiseConv, MogaBlock, kernels

CHANNELS_LAST = torch.channels_last


@pytest.mark.parametrize("size_hw", [(9, 14), (2, 1)])
@pytest.mark.parametrize(
    "geometry",
    [
        dict(kernel_size=3, padding=1),
        dict(kernel_size=3, padding=1, stride=2, bias=False),
        dict(kernel_size=3, padding=2),
        dict(kernel_size=5, padding=2, stride=2),
        dict(kernel_size=7, padding=9, dilation=3),
        dict(kernel_size=3, padding=2, dilation=2, stride=2),
        dict(kernel_size=(1, 5), padding=(0, 4), dilation=(1, 2)),
        dict(kernel_size=5, padding="same"),
    ],
    ids=str,
)
def test_depthwise_convolution_equals_pytorchs(geometry, size_hw, assert_same_function):
    assert_same_function(DepthwiseConv(4, 4, groups=4, **geometry), nn.Conv2d.forward, (3, 4, *size_hw))


@pytest.mark.parametrize(("size", "dilation"), [(5, 2), (7, 3)])
def test_a_dilated_kernel_gets_the_right_gradient_from_a_large_map_in_bfloat16(size, dilation):
    conv = DepthwiseConv(16, 16, size, padding=dilation * (size // 2), dilation=dilation, groups=16)
    x, seed = (torch.randn(2, 16, 56, 56).contiguous(memory_format=CHANNELS_LAST) for _ in range(2))
    (exact,) = torch.autograd.grad(nn.Conv2d.forward(conv, x), conv.weight, seed)
    with torch.autocast("cpu", torch.bfloat16):
        (rough,) = torch.autograd.grad(conv(x), conv.weight, seed.bfloat16())
    assert (rough - exact).norm() < 0.02 * exact.norm()


def test_working_through_a_batch_in_parts_changes_nothing(scramble, assert_same_function, monkeypatch):
    def in_parts(block, x):
        with monkeypatch.context() as patch:
            patch.setattr(kernels, "_CACHED_VALUES", 2 * 16 * 6 * 6)
            return block(x)

    assert_same_function(scramble(MogaBlock(8, 2)), in_parts, (5, 8, 6, 6))


def test_moga_keeps_its_maps_in_bfloat16_and_channels_last():
    x = torch.randn(2, 16, 6, 6).bfloat16().contiguous(memory_format=CHANNELS_LAST)
    with torch.autocast("cpu", torch.bfloat16):
        y = MogaBlock(16)(x)
    assert y.dtype == torch.bfloat16
    assert y.is_contiguous(memory_format=CHANNELS_LAST)


@torch.no_grad()
def test_mogas_gate_does_not_overflow_in_float16():
    block, x = MogaBlock(8).eval(), torch.randn(1, 8, 4, 4)
    block.spatial.gate.bias.fill_(1000)
    block.spatial.value.bias.fill_(1000)
    with torch.autocast("cpu", torch.float16):
        rough = block(x.half())
    torch.testing.assert_close(rough, block(x), atol=0.05, rtol=0.01)
