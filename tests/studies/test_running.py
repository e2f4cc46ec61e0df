import sys

import psutil
import pytest
import torch

from mmdefect.studies import process
from mmdefect.studies.run_files import LOG
from mmdefect.studies.running import run_jobs

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the stand-in for Python is a shell script")


@pytest.fixture
def in_place_of_python(tmp_path, monkeypatch):
    """Makes each run a shell script, which gets the run's folder as $3 and its device as $4."""

    def use(script):
        (tmp_path / "python").write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / "python").chmod(0o755)
        monkeypatch.setattr(sys, "executable", str(tmp_path / "python"))
        monkeypatch.setattr(torch, "get_num_threads", lambda: 6)

    return use


def logs(jobs):
    return [(job.folder / LOG).read_text().split() for job in jobs]


def test_each_run_gets_its_folder_and_its_share_of_the_cores(plan, in_place_of_python):
    jobs = plan(seeds=[0, 1, 2]).jobs
    in_place_of_python('echo "$3" $4 $OMP_NUM_THREADS')

    assert run_jobs(jobs, 2, "cpu", None) == {}
    assert logs(jobs) == [[str(job.folder), "cpu", "3"] for job in jobs]


def test_without_the_memory_for_two_runs_one_goes_at_a_time(plan, in_place_of_python, monkeypatch):
    jobs, little = plan(seeds=[0, 1]).jobs, psutil.virtual_memory()._replace(available=2 * 2**30)
    in_place_of_python("echo $OMP_NUM_THREADS")
    monkeypatch.setattr(psutil, "virtual_memory", lambda: little)

    run_jobs(jobs, None, "cpu", None)

    assert logs(jobs) == [["6"], ["6"]]


def test_each_gpu_gets_a_run(plan, in_place_of_python, monkeypatch):
    jobs = plan(seeds=[0, 1]).jobs
    in_place_of_python("echo $4")
    gpus = dict(is_available=True, device_count=2, current_device=0, get_device_capability=(8, 0))
    for name, value in gpus.items():
        monkeypatch.setattr(torch.cuda, name, lambda *_, value=value: value)

    run_jobs(jobs, None, None, None)

    assert logs(jobs) == [["cuda:0"], ["cuda:1"]]


def test_a_killed_run_is_tried_once_more_alone(plan, in_place_of_python):
    jobs = plan(seeds=[0, 1, 2]).jobs
    in_place_of_python(
        'echo $OMP_NUM_THREADS; case "$3$OMP_NUM_THREADS" in *seed0*2|*seed1*) kill -9 $$;; esac'
    )

    assert run_jobs(jobs, 3, "cpu", None) == {jobs[1]: process.KILLED}
    assert logs(jobs) == [["2", "6"], ["2", "6"], ["2"]]
