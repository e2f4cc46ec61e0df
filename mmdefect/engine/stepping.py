"""One update: the batches' forward and backward passes, the optimizer's step and the weight average."""

import copy
from collections.abc import Sequence
from contextlib import nullcontext
from functools import partial

import torch
from mmengine.dist import get_world_size
from torch import Tensor, nn
from torch.nn.parallel import DistributedDataParallel

from mmdefect.engine.device import Compute, Lanes
from mmdefect.engine.optimizer import SummingOptimWrapper
from mmdefect.engine.replay import Batch, Replay, can_replay
from mmdefect.geometry.scene import Scene


def unwrap(model: nn.Module) -> nn.Module:
    """Return the detector itself, without DDP's wrapper."""
    return model.module if isinstance(model, DistributedDataParallel) else model


class Stepper:
    """Runs an update's batches, side by side where there are lanes for them.

    Each further lane has a replica that shares the model's parameters but has gradients of its own. These are
    added in a fixed order, so timing cannot change the result. As under DDP, the first replica's running
    statistics are the ones kept.
    """

    def __init__(
        self, model: nn.Module, optimizer: SummingOptimWrapper, compute: Compute, *, fixed: bool = False
    ) -> None:
        """With ``fixed``, no hook will change the model between steps, so a GPU may replay them."""
        self._optimizer, self._compute = optimizer, compute
        self.replay = None
        if fixed and compute.device.type == "cuda" and can_replay(model):
            self.replay = Replay(model, partial(self._add_gradients, model), compute.device)
        self.lanes = Lanes(compute, optimizer.batches if unwrap(model) is model else 1)
        self._replicas = [model]
        for _ in range(1, self.lanes.count):
            shared = {id(each): nn.Parameter(each.data, each.requires_grad) for each in model.parameters()}
            self._replicas.append(copy.deepcopy(model, shared))
        self._parameters = [list(replica.parameters()) for replica in self._replicas]

    def start_epoch(self) -> None:
        """Put the model into training mode, and give the replicas whatever hooks have frozen in it."""
        model = self._replicas[0].train()
        for replica in self._replicas[1:]:
            for twin, module in zip(replica.modules(), model.modules(), strict=True):
                twin.training = module.training
            for double, parameter in zip(replica.parameters(), model.parameters(), strict=True):
                double.requires_grad_(parameter.requires_grad)

    def step(self, scenes: Sequence[Scene]) -> dict[str, Tensor]:
        """Learn from one update's scenes, and return each loss for an average image."""
        size, count = len(scenes) // self._optimizer.batches, self.lanes.count
        batches = [scenes[start : start + size] for start in range(0, len(scenes), size)]

        def run_lane(lane: int) -> list[dict[str, Tensor]]:
            own = batches[lane::count]
            return [self._learn(self._replicas[lane], batch, last=batch is own[-1]) for batch in own]

        losses = [each for lane in self.lanes.map(run_lane, range(count)) for each in lane]
        self.lanes.run(self._update)
        return {name: torch.stack([each[name] for each in losses]).mean() for name in losses[0]}

    def _learn(self, replica: nn.Module, scenes: Sequence[Scene], *, last: bool) -> dict[str, Tensor]:
        batch = unwrap(replica).data_preprocessor(scenes, training=True)  # type: ignore[operator]
        with (
            replica.no_sync() if isinstance(replica, DistributedDataParallel) and not last else nullcontext()
        ):
            return self.replay(batch) if self.replay else self._add_gradients(replica, batch)

    def _add_gradients(self, replica: nn.Module, batch: Batch) -> dict[str, Tensor]:
        with self._compute.autocast():
            total, losses = unwrap(replica).parse_losses(replica(**batch, mode="loss"))  # type: ignore[operator]
        # MMYOLO's losses are sums over the images of all processes; mmdet's are means over a batch.
        summed = isinstance(batch["data_samples"], dict)
        self._optimizer.backward(total if summed else total / self._optimizer.batches)
        images = len(batch["inputs"]) * get_world_size() if summed else 1
        return {name: value.detach().float() / images for name, value in losses.items()}

    def _update(self) -> None:
        for doubles in self._parameters[1:]:
            self._collect(doubles)
        self._optimizer.step()
        self._optimizer.zero_grad(set_to_none=not self.replay)

    def _collect(self, doubles: Sequence[Tensor]) -> None:
        sums, terms = [], []
        for parameter, double in zip(self._parameters[0], doubles, strict=True):
            term, double.grad = double.grad, None
            if parameter.grad is None:
                parameter.grad = term
            elif term is not None:
                sums.append(parameter.grad)
                terms.append(term)
        torch._foreach_add_(sums, terms)


class Average:
    """A copy of the model that follows the mean of its recent weights. This is what is validated and kept.

    The mean reaches back over about ``span`` of the updates so far, so it suits a run of any length.
    """

    def __init__(self, model: nn.Module, span: float) -> None:
        self.model = copy.deepcopy(model).eval()
        self._source, self._span = model, span
        self._means = self._floats(self.model)
        self.follow()

    @staticmethod
    def _floats(model: nn.Module) -> list[Tensor]:
        tensors = dict.fromkeys(model.state_dict(keep_vars=True).values())  # shared weights count once
        return [each for each in tensors if each.is_floating_point()]

    def follow(self) -> None:
        """Look up the model's tensors again, in case a hook has replaced some."""
        self._live = self._floats(self._source)

    @torch.no_grad()
    def update(self, updates: int) -> None:
        """Take in the model's weights, after it has had this many updates before the present one."""
        torch._foreach_lerp_(self._means, self._live, 1 / (1 + self._span * updates))
