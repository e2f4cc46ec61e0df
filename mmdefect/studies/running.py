"""Taking a study's runs to their end, on one machine or on a cluster."""

import time
from collections.abc import Sequence
from contextlib import closing

from mmdefect.config.request import differences
from mmdefect.progress import logger, progress
from mmdefect.studies.cluster import Cluster
from mmdefect.studies.local import Machine
from mmdefect.studies.plan import Job
from mmdefect.studies.process import KILLED
from mmdefect.studies.run_files import read_record

_POLL_SECONDS = 0.3


def run_jobs(jobs: Sequence[Job], at_once: int | None, device: str | None, ray: str | None) -> dict[Job, str]:
    """Train and test each job in a process of its own. Return those that failed, with the reasons."""
    if not jobs:
        return {}
    place = Machine(jobs, at_once, device) if ray is None else Cluster(jobs, at_once, device, ray)
    with closing(place):
        failures = _drive(place, jobs)
    killed = [job for job, reason in failures.items() if reason == KILLED]
    if killed and place.at_once > 1:
        logger.info("Trying the killed runs again, one at a time.")
        failures = {job: failures[job] for job in failures if job not in killed}
        failures |= run_jobs(killed, 1, device, ray)
    return failures


def _drive(place: Machine | Cluster, jobs: Sequence[Job]) -> dict[Job, str]:
    waiting, failures, ended = list(jobs), {}, 0
    running: list[Job] = []
    epochs = {job: _epochs_done(job) for job in jobs}
    with progress(None, "Epochs", total=sum(job.bound.train_cfg.max_epochs or 0 for job in jobs)) as bar:
        bar.n = bar.last_print_n = bar.initial = sum(epochs.values())
        while waiting or running:
            while waiting and len(running) < place.at_once:
                running.append(job := waiting.pop(0))
                bar.clear()
                logger.info("%s %s.", "Continuing" if read_record(job.folder) else "Starting", job)
                job.write_request()
                place.start(job)
            time.sleep(_POLL_SECONDS)
            epochs |= {job: _epochs_done(job) for job in running}
            if gained := sum(epochs.values()) - bar.n:
                bar.update(gained)
            for job, failure in place.collect().items():
                running.remove(job)
                ended += 1
                bar.clear()
                logger.info(
                    "[%d/%d] %s: %s", ended, len(jobs), job, f"failed. {failure}" if failure else "done."
                )
                if failure:
                    failures[job] = failure
    return failures


def _epochs_done(job: Job) -> int:
    return len(read_record(job.folder).get("history", ()))


def explain_repeats(jobs: Sequence[Job]) -> None:
    """Say why the folder's earlier runs of the same model and seed do not count."""
    reasons = {}
    for job in jobs:
        for earlier in job.folder.parent.glob(f"{job.folder.name.rpartition('-')[0]}-*"):
            if not job.folder.exists() and (record := read_record(earlier)):
                own = {name: job.request[name] for name in job.request if not name.startswith("custom_")}
                changes = differences({name: record["request"].get(name) for name in own}, own)
                reasons[job.dataset, job.model] = next(changes, ("", "the data has changed"))[1]
    for (dataset, model), reason in reasons.items():
        logger.info("Earlier runs of %s on %s are kept, but not used: %.150s.", model, dataset, reason)
