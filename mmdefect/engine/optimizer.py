"""Parameter groups and updates as the YOLO recipe means them."""

import inspect
from typing import Any

import torch
from mmengine.optim import OptimWrapper
from torch import Tensor, nn

from mmdefect.errors import InputError
from mmdefect.registry import OPTIM_WRAPPER_CONSTRUCTORS, OPTIM_WRAPPERS, OPTIMIZERS

NOMINAL_BATCH = 64  # the batch for which the recipe states SGD's weight decay


def group_of(name: str, parameter: Tensor) -> str:
    """Return ``biases``, ``kernels`` (the only ones that decay) or ``scales``."""
    if name.rpartition(".")[2] == "bias":
        return "biases"
    return "kernels" if parameter.dim() > 1 else "scales"


@OPTIM_WRAPPER_CONSTRUCTORS.register_module()
class ShapeOptimWrapperConstructor:
    """Group every trainable parameter by its shape. MMYOLO's constructor skips all but ``weight`` and ``bias``.

    Of ``paramwise_cfg`` it takes the ``lr_mult`` of ``custom_keys``. As in mmengine, the longest key in a name wins.
    """

    def __init__(
        self, optim_wrapper_cfg: dict[str, Any], paramwise_cfg: dict[str, Any] | None = None
    ) -> None:
        others = dict(paramwise_cfg or {})
        keys = others.pop("custom_keys", {})
        if others or any(set(each) != {"lr_mult"} for each in keys.values()):
            raise InputError(
                "This paramwise_cfg needs optim_wrapper.constructor='DefaultOptimWrapperConstructor'."
            )
        self.settings = optim_wrapper_cfg
        self._factors = {key: keys[key]["lr_mult"] for key in sorted(keys, key=len, reverse=True)}

    def __call__(self, model: nn.Module) -> OptimWrapper:
        """Build the wrapper and its optimizer."""
        wrapper, options = dict(self.settings), dict(self.settings["optimizer"])
        decay = options.pop("weight_decay", 0)
        if options["type"] == "SGD":  # the loss is a sum over images, so decay must grow with them too
            decay *= wrapper.get("effective_batch", NOMINAL_BATCH) / NOMINAL_BATCH
        if "fused" in inspect.signature(OPTIMIZERS.get(options["type"]) or object).parameters:
            options.setdefault("fused", True)
        # Biases come third, where MMYOLO's own warm-up hook expects them.
        groups: dict[tuple[str, float], list[Tensor]] = {
            (kind, 1): [] for kind in ("kernels", "scales", "biases")
        }
        for name, parameter in model.named_parameters():
            if parameter.requires_grad:
                factor = next((factor for key, factor in self._factors.items() if key in name), 1)
                groups.setdefault((group_of(name, parameter), factor), []).append(parameter)
        options["params"] = [
            {"params": members, "name": name, "weight_decay": decay if name == "kernels" else 0}
            | ({"lr": factor * options["lr"]} if factor != 1 else {})
            for (name, factor), members in groups.items()
        ]
        wrapper["optimizer"] = OPTIMIZERS.build(options)
        wrapper.setdefault("type", "OptimWrapper")
        return OPTIM_WRAPPERS.build(wrapper)


@OPTIM_WRAPPERS.register_module()
class SummingOptimWrapper(OptimWrapper):
    """Sums the gradients of an update's batches, where mmengine's wrapper averages them.

    ``DefectTrainLoop`` hands over a whole update at a time. Nothing here makes the host wait for a GPU.
    """

    def __init__(
        self,
        optimizer: torch.optim.Optimizer,
        effective_batch: int,
        accumulative_counts: int = 1,
        clip_grad: dict[str, Any] | None = None,
    ) -> None:
        super().__init__(optimizer, clip_grad=clip_grad)
        self.effective_batch, self.batches = effective_batch, accumulative_counts
        self.scaler = torch.amp.GradScaler(enabled=False)  # replaced for float16, whose gradients underflow

    def backward(self, loss: Tensor, **kwargs: Any) -> None:
        """Add one batch's gradients. Several threads may call this, each for its own replica."""
        self.scaler.scale(loss).backward(**kwargs)

    def step(self, **kwargs: Any) -> None:
        """Clip the gradients and update the parameters."""
        self.scaler.unscale_(self.optimizer)
        if self.clip_grad_kwargs:
            parameters = [each for group in self.optimizer.param_groups for each in group["params"]]
            self.clip_func(parameters, foreach=True, **self.clip_grad_kwargs)
        self.scaler.step(self.optimizer, **kwargs)
        self.scaler.update()
