import pickle
import subprocess
import sys
import time
from types import SimpleNamespace

import psutil
import pytest
import yaml
from filelock import FileLock

import mmdefect
from mmdefect.data.generated import generate_parts
from mmdefect.studies.plan import make_plan
from mmdefect.studies.run_files import read_record
from mmdefect.studies.spec import Overrides

PARTS = {"path": "parts", "test_pattern": r"[05]\.png$"}
TINY = {
    "size": 64,
    "epochs": 2,
    "seeds": [0],
    "cfg_options": {"train_cfg.val_interval": 1},
    "models": ["yolov8n"],
    "datasets": [PARTS],
}


@pytest.fixture(scope="session")
def data_root(shared_folder):
    """A folder with `parts`: 100 generated images."""
    root = shared_folder / "study_data"
    with FileLock(shared_folder / "study_data.lock"):
        if not root.exists():
            generate_parts(root / "parts", 100, size=64)
    return root


@pytest.fixture(scope="session")
def write_study():
    """Writes a tiny study with some keys changed, and returns its path."""

    def write(folder, dataset=None, **changes):
        content = (
            TINY | ({"datasets": [{"path": "parts", **dataset}]} if dataset is not None else {}) | changes
        )
        folder.mkdir(exist_ok=True)
        (folder / "study.yaml").write_text(yaml.safe_dump(content), encoding="utf-8")
        return folder / "study.yaml"

    return write


@pytest.fixture
def plan(tmp_path, data_root, write_study):
    def expand(overrides=None, root=data_root, **changes):
        return make_plan(
            write_study(tmp_path, **changes), root, tmp_path / "work", Overrides(**overrides or {})
        )

    return expand


@pytest.fixture(scope="session")
def kill_while_training():
    """Runs the command until a run has got this far, kills it alone, and returns what became of its runs."""

    def kill(study, work, data_root, *more, reached, env=None):
        command = [
            sys.executable,
            "-m",
            "mmdefect",
            "study",
            study,
            "--work-dir",
            work,
            "--data-root",
            data_root,
        ]
        with subprocess.Popen([*command, *more], env=env) as main:
            try:
                while not any(reached(read_record(run)) for run in work.glob("runs/*")):
                    assert main.poll() is None
                    time.sleep(0.02)
                workers = [
                    each
                    for each in psutil.process_iter(["cmdline"])
                    if any(part.startswith(str(work / "runs")) for part in each.info["cmdline"] or ())
                ]
                threads = [each.environ()["OMP_NUM_THREADS"] for each in workers]
            finally:
                main.kill()
        deadline = time.monotonic() + 20
        while (orphans := [each for each in workers if _is_alive(each)]) and time.monotonic() < deadline:
            time.sleep(0.05)
        for orphan in orphans:
            orphan.kill()
        records = [read_record(run) for run in work.glob("runs/*")]
        return SimpleNamespace(threads=threads, orphans=len(orphans), record=next(filter(None, records)))

    return kill


def _is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@pytest.fixture(scope="session")
def finished(shared_folder, data_root, write_study, kill_while_training):
    """A real study that was killed in its first run, then given two more models, one broken, and run again.

    Do not change its folder.
    """
    home = shared_folder / "study"
    work, saved = home / "work", home / "outcome.pickle"
    with FileLock(shared_folder / "study.lock"):
        if not saved.exists():
            first = {"name": "Base", "model": "yolov8n", "epochs": 4}
            study = write_study(home, models=[first])
            killed = kill_while_training(study, work, data_root, reached=lambda record: record.get("history"))
            (home / "broken.py").write_text(
                '_base_ = "mmdefect::baselines/yolov8n.py"\nmodel = dict(neck=dict(type="NoSuchNeck"))\n'
            )
            (home / "paper.yaml").write_text("source: a paper.\nrows: {dsl_yolo_d: {map50: 77.7}}\n")
            models = [first, "broken.py", {"name": "D", "model": "dsl_yolo_d"}]
            settings = {"models": models, "datasets": [PARTS | {"published": "paper.yaml"}]}
            result = mmdefect.study(write_study(home, **settings), work_dir=work, data_root=data_root)
            outcome = SimpleNamespace(home=home, work=work, settings=settings, killed=killed, result=result)
            saved.write_bytes(pickle.dumps(outcome))
    return pickle.loads(saved.read_bytes())
