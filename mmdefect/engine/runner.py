"""mmengine's Runner, fitted to our loop, checkpoints and devices."""

import logging
import time
import uuid
from typing import Any

import numpy as np
import torch
from mmengine import Config
from mmengine.dist import get_dist_info
from mmengine.logging import MMLogger
from mmengine.model import MMDistributedDataParallel, convert_sync_batchnorm, revert_sync_batchnorm
from mmengine.runner import Runner
from torch import nn
from torch.utils.data import DataLoader

from mmdefect.engine.device import Compute
from mmdefect.engine.finetuning import load_matching
from mmdefect.engine.keeper import Keeper
from mmdefect.engine.stepping import unwrap
from mmdefect.errors import InputError
from mmdefect.networks.building import build_model
from mmdefect.networks.timm_backbone import TimmBackbone

# The loop and the keeper do their work.
_UNUSED_HOOKS = dict.fromkeys(("runtime_info", "timer", "sampler_seed", "checkpoint"))


class DefectRunner(Runner):
    """Trains one bound config. Hooks, optimizers and visualisation back ends plug in as usual.

    Args:
        started: When the command began, by ``time.monotonic``.
    """

    def __init__(
        self,
        config: Config,
        loader: DataLoader,
        keeper: Keeper,
        compute: Compute,
        started: float,
        resuming: bool,
    ) -> None:
        self.keeper, self.compute, self.started = keeper, compute, started
        self._settings, self._resuming = config, resuming
        # Hashed, because code that adds a rank or an epoch to a seed would make runs 0 and 1 share streams.
        seed = int(np.random.SeedSequence(config.randomness.seed).generate_state(1)[0])
        super().__init__(
            model=config.model,
            work_dir=config.work_dir,
            train_dataloader=loader,
            train_cfg=config.train_cfg,
            optim_wrapper=config.optim_wrapper,
            param_scheduler=config.get("param_scheduler"),
            default_hooks={**_UNUSED_HOOKS, **config.default_hooks},
            custom_hooks=config.custom_hooks,
            visualizer=config.visualizer,
            default_scope=config.default_scope,
            randomness={**config.randomness, "seed": seed},
            experiment_name=uuid.uuid4().hex,  # loggers and visualisers are shared by name within a process
        )
        self.cfg = config  # only now, or mmengine would format it four times, which takes seconds

    def setup_env(self, env_cfg: dict[str, Any]) -> None:
        """Leave the process's settings alone: nothing is forked, and the process group is already there."""
        self._rank, self._world_size = get_dist_info()
        self._distributed = self._world_size > 1
        self._timestamp = time.strftime("%Y%m%d_%H%M%S")

    def build_logger(self, *args: Any, **kwargs: Any) -> MMLogger:
        """Send mmengine's chatter to the log file alone."""
        logger = super().build_logger(*args, **kwargs)
        logger.handlers[0].setLevel(max(logging.WARNING, logger.handlers[0].level))
        return logger

    def build_model(self, model: Any) -> nn.Module:
        """Build the detector, with a clear error for a bad config."""
        return build_model(model)

    def build_optim_wrapper(self, optim_wrapper: Any) -> Any:
        """Build the optimizer, with a clear error for a bad config."""
        try:
            return super().build_optim_wrapper(optim_wrapper)
        except (AssertionError, KeyError, TypeError, ValueError) as error:
            raise InputError(f"The config's `optim_wrapper` cannot be built: {error}") from error

    def wrap_model(self, model_wrapper_cfg: None, model: nn.Module) -> nn.Module:
        """Move the model to our device, channels last, and wrap it for several processes, on a CPU too."""
        device = self.compute.device
        model = model.to(device)
        nn.Module.to(model, memory_format=torch.channels_last)  # type: ignore[call-overload]
        if not self.distributed or device.type == "cpu":
            model = revert_sync_batchnorm(model)
        elif self._settings.get("sync_bn"):
            model = convert_sync_batchnorm(model, self._settings.sync_bn)
        if not self.distributed:
            return model
        return MMDistributedDataParallel(
            module=model,
            device_ids=[device.index] if device.type == "cuda" else None,
            broadcast_buffers=False,
            find_unused_parameters=self._settings.get("find_unused_parameters", False),
        )

    def _init_model_weights(self) -> None:
        backbone = unwrap(self.model).backbone
        if self._settings.load_from and isinstance(backbone, TimmBackbone):
            backbone.is_init = True  # the checkpoint has its weights, so nothing is fetched
        if not self._resuming:
            super()._init_model_weights()

    def load_or_resume(self) -> None:
        """Load the weights to fine-tune. Resuming is the keeper's."""
        if self._settings.load_from and not self._resuming:
            load_matching(unwrap(self.model), self._settings, self.keeper.record.classes)

    def _log_env(self, env_cfg: dict[str, Any]) -> None:
        """``run.json`` holds this."""

    def dump_config(self) -> None:
        """The run's folder already holds it."""

    def close(self) -> None:
        """Close the log files."""
        self.visualizer.close()
        for handler in self.logger.handlers:
            handler.close()
        del self.logger.handlers[1:]
