import copy

import pytest
import torch
from torch import nn

from mmdefect.engine.muon import OrthogonalAdamW


def stepped(start, optimizer_type, **settings):
    """Return how far three steps with seeded gradients move a parameter."""
    torch.manual_seed(0)
    parameter = nn.Parameter(start.clone())
    optimizer = optimizer_type([parameter], lr=0.01, weight_decay=0.1, **settings)
    for _ in range(3):
        parameter.grad = torch.randn(start.numel()).view(start.shape)
        optimizer.step()
    return parameter.detach() - start


@pytest.mark.parametrize("shape", [(24, 80), (80, 24)])
def test_a_matrix_moves_as_under_pytorchs_muon(shape):
    reference = dict(momentum=0.9, ns_steps=4, adjust_lr_fn="match_rms_adamw")
    ours, theirs = (
        stepped(torch.ones(shape), OrthogonalAdamW),
        stepped(torch.ones(shape), torch.optim.Muon, **reference),
    )
    assert (ours - theirs).norm() < 0.05 * theirs.norm()  # PyTorch's multiplies in bfloat16


@pytest.mark.parametrize("layout", [torch.contiguous_format, torch.channels_last])
def test_a_kernel_moves_as_its_matrix_does(layout):
    kernel = torch.ones(24, 8, 3, 3).contiguous(memory_format=layout)
    ours, flat = stepped(kernel, OrthogonalAdamW), stepped(kernel.flatten(1), OrthogonalAdamW)
    assert (ours.flatten(1) - flat).norm() < 0.05 * flat.norm()


@pytest.mark.parametrize("shape", [(32,), (32, 1, 3, 3), (6, 64, 1, 1)], ids=["bias", "depthwise", "classes"])
def test_all_else_moves_as_under_adamw(shape):
    start = torch.ones(shape)
    torch.testing.assert_close(stepped(start, OrthogonalAdamW), stepped(start, torch.optim.AdamW))


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.cuda)])
def test_a_restored_optimizer_takes_the_same_step(device):
    models = [nn.Conv2d(8, 24, 3, device=device)]
    optimizers = [OrthogonalAdamW(models[0].parameters(), lr=0.01)]
    images = torch.rand(2, 8, 5, 5, device=device)

    def step(model, optimizer):
        optimizer.zero_grad()
        model(images).square().sum().backward()
        optimizer.step()

    step(models[0], optimizers[0])
    models.append(copy.deepcopy(models[0]))
    optimizers.append(OrthogonalAdamW(models[1].parameters(), lr=0.01))
    optimizers[1].load_state_dict(copy.deepcopy(optimizers[0].state_dict()))
    for pair in zip(models, optimizers, strict=True):
        step(*pair)

    torch.testing.assert_close(models[0].state_dict(), models[1].state_dict())
