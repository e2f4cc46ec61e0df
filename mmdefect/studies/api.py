"""``study``: from a study file to trained runs."""

from collections.abc import Sequence
from pathlib import Path

from filelock import FileLock

from mmdefect.files import StrPath
from mmdefect.progress import logger
from mmdefect.studies.local import run_locally
from mmdefect.studies.plan import make_plan
from mmdefect.studies.run_files import is_done
from mmdefect.studies.spec import Settings, find_study, read_study


def study(
    study: StrPath,
    *,
    work_dir: StrPath | None = None,
    data_root: StrPath = "data",
    size: int | None = None,
    epochs: int | None = None,
    seeds: Sequence[int] | None = None,
    jobs: int | None = None,
    device: str | None = None,
) -> list[str]:
    """Train and test the runs of a study, and return the failures."""
    path, work = find_study(study), Path(work_dir or "work_dirs/studies").resolve()
    overrides = Settings(size=size, epochs=epochs)
    plan = make_plan(read_study(path), path.parent, Path(data_root), work, overrides, list(seeds or ()))
    failures = []
    with FileLock(work / ".study.lock"):
        pending = list({job.folder: job for job in plan.jobs if not is_done(job.folder)}.values())
        for job in pending:
            job.write_request()
        for number, (job, failure) in enumerate(run_locally(pending, jobs, device), 1):
            logger.info("[%d/%d] %s: %s", number, len(pending), job, failure or "done")
            failures += [f"{job}: {failure}"] if failure else []
    return failures
