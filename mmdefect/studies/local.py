"""Spreading runs over this machine's GPUs or cores."""

import subprocess
import time
from collections.abc import Iterator, Sequence

import torch

from mmdefect.engine.device import choose_compute
from mmdefect.progress import logger
from mmdefect.studies import process
from mmdefect.studies.plan import Job


def run_locally(
    jobs: Sequence[Job], at_once: int | None, device: str | None
) -> Iterator[tuple[Job, str | None]]:
    """Yield each job as it ends, with the reason if it failed."""
    cores, chosen = torch.get_num_threads(), choose_compute(device).device
    every_gpu = chosen.type == "cuda" and device in (None, "cuda")
    devices = (
        [f"cuda:{number}" for number in range(torch.cuda.device_count())] if every_gpu else [str(chosen)]
    )
    count = min(len(jobs), at_once or (cores if chosen.type == "cpu" else len(devices)))
    free = [devices[number % len(devices)] for number in range(count)]
    waiting = list(jobs)
    running: dict[Job, tuple[subprocess.Popen[bytes], str]] = {}
    try:
        while waiting or running:
            while waiting and free:
                job, place = waiting.pop(0), free.pop(0)
                logger.info("Starting %s.", job)
                running[job] = process.start(job.folder, place, max(1, cores // count)), place
            time.sleep(0.2)
            for job, (child, place) in list(running.items()):
                if child.poll() is not None:
                    child.communicate()
                    del running[job]
                    free.append(place)
                    yield job, process.failure(job.folder, child.returncode)
    finally:
        for child, _ in running.values():
            child.kill()
            child.communicate()
