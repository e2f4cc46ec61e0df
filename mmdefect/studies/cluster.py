"""Spreading runs over a Ray cluster whose nodes share the study's folder and its data."""

import logging
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from mmdefect.errors import InputError
from mmdefect.studies import process
from mmdefect.studies.memory import footprint
from mmdefect.studies.plan import Job


def _run(folder: Path, device: str, threads: int) -> str | None:
    """Run one job on a node. Ray ends this task with the study, and the task's end ends the job."""
    if not folder.is_dir():
        return f"A node cannot see {folder}. Keep --work-dir and the data where every node has them."
    return process.finish(process.start(folder, device, threads), folder)


class Cluster:
    """Gives each job a GPU if the cluster has any, and else a share of a node's cores and memory."""

    def __init__(self, jobs: Sequence[Job], at_once: int | None, device: str | None, address: str) -> None:
        if device not in (None, "cpu", "cuda"):
            raise InputError(f"Ray chooses each run's GPU: give --device cpu or cuda, not {device}.")
        self._ray, self._joined = _join(address)
        self._tasks: dict[Any, Job] = {}
        total = self._ray.cluster_resources()
        self._gpus = device == "cuda" or (device is None and "GPU" in total)
        nodes = [node["Resources"] for node in self._ray.nodes() if node["Alive"]]
        nodes = [node for node in nodes if node.get("GPU" if self._gpus else "CPU")]
        if not nodes:
            self.close()
            raise InputError(f"The Ray cluster has no node with a {'GPU' if self._gpus else 'CPU'}. Add one.")
        places = int(total["GPU" if self._gpus else "CPU"])
        self.at_once = min(len(jobs), at_once or places)
        # Asking for more than the smallest node has would leave that node idle, or the job waiting for ever.
        cores = min(node.get("CPU", 0) // (node["GPU"] if self._gpus else 1) for node in nodes)
        self._cores = int(min(cores, max(1, total.get("CPU", 0) // self.at_once)))
        self._memory = max(node["memory"] for node in nodes)

    def start(self, job: Job) -> None:
        """Hand a job to Ray, which starts it again elsewhere if its node is lost."""
        threads = max(1, self._cores)
        memory = 0 if self._gpus else int(min(self._memory, footprint(job).with_threads(threads)))
        needs = dict(num_cpus=self._cores, num_gpus=int(self._gpus), memory=memory)
        task = self._ray.remote(_run).options(name=str(job), max_retries=3, **needs)
        self._tasks[task.remote(job.folder, "cuda" if self._gpus else "cpu", threads)] = job

    def collect(self) -> dict[Job, str | None]:
        """Return the jobs that have ended since the last call, each with the reason if it failed."""
        ended = {}
        for task in self._ray.wait(list(self._tasks), num_returns=len(self._tasks), timeout=0)[0]:
            job = self._tasks.pop(task)
            try:
                ended[job] = self._ray.get(task)
            except self._ray.exceptions.RayError as error:
                ended[job] = f"Ray lost it: {str(error).strip().splitlines()[-1]}"
        return ended

    def close(self) -> None:
        """End whatever still runs, and leave the cluster."""
        for task in self._tasks:
            self._ray.cancel(task, force=True)
        if self._joined:
            self._ray.shutdown()


def _join(address: str) -> tuple[Any, bool]:
    """Return Ray, connected, and whether this call connected it."""
    # A head node asks cloud metadata services where it is, even with usage statistics off. So none is started.
    if address in ("local", ""):
        raise InputError("--ray joins a cluster that is running. On one machine, leave it out.")
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    try:
        import ray
    except ImportError as error:
        raise InputError("--ray needs Ray: pip install 'mmdefect[ray]'.") from error
    if ray.is_initialized():
        return ray, False
    try:
        ray.init(address, logging_level=logging.WARNING, log_to_driver=False)
    except (ConnectionError, ValueError, RuntimeError) as error:
        raise InputError(
            f"Cannot join the Ray cluster at {address!r}. Start one with `ray start`, and run this on one of its "
            f"nodes. Ray says: {' '.join(str(error).split()):.300}"
        ) from error
    return ray, True
