"""The Muon optimizer (Jordan et al. 2024), with steps scaled to AdamW's size (Liu et al. 2025).

PyTorch's takes no convolutions, and timm's always multiplies in bfloat16, which most CPUs emulate slowly.
"""

import math
from collections import defaultdict
from typing import Any

import torch
from torch import Tensor
from torch.optim.adamw import adamw

from mmdefect.engine.device import choose_compute
from mmdefect.registry import OPTIMIZERS

_POLYNOMIAL, _ITERATIONS = (3.4445, -4.775, 2.0315), 4
_ADAMW_STEP = 0.2  # the usual root mean square of AdamW's step, at a rate of 1


def orthogonalised(matrices: Tensor, dtype: torch.dtype) -> Tensor:
    """Return wide matrices (N, rows, columns) with each singular value moved near 1, by Newton-Schulz steps."""
    linear, cubic, quintic = _POLYNOMIAL
    x = (matrices / (torch.linalg.vector_norm(matrices, dim=(1, 2), keepdim=True) + 1e-12)).to(dtype)
    for _ in range(_ITERATIONS):
        gram = x @ x.mT
        x = torch.baddbmm(x, torch.baddbmm(gram, gram, gram, beta=cubic, alpha=quintic), x, beta=linear)
    return x


def _mixes_channels(parameter: Tensor) -> bool:
    """Tell a hidden layer's kernel from a depthwise one, the stem's, a few classes', and any vector."""
    return parameter.dim() in (2, 4) and parameter.shape[1] > 3 and len(parameter) > 16


def _matrix(kernel: Tensor) -> Tensor:
    """Return a row for each output, without copying a channels-last kernel."""
    return kernel.movedim(1, -1).flatten(1)


@OPTIMIZERS.register_module()
class OrthogonalAdamW(torch.optim.Optimizer):
    """Muon for the kernels that mix channels, and AdamW for all other parameters, at one rate."""

    def __init__(self, params: Any, lr: float, weight_decay: float = 0, momentum: float = 0.9) -> None:
        # Loading a state keeps the step counts on the device only if the groups say `fused`.
        super().__init__(params, dict(lr=lr, weight_decay=weight_decay, momentum=momentum, fused=True))

    @torch.no_grad()
    def step(self, closure: None = None) -> None:  # type: ignore[override]
        """Update every parameter that has a gradient."""
        for group in self.param_groups:
            for update, kind in ((self._muon, True), (self._adamw, False)):
                members = [p for p in group["params"] if p.grad is not None and _mixes_channels(p) == kind]
                if members:
                    update(members, [each.grad for each in members], group)

    def _kept(self, parameters: list[Tensor], name: str) -> list[Tensor]:
        for each in parameters:
            if name not in self.state[each]:
                self.state[each][name] = each.new_zeros(()) if name == "step" else torch.zeros_like(each)
        return [self.state[each][name] for each in parameters]

    def _muon(self, kernels: list[Tensor], gradients: list[Tensor], group: dict[str, Any]) -> None:
        means, dtype = self._kept(kernels, "exp_avg"), choose_compute(str(kernels[0].device)).dtype
        torch._foreach_lerp_(means, gradients, 1 - group["momentum"])
        torch._foreach_mul_(kernels, 1 - group["lr"] * group["weight_decay"])
        alike = defaultdict(list)
        for kernel, ahead in zip(
            kernels, torch._foreach_lerp(gradients, means, group["momentum"]), strict=True
        ):
            alike[kernel.shape].append((kernel.movedim(1, -1), _matrix(ahead)))
        for pairs in alike.values():
            matrices = torch.stack([matrix for _, matrix in pairs])
            tall = matrices.shape[1] > matrices.shape[2]
            steps = orthogonalised(matrices.mT, dtype).mT if tall else orthogonalised(matrices, dtype)
            rate = group["lr"] * _ADAMW_STEP * math.sqrt(max(matrices.shape[1:]))
            for (kernel, _), step in zip(pairs, steps, strict=True):
                kernel.sub_(step.view(kernel.shape), alpha=rate)

    def _adamw(self, parameters: list[Tensor], gradients: list[Tensor], group: dict[str, Any]) -> None:
        means, squares, steps = (self._kept(parameters, name) for name in ("exp_avg", "exp_avg_sq", "step"))
        rates = dict(lr=group["lr"], weight_decay=group["weight_decay"], beta1=group["momentum"], beta2=0.999)
        usual = dict(eps=1e-8, amsgrad=False, maximize=False, fused=True)
        adamw(parameters, gradients, means, squares, [], steps, **rates, **usual)  # type: ignore[arg-type]
