"""The schedule and the progress display."""

import math
from collections import defaultdict
from typing import Any

import torch
from mmengine.dist import is_main_process
from mmengine.hooks import Hook
from mmengine.runner import Runner
from torch import Tensor, nn

from mmdefect.errors import InputError
from mmdefect.progress import progress
from mmdefect.registry import HOOKS


@HOOKS.register_module()
class ScheduleHook(Hook):
    """Warm-up, linear decay and the end of Mosaic, all as shares of the run, be it counted in epochs or minutes.

    Args:
        warmup: The share over which the rate rises. With SGD, momentum rises from 0.8 and the biases'
            rate falls from 0.1.
        plain_tail: The share at the end that goes without Mosaic.
        final_factor: The last rate, as a fraction of the optimizer's.
    """

    priority = "VERY_HIGH"

    def __init__(self, warmup: float, plain_tail: float, final_factor: float) -> None:
        self.warmup, self.plain_tail, self.final_factor = warmup, plain_tail, final_factor

    def before_train(self, runner: Runner) -> None:
        """Note the values that the schedule varies."""
        norms = [
            each for each in runner.model.modules() if isinstance(each, nn.BatchNorm2d) and each.momentum
        ]
        self._norms = [(norm, norm.momentum or 0) for norm in norms]
        self._early: float | None = None
        for group in runner.optim_wrapper.optimizer.param_groups:
            group.setdefault("initial_lr", group["lr"])

    def before_train_iter(self, runner: Runner, batch_idx: int, data_batch: Any = None) -> None:
        """Set the rates of the coming update."""
        done, optimizer = runner.train_loop.progress, runner.optim_wrapper.optimizer
        warmth = min(1, done / self.warmup) if self.warmup else 1
        sgd = isinstance(optimizer, torch.optim.SGD)
        for group in optimizer.param_groups:
            start = 0.1 if sgd and group.get("name") == "biases" else 0
            rate = group["initial_lr"] * (1 - done * (1 - self.final_factor))
            group["lr"] = start + warmth * (rate - start)
            if sgd and optimizer.defaults["momentum"]:
                group["momentum"] = 0.8 + warmth * (optimizer.defaults["momentum"] - 0.8)
        # Else a short run would end with running statistics still near their start. In steps, for a GPU's graph.
        early = 0.25 ** ((runner.iter // 2).bit_length() // 3) if runner.iter < 1000 else 0
        if early != self._early:
            self._early = early
            for norm, momentum in self._norms:
                norm.momentum = max(momentum, early)

    def after_train_iter(
        self, runner: Runner, batch_idx: int, data_batch: Any = None, outputs: Any = None
    ) -> None:
        """Switch Mosaic off in time for the next update's images."""
        self.before_train_epoch(runner)

    def before_train_epoch(self, runner: Runner) -> None:
        """Switch Mosaic off once the tail has begun."""
        runner.train_dataloader.dataset.plain = runner.train_loop.progress > 1 - self.plain_tail


@HOOKS.register_module()
class ProgressHook(Hook):
    """Every ``interval`` updates, read the losses, stop if one is not finite, and show and log them."""

    priority = "BELOW_NORMAL"

    def __init__(self, interval: int = 10) -> None:
        self.interval = interval

    def before_train_epoch(self, runner: Runner) -> None:
        """Start the epoch's bar."""
        self._waiting: defaultdict[str, list[Tensor]] = defaultdict(list)
        self._bar = progress(
            None, runner.train_loop.title(runner.epoch + 1), total=len(runner.train_dataloader)
        )
        self._bar.disable = not is_main_process()

    def after_train_iter(
        self, runner: Runner, batch_idx: int, data_batch: Any = None, outputs: Any = None
    ) -> None:
        """Collect the losses, and leave them on the device between readings."""
        for name, value in outputs.items():
            self._waiting[name].append(value)
        if self.every_n_inner_iters(batch_idx, self.interval):
            self._read(runner, runner.iter + 1)
        self._bar.update()

    def after_train_epoch(self, runner: Runner) -> None:
        """Read what is left, before anything is saved."""
        self._read(runner, runner.iter)
        self._bar.close()

    def after_val_epoch(self, runner: Runner, metrics: dict[str, float] | None = None) -> None:
        """Send the scores to the visualisation back ends."""
        scalars = {f"val/{name}": value for name, value in (metrics or {}).items()}
        runner.visualizer.add_scalars(scalars, step=runner.epoch)

    def _read(self, runner: Runner, step: int) -> None:
        losses = {name: torch.stack(values).mean().item() for name, values in self._waiting.items()}
        self._waiting.clear()
        if not losses:
            return
        if not math.isfinite(losses["loss"]):
            self._bar.close()
            raise InputError(
                f"The loss became {losses['loss']} in epoch {runner.epoch + 1}, so training stopped. The checkpoints "
                f"in {runner.work_dir} are intact. Train again with a lower optim_wrapper.optimizer.lr, or with "
                "precision=float32 (--cfg-options)."
            )
        self._bar.set_postfix(loss=f"{losses['loss']:.3f}", refresh=False)
        scalars = {f"train/{name}": value for name, value in losses.items()}
        runner.visualizer.add_scalars({**scalars, "lr": runner.optim_wrapper.get_lr()["lr"][0]}, step=step)
