"""Joining the processes that torchrun or Slurm has started."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

import torch
import torch.distributed as dist
from mmengine.dist import init_dist

from mmdefect.errors import InputError


@contextmanager
def process_group(launcher: str, device: str | None) -> Iterator[None]:
    """Within this, each process has its own GPU (NCCL) or runs on the CPU (gloo).

    torchrun is recognised without ``launcher``: its processes would otherwise all train into one folder.
    """
    if launcher == "none" and "TORCHELASTIC_RUN_ID" in os.environ:
        launcher = "pytorch"
    if launcher == "none" or dist.is_initialized():
        yield
        return
    needs = {"pytorch": "RANK", "slurm": "SLURM_PROCID"}
    if launcher not in needs or needs[launcher] not in os.environ:
        raise InputError(
            f"--launcher {launcher} needs to be started by tools/dist_train.sh or tools/slurm_train.sh."
        )
    if device not in (None, "cpu", "cuda"):
        raise InputError(
            "Each process takes its own GPU: choose them with CUDA_VISIBLE_DEVICES, not --device."
        )
    if device != "cpu" and torch.cuda.is_available():
        init_dist(launcher, backend="nccl")
    elif launcher == "pytorch":
        dist.init_process_group("gloo")  # mmengine would select a GPU first
    else:
        raise InputError(
            "--launcher slurm needs GPUs. On CPUs, start tools/dist_train.sh with srun on each node."
        )
    try:
        yield
    finally:
        dist.destroy_process_group()
