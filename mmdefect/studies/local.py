"""Spreading runs over this machine's GPUs or cores."""

import subprocess
from collections.abc import Sequence

import psutil
import torch

from mmdefect.engine.device import choose_compute
from mmdefect.progress import logger
from mmdefect.studies import process
from mmdefect.studies.memory import footprint, share_cores
from mmdefect.studies.plan import Job


class Machine:
    """Runs ``at_once`` jobs at a time: by default one for each GPU, or as many as cores and memory allow."""

    def __init__(self, jobs: Sequence[Job], at_once: int | None, device: str | None) -> None:
        cores, chosen = torch.get_num_threads(), choose_compute(device).device
        devices = [str(chosen)]
        if chosen.type == "cuda" and device in (None, "cuda"):
            devices = [f"cuda:{number}" for number in range(torch.cuda.device_count())]
        if chosen.type == "cpu" and not at_once:
            self.at_once, self._threads = _within_memory(jobs, cores)
        else:
            self.at_once = min(len(jobs), at_once or len(devices))
            self._threads = max(1, cores // self.at_once)
        self._free = [devices[number % len(devices)] for number in range(self.at_once)]
        self._running: dict[Job, tuple[subprocess.Popen[bytes], str]] = {}

    def start(self, job: Job) -> None:
        """Start a job on a free device."""
        device = self._free.pop(0)
        self._running[job] = process.start(job.folder, device, self._threads), device

    def collect(self) -> dict[Job, str | None]:
        """Return the jobs that have ended since the last call, each with the reason if it failed."""
        ended = {}
        for job, (child, device) in list(self._running.items()):
            if child.poll() is not None:
                ended[job] = process.finish(child, job.folder)
                del self._running[job]
                self._free.append(device)
        return ended

    def close(self) -> None:
        """End whatever still runs. Its checkpoints are whole at every moment."""
        for job, (child, _) in self._running.items():
            child.kill()
            process.finish(child, job.folder)


def _within_memory(jobs: Sequence[Job], cores: int) -> tuple[int, int]:
    first_seeds = {(job.dataset, job.model): job for job in jobs}
    footprints = [footprint(first_seeds[job.dataset, job.model]) for job in jobs]
    memory = psutil.virtual_memory().available
    share, most = share_cores(footprints, cores, memory), max(each.with_threads(1) for each in footprints)
    sizes = f"The largest run needs about {most / 2**30:.1f} GiB, and {memory / 2**30:.1f} GiB is free"
    if most > memory:
        logger.warning("warning: %s. If it is killed, lower its size or batch.", sizes)
    elif share != share_cores(footprints, cores, float("inf")):
        logger.info("%s: training %d at a time. --jobs overrules this.", sizes, share[0])
    return share
