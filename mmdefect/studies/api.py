"""``study``: from a study file to trained runs, tables, figures and statistics."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from mmdefect.engine.device import choose_compute
from mmdefect.errors import InputError
from mmdefect.files import StrPath
from mmdefect.pages.wording import counted
from mmdefect.progress import logger
from mmdefect.studies.caveats import describe_overrides
from mmdefect.studies.gathering import gather
from mmdefect.studies.identity import slug
from mmdefect.studies.plan import make_plan
from mmdefect.studies.reading import checked, find_study
from mmdefect.studies.report import write_report
from mmdefect.studies.results import Failure, StudyResult
from mmdefect.studies.run_files import LOG, is_done, is_trained
from mmdefect.studies.running import explain_repeats, run_jobs
from mmdefect.studies.spec import Overrides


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
    ray: str | None = None,
    train: bool = True,
) -> StudyResult:
    """Train and test the runs that a study still lacks, and write its tables, figures and statistics.

    A run that fails is listed in the result, and the others go on. Calling again continues the study.

    Args:
        study: A study file, or a shipped study's name such as ``cpu/neu_det``.
        work_dir: Holds splits, runs and results; by default ``work_dirs/studies``. Studies share the runs in it.
        data_root: The folder to which the study's dataset paths are relative.
        size: In place of the study's own, like ``epochs`` and ``seeds``. Every table and figure says so.
        jobs: Runs at a time; by default one for each GPU, or as many as cores and memory allow.
        ray: The address of a running Ray cluster to train on, or ``auto``.
        train: False reports on the runs that have finished, even while another call is training.
    """
    name, path = find_study(study)
    work = Path(work_dir or "work_dirs/studies").resolve()
    overrides = checked(Overrides, dict(size=size, epochs=epochs, seeds=seeds), "The arguments")
    if jobs is not None and jobs < 1:
        raise InputError(f"The number of jobs must be at least 1, not {jobs}.")
    timing_device = device if ray is None or device == "cpu" else None
    choose_compute(timing_device)

    plan = make_plan(path, Path(data_root), work, overrides)
    with _holding(work, needed=train) as idle:
        runs = list({job.folder: job for job in plan.jobs}.values())
        pending = [job for job in runs if not is_done(job.folder)]
        reused = len(runs) - len(pending)
        logger.info("%s in %s: %d finished, %d to go.", counted(len(runs), "run"), work, reused, len(pending))
        explain_repeats(pending)
        failed = run_jobs(
            [job for job in pending if train or (idle and is_trained(job.folder))], jobs, device, ray
        )
        datasets = [gather(plan, each, timing_device, idle=idle) for each in plan.spec.datasets]
        if not train and not failed and not any(datasets):
            raise InputError(
                f"{work}: holds no finished run of this study. Give the --work-dir, --size, --epochs and --seeds "
                "that it was started with."
            )
        folder = work / "results" / "-".join(map(slug, [name, *describe_overrides(overrides)]))
        result = StudyResult(
            title=plan.spec.title or name,
            notes=plan.spec.notes,
            report=folder / "report.md",
            datasets=[each for each in datasets if each],
            runs=len(runs),
            reused=reused,
            failures=[Failure(str(job), reason, job.folder / LOG) for job, reason in failed.items()],
            unfinished=[str(job) for job in runs if not is_done(job.folder)],
        )
        write_report(result)
        return result


@contextmanager
def _holding(work: Path, *, needed: bool) -> Iterator[bool]:
    """Keep other studies out of the folder, and yield whether that worked."""
    lock = FileLock(work / ".study.lock", blocking=False)
    try:
        lock.acquire()
    except Timeout:
        if needed:
            raise InputError(
                f"{work}: another study is using it. Wait, choose another --work-dir, or report on the finished "
                "runs with --no-train."
            ) from None
    try:
        yield lock.is_locked
    finally:
        lock.release()
