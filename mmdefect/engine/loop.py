"""The training loop: epochs of whole updates, until the epochs or the minutes are spent."""

import sys
import time
from collections import defaultdict
from typing import Any

import torch
from mmengine.dist import broadcast_object_list
from mmengine.runner import EpochBasedTrainLoop
from torch import Tensor, nn
from torch.utils.data import DataLoader

from mmdefect.engine.stepping import Average, Stepper, unwrap
from mmdefect.registry import LOOPS


@LOOPS.register_module()
class DefectTrainLoop(EpochBasedTrainLoop):
    """mmengine's epoch loop, in which an iteration is one optimizer update, however many batches it has.

    Every ``val_interval`` epochs and at the end, the runner's keeper validates and saves.
    """

    def __init__(
        self,
        runner: Any,
        dataloader: DataLoader,
        max_epochs: int | None,
        max_minutes: float | None,
        val_interval: int,
        average_span: float,
    ) -> None:
        super().__init__(runner, dataloader, max_epochs or sys.maxsize, val_interval=val_interval)
        self._budget = max_minutes and 60 * max_minutes
        self._average_span = average_span
        self.progress = 0.0  # the share of the run that is done
        self._closing_seconds: float | None = None  # how long validating and saving takes

    @property
    def seconds(self) -> float:
        """The run's age, counting start-up and any earlier attempts."""
        return time.monotonic() - self.runner.started

    def title(self, epoch: int) -> str:
        """Name an epoch for display."""
        return f"Epoch {epoch}" if self._budget else f"Epoch {epoch}/{self._max_epochs}"

    def run(self) -> nn.Module:
        """Train, and return the model."""
        runner = self.runner
        if runner.compute.dtype == torch.float16:
            runner.optim_wrapper.scaler = torch.amp.GradScaler(runner.compute.device.type)
        self.average = Average(unwrap(runner.model), self._average_span)
        runner.keeper.begin(self)
        self.stepper = Stepper(
            runner.model, runner.optim_wrapper, runner.compute, fixed=not runner.cfg.custom_hooks
        )
        try:
            runner.call_hook("before_train")
            self._began, self._first_iter = (self.seconds, self.progress), self._iter
            while self.progress < 1:
                losses = self.run_epoch()
                if self.stop_training:
                    self.progress = 1
                runner.keeper.note_epoch(self, losses)
                if self.progress >= 1 or self._epoch % self.val_interval == 0:
                    before = self.seconds
                    runner.keeper.validate_and_save(self)
                    self._closing_seconds = self.seconds - before
            runner.call_hook("after_train")
        finally:
            self.stepper.lanes.close()
        return runner.model

    def run_epoch(self) -> dict[str, float]:
        """Run an epoch, or what time allows of it, and return its mean losses."""
        runner = self.runner
        self.dataloader.batch_sampler.set_epoch(self._epoch)
        runner.message_hub.update_info("epoch", self._epoch)
        runner.call_hook("before_train_epoch")
        self.stepper.start_epoch()
        self.average.follow()
        losses: defaultdict[str, list[Tensor]] = defaultdict(list)
        for index, scenes in enumerate(self.dataloader):
            runner.message_hub.update_info("iter", self._iter)
            runner.call_hook("before_train_iter", batch_idx=index, data_batch=scenes)
            outputs = self.stepper.step(scenes)
            self.stepper.lanes.run(lambda: self.average.update(self._iter))
            self.progress = self._share_of_time() if self._budget else (self._iter + 1) / self._max_iters
            runner.call_hook("after_train_iter", batch_idx=index, data_batch=scenes, outputs=outputs)
            self._iter += 1
            for name, value in outputs.items():
                losses[name].append(value)
            if self.progress >= 1 or self.stop_training:
                break
        runner.call_hook("after_train_epoch")
        self._epoch += 1
        return {name: torch.stack(values).mean().item() for name, values in losses.items()}

    def _share_of_time(self) -> float:
        """Return the progress that ends the last validation just inside the budget."""
        began, done = self._began
        spent = self.seconds - began
        update = spent / (self._iter + 1 - self._first_iter)
        # Until it has been timed: judging an image costs at most half as much as learning from it.
        guess = (
            1 + update * self.runner.keeper.validation_inputs / self.runner.optim_wrapper.effective_batch / 2
        )
        left = (self._budget or 0) - self.seconds - 1.25 * (self._closing_seconds or guess) - update - 2
        share = [max(self.progress, done + (1 - done) * spent / (spent + left)) if left > 0 else 1.0]
        broadcast_object_list(share)  # all processes must stop after the same update
        return share[0]

    def state_dict(self) -> dict[str, Any]:
        """Return all that resuming needs besides the averaged weights."""
        runner = self.runner
        return {
            "epoch": self._epoch,
            "iter": self._iter,
            "progress": self.progress,
            "seconds": self.seconds,
            "weights": unwrap(runner.model).state_dict(),
            "optimizer": runner.optim_wrapper.state_dict(),
            "scaler": runner.optim_wrapper.scaler.state_dict(),
            "schedulers": [each.state_dict() for each in runner.param_schedulers or ()],
            "random": torch.get_rng_state(),  # for blocks with dropout
        }

    def load_state_dict(self, state: dict[str, Any]) -> None:
        """The inverse of :meth:`state_dict`."""
        runner = self.runner
        self._epoch, self._iter, self.progress = state["epoch"], state["iter"], state["progress"]
        runner.started -= state["seconds"]
        unwrap(runner.model).load_state_dict(state["weights"])
        runner.optim_wrapper.load_state_dict(state["optimizer"])
        if state["scaler"]:
            runner.optim_wrapper.scaler.load_state_dict(state["scaler"])
        for scheduler, saved in zip(runner.param_schedulers or (), state["schedulers"], strict=True):
            scheduler.load_state_dict(saved)
        torch.set_rng_state(state["random"])
