import subprocess
import sys

import pytest
import torch
import torch.nn.functional as F

from mmdefect import InputError, layers
from mmdefect.layers.common import reset_convolutions


@pytest.mark.parametrize("kind", ["StridedConv", "SPDConv", "SADown", "GhostConv", "SCDown"])
@pytest.mark.parametrize(("size_hw", "halved_hw"), [((13, 17), (7, 9)), ((1, 2), (1, 1))])
def test_downsampling_rounds_up(kind, size_hw, halved_hw):
    assert getattr(layers, kind)(4, 8)(torch.randn(2, 4, *size_hw)).shape == (2, 8, *halved_hw)


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: layers.DWRB(7), "DWRB .* multiple of 2, but got 7"),
        (lambda: layers.SADown(8, 6), "SADown .* multiple of 4, but got 6"),
        (lambda: layers.RPA(12), "RPA .* multiple of 8"),
        (lambda: layers.MogaBlock(20), "MogaBlock .* multiple of 8"),
        (lambda: layers.PSA(96, 96), "PSA .* multiple of 128"),
        (lambda: layers.DilatedReparamBlock(8, 9), "5 and 7"),
        (lambda: layers.DOConv(8, 8, 3, groups=2), "groups=1"),
    ],
)
def test_a_shape_that_cannot_be_built_is_refused(build, message):
    with pytest.raises(InputError, match=message):
        build()


def test_a_reset_doconv_is_an_ordinary_convolution(scramble):
    conv, x = scramble(layers.DOConv(4, 6, 3, padding=1, bias=False)), torch.randn(2, 4, 5, 5)
    reset_convolutions(conv)
    assert torch.equal(conv(x), F.conv2d(x, conv.weight, padding=1))


def standardised(kernel):
    rows = kernel.flatten(1)
    return ((rows - rows.mean(1, True)) / (rows.var(1, keepdim=True) + 1e-5).sqrt()).view_as(kernel)


@pytest.mark.parametrize("size_hw", [(5, 5), (1, 2)])
def test_a_reset_saconv_applies_only_its_standardised_kernel(size_hw, scramble):
    conv, x = scramble(layers.SAConv(4, 4, 3, padding=1, bias=False)), torch.randn(2, 4, *size_hw)
    reset_convolutions(conv)
    assert not conv.delta.any()
    torch.testing.assert_close(conv(x), F.conv2d(x, standardised(conv.weight), padding=1))


def test_saconv_follows_its_equations(scramble, assert_same_function):
    def reference(conv, x):
        x = x + conv.context_before(x.mean((2, 3), keepdim=True))
        switch = conv.switch(F.avg_pool2d(F.pad(x, (2, 2, 2, 2), "reflect"), 5, 1))
        kernel = standardised(conv.weight)
        far = F.conv2d(x, kernel + conv.delta, padding=3, dilation=3)
        y = switch * F.conv2d(x, kernel, padding=1) + (1 - switch) * far
        return y + conv.context_after(y.mean((2, 3), keepdim=True))

    assert_same_function(scramble(layers.SAConv(4, 4, 3, padding=1, bias=False)), reference, (2, 4, 3, 8))


def test_psa_attends_over_positions_in_each_head(scramble, assert_same_function):
    def reference(block, x):
        a, b = block.main_conv(x).chunk(2, 1)
        q, k, v = block.qkv(b).reshape(len(b), 2, 128, -1).split([32, 32, 64], 2)
        weights = (q.mT @ k / 32**0.5).softmax(-1)
        b = b + block.project((v @ weights.mT).reshape(b.shape) + block.position(v.reshape(b.shape)))
        return block.final_conv(torch.cat([a, b + block.feed_forward(b)], 1))

    assert_same_function(scramble(layers.PSA(256, 256)), reference, (2, 256, 3, 4))


def test_the_layers_can_be_a_programs_first_import():
    program = "from mmdefect.layers import C2f_RPA; print(len(C2f_RPA(16, 16).blocks))"
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "1"
