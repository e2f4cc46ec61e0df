import os
import secrets
import socket
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

import mmdefect
from mmdefect.studies.run_files import read_record

TOKEN = secrets.token_hex()  # one for all tests, as a process reads it only once


@pytest.fixture
def cluster(unused_port, monkeypatch):
    """The address of a real Ray head with one core, which listens on loopback and contacts nobody."""
    monkeypatch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")  # loopback only, on any system
    monkeypatch.setenv("RAY_USAGE_STATS_ENABLED", "0")
    monkeypatch.setenv("RAY_AUTH_MODE", "token")
    monkeypatch.setenv("RAY_AUTH_TOKEN", TOKEN)
    pytest.importorskip("ray")
    with tempfile.TemporaryDirectory(prefix="ray") as home:  # a short path, for Ray's sockets
        # Without this file, the head asks cloud metadata services where it is.
        Path(home, "ray_bootstrap_config.yaml").write_text("provider: {type: local}\n")
        options = ["--head", "--block", "--include-dashboard=false", "--disable-usage-stats", "--num-cpus=1"]
        options += [
            "--num-gpus=0",
            "--node-ip-address=127.0.0.1",
            f"--port={unused_port}",
            f"--temp-dir={home}",
        ]
        command = [sys.executable, "-m", "ray.scripts.scripts", "start", "--object-store-memory=100000000"]
        with (
            Path(home, "log").open("w") as log,
            psutil.Popen([*command, *options], env=os.environ | {"HOME": home}, stdout=log) as head,
        ):
            try:
                while not list(Path(home).glob("session_latest/sockets/raylet")):
                    assert head.poll() is None
                    time.sleep(0.1)
                socket.create_connection(("127.0.0.1", unused_port)).close()
                yield f"127.0.0.1:{unused_port}"
                ends = {each.laddr.ip for child in head.children() for each in child.net_connections()}
                assert ends <= {"127.0.0.1", "::1", "::ffff:127.0.0.1"}
            finally:
                for process in [*head.children(recursive=True), head] if head.poll() is None else ():
                    with suppress(psutil.NoSuchProcess):
                        process.kill()


@pytest.mark.slow
def test_the_same_file_runs_on_ray(cluster, tmp_path, data_root, write_study):
    study, work = write_study(tmp_path, epochs=1), tmp_path / "work"

    result = mmdefect.study(study, work_dir=work, data_root=data_root, ray=cluster)

    (run,) = result.datasets[0].rows[0].runs
    assert result.failures == []
    assert read_record(run.folder)["hardware"]["threads"] == 1
    assert not sys.modules["ray"].is_initialized()


@pytest.mark.slow
def test_killing_the_study_ends_its_runs_on_ray(
    cluster, tmp_path, data_root, write_study, kill_while_training
):
    study = write_study(tmp_path, epochs=300)

    killed = kill_while_training(study, tmp_path / "work", data_root, "--ray", cluster, reached=bool)

    assert (killed.threads, killed.orphans) == (["1"], 0)


@pytest.mark.slow
def test_a_cluster_without_gpus_is_refused_for_cuda(cluster, tmp_path, data_root, write_study):
    with pytest.raises(mmdefect.InputError, match="no node with a GPU"):
        mmdefect.study(
            write_study(tmp_path), work_dir=tmp_path / "w", data_root=data_root, ray=cluster, device="cuda"
        )


def test_no_cluster_is_ever_started(tmp_path, data_root, write_study):
    with pytest.raises(mmdefect.InputError, match="joins a cluster that is running"):
        mmdefect.study(write_study(tmp_path), work_dir=tmp_path / "work", data_root=data_root, ray="local")


def test_without_ray_the_extra_is_named(tmp_path, data_root, write_study, monkeypatch):
    monkeypatch.setitem(sys.modules, "ray", None)
    monkeypatch.setenv("RAY_USAGE_STATS_ENABLED", "1")

    with pytest.raises(mmdefect.InputError, match=r"mmdefect\[ray\]"):
        mmdefect.study(write_study(tmp_path), work_dir=tmp_path / "work", data_root=data_root, ray="auto")
    assert os.environ["RAY_USAGE_STATS_ENABLED"] == "0"
