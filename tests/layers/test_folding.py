import pytest
import torch
from mmcv.cnn import ConvModule
from torch import nn

from mmdefect import layers
from mmdefect.layers import fold

NORM = dict(type="BN")

# Each block of 64 input channels, with its parameters in training and folded.
BLOCKS = {
    "DRB5": (lambda: layers.DilatedReparamBlock(64, 5), 3_136, 1_664),
    "DRB7": (lambda: layers.DilatedReparamBlock(64, 7), 6_400, 3_200),
    "DWRB": (lambda: layers.DWRB(64), 50_144, 47_648),
    "SPDConv": (lambda: layers.SPDConv(64, 64), 147_584, 147_520),
    "SADown": (lambda: layers.SADown(64, 128), 201_216, 200_960),
    "LSKA": (lambda: layers.LSKA(64), 5_440, 5_440),
    "DOConv": (lambda: layers.StridedConv(64, 64, dict(type="DOConv")), 42_176, 36_928),
    "RPA": (lambda: layers.RPA(64), 62_498, 56_930),
    "Moga": (lambda: layers.MogaBlock(64, 8), 93_233, 93_233),
    "SAConv": (
        lambda: ConvModule(64, 64, 3, 1, 1, conv_cfg=dict(type="SAConv"), norm_cfg=NORM),
        82_241,
        82_241,
    ),
    "Rep": (lambda: layers.RepBottleneck(64), 78_208, 73_856),
    "CIB": (lambda: layers.CIB(64), 26_112, 24_256),
    "norm first": (lambda: ConvModule(64, 64, 1, norm_cfg=NORM, order=("norm", "conv", "act")), 4_224, 4_224),
    "group norm": (lambda: layers.DilatedReparamBlock(64, 5, dict(type="GN", num_groups=2)), 3_136, 3_136),
}


def count(block):
    return sum(parameter.numel() for parameter in block.parameters())


@pytest.mark.parametrize("name", BLOCKS)
@torch.no_grad()
def test_a_folded_block_is_smaller_and_gives_the_same(name, scramble):
    build, training, folded_count = BLOCKS[name]
    block = scramble(build()).eval()
    for dtype, tolerance in ((torch.float32, 1e-5), (torch.float64, 1e-10)):
        x = torch.randn(2, 64, 13, 17, dtype=dtype)
        folded = fold(block.to(dtype))
        torch.testing.assert_close(folded(x), block(x), atol=tolerance, rtol=tolerance)
        assert torch.equal(fold(folded)(x), folded(x))
    assert (count(block), count(folded)) == (training, folded_count)


def test_folding_leaves_its_source_and_the_random_stream_alone(scramble):
    block = scramble(layers.C2f_RPA(16, 16))
    state, stream = {name: each.clone() for name, each in block.state_dict().items()}, torch.get_rng_state()
    folded = fold(block)
    assert torch.equal(torch.get_rng_state(), stream)
    torch.testing.assert_close(block.state_dict(), state, atol=0, rtol=0)
    assert block.training
    assert not any(module.training or isinstance(module, nn.BatchNorm2d) for module in folded.modules())
