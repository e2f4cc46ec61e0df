import pytest
import torch
from mmengine import DefaultScope
from torch import nn


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)
    with DefaultScope.overwrite_default_scope("mmdefect"):
        yield


@pytest.fixture
def scramble():
    """Move every norm and every weight that starts at a special value; fresh ones let wrong algebra pass."""

    @torch.no_grad()
    def run(block):
        for parameter in block.parameters():
            parameter.add_(torch.randn_like(parameter) * 0.3 / parameter[0].numel() ** 0.5)
        for module in block.modules():
            if isinstance(module, nn.BatchNorm2d):
                module.running_mean.normal_(0, 0.3)
                module.running_var.uniform_(0.5, 1.5)
        return block

    return run


@pytest.fixture
def assert_same_function():
    """Compare a block with a reference in float64: outputs with and without autograd, and all gradients."""

    def run(block, reference, shape):
        block.double()
        x = torch.randn(shape, dtype=torch.float64).contiguous(memory_format=torch.channels_last)
        sources = [x.requires_grad_(), *block.parameters()]
        ours, plain = block(x), reference(block, x)
        torch.testing.assert_close(ours, plain, rtol=1e-9, atol=1e-10)
        with torch.no_grad():
            torch.testing.assert_close(block(x), plain, rtol=1e-9, atol=1e-10)
        seed = torch.randn_like(plain)
        gradients = [torch.autograd.grad(output, sources, seed) for output in (ours, plain)]
        torch.testing.assert_close(*gradients, rtol=1e-8, atol=1e-8)

    return run
