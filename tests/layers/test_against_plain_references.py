"""Each tuned block against its published equations, written with nothing but plain PyTorch operations."""

import pytest
import torch
import torch.nn.functional as F

from mmdefect import layers


def conv(layer, x, **geometry):
    size, dilation = layer.weight.shape[2:], geometry.get("dilation", 1)
    padding = [dilation * (side // 2) for side in size]
    return F.conv2d(x, layer.weight, layer.bias, padding=padding, groups=layer.groups, **geometry)


def unit(module, x, act=F.silu, **geometry):
    y = module.bn(conv(module.conv, x, **geometry))
    return act(y) if act else y


def column(vector):
    return vector[:, None, None]


def moga(block, x):
    part, c = block.spatial, x.shape[1]
    n = part.norm(x)
    y = conv(part.embed, n)
    z = F.silu(y + column(part.contrast) * (y - y.mean((2, 3), keepdim=True)))
    t0, t1, t2 = conv(part.near, z).split([c // 8, 3 * c // 8, c // 2], 1)
    v = conv(
        part.value, torch.cat([t0, conv(part.middle, t1, dilation=2), conv(part.far, t2, dilation=3)], 1)
    )
    x = x + column(part.scale) * (n + conv(part.project, F.silu(conv(part.gate, z)) * F.silu(v)))
    part = block.channel
    e = F.gelu(conv(part.mix, conv(part.expand, part.norm(x))))
    e = e + column(part.contrast) * (e - F.gelu(conv(part.summary, e)))
    return x + column(part.scale) * conv(part.project, e)


def even(x):
    return F.pad(x, (0, x.shape[3] % 2, 0, x.shape[2] % 2))


def spd(block, x):
    x = even(x)
    return unit(
        block.conv, torch.cat([x[..., ::2, ::2], x[..., 1::2, ::2], x[..., ::2, 1::2], x[..., 1::2, 1::2]], 1)
    )


def sadown(block, x):
    smoothed = unit(block.smoothed.conv, F.avg_pool2d(even(x), 2, 1), stride=2)
    dilated = unit(block.dilated, even(x), stride=2, dilation=2)
    return unit(block.merge, torch.cat([smoothed, dilated, spd(block.lossless, x)], 1))


def drb(block, x, dilations):
    return sum(unit(each, x, None, dilation=d) for each, d in zip(block.branches, dilations, strict=True))


def dwrb(block, x):
    r = unit(block.reduce, x, F.relu)
    scales = [unit(block.near, r), drb(block.middle, r, [1, 1, 2]), drb(block.far, r, [1, 1, 2, 3])]
    return x + unit(block.merge, torch.cat(scales, 1))


def lska(block, x):
    attention = x
    for layer, dilation in zip(block.attention, [1, 1, 2, 2, 1], strict=True):
        attention = conv(layer, attention, dilation=dilation)
    return x * attention


def lasppf(block, x):
    maps = [unit(block.conv1, x)]
    for _ in range(3):
        maps.append(F.max_pool2d(maps[-1], 5, 1, 2))
    return unit(block.conv2[1], lska(block.conv2[0], torch.cat(maps, 1)))


def doconv(layer, x):
    patches = F.unfold(x, 3, padding=1).unflatten(1, (-1, 9))
    mixed = torch.einsum("nimp,ims->nisp", patches, layer.depthwise + torch.eye(9))
    return torch.einsum("nisp,ois->nop", mixed, layer.weight.flatten(2)).unflatten(2, x.shape[2:])


def rpa(block, x):
    u = unit(block.expand, x, F.relu)
    pools = [u.amax((2, 3), keepdim=True), u.mean((2, 3), keepdim=True)]
    gate = sum(conv(block.channel_gate[2], conv(block.channel_gate[0], each).relu()) for each in pools)
    p = unit(block.project[1], unit(block.project[0], u * gate.sigmoid(), F.relu), None)
    v = block.spatial.bn(doconv(block.spatial.conv, x)).relu()
    summary = torch.cat([v.amax(1, keepdim=True), v.mean(1, keepdim=True)], 1)
    return x + p + v * conv(block.spatial_gate, summary).sigmoid()


def c2f_rpa(block, x):
    maps = list(unit(block.main_conv, x).chunk(2, 1))
    for each in block.blocks:
        maps.append(rpa(each.attention, unit(each.conv2, unit(each.conv1, maps[-1]))))
    return unit(block.final_conv, torch.cat(maps, 1))


CASES = {
    moga: lambda: layers.MogaBlock(16, 2),
    spd: lambda: layers.SPDConv(16, 8),
    sadown: lambda: layers.SADown(16, 8),
    dwrb: lambda: layers.DWRB(16),
    lasppf: lambda: layers.LASPPF(16, 8),
    doconv: lambda: layers.DOConv(16, 8, 3, padding=1, bias=False),
    c2f_rpa: lambda: layers.C2f_RPA(16, 16, num_blocks=2, add_identity=False),
}


@pytest.mark.parametrize("size_hw", [(12, 8), (7, 11), (1, 1)])
@pytest.mark.parametrize("reference", CASES, ids=lambda reference: reference.__name__)
def test_outputs_and_gradients_follow_the_equations(reference, size_hw, scramble, assert_same_function):
    assert_same_function(scramble(CASES[reference]()), reference, (3, 16, *size_hw))
