"""The package as others get it: built from a git URL into a wheel, and used away from the checkout."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]

OUTSIDE_PROJECT = """
import json, sys
from mmengine import Config
config = Config.fromfile("theirs.py")  # its custom_imports bring mmdefect in
from mmengine.registry import init_default_scope
from mmyolo.registry import MODELS
init_default_scope(config.default_scope)
backbone = MODELS.build(config.backbone)

import mmdefect
run = mmdefect.train("mine.py", sys.argv[1], epochs=1, size=64, work_dir="run").work_dir
print(json.dumps([mmdefect.__file__, type(backbone).__name__, str(mmdefect.test(run).images)]))
"""


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("installed")
    source = folder / "source"
    source.mkdir()
    for name in ("mmdefect", "configs"):
        shutil.copytree(ROOT / name, source / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("setup.py", "pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    for step in ("init -q", "add .", "-c user.name=test -c user.email=test@example.org commit -qm copy"):
        subprocess.run(["git", *step.split()], cwd=source, check=True)
    pip = [
        sys.executable,
        "-m",
        "pip",
        "install",
        "--quiet",
        "--no-deps",
        "--no-build-isolation",
        "--no-index",
    ]
    subprocess.run([*pip, "--target", folder / "site", f"git+{source.as_uri()}"], check=True)
    return folder / "site"


def files(folder):
    return {
        path.relative_to(folder) for path in folder.rglob("*") if path.is_file() and path.suffix != ".pyc"
    }


def test_every_file_is_installed(installed):
    configs = {"configs" / path for path in files(ROOT / "configs")}
    assert files(installed / "mmdefect") == files(ROOT / "mmdefect") | configs


def test_an_outside_project_trains_tests_and_borrows_a_part(installed, generated_parts, tmp_path):
    (tmp_path / "mine.py").write_text(
        '_base_ = "mmdefect::dsl_yolo/dsl_yolo.py"\naugmentation = dict(flip_y=0.5)\n'
    )
    (tmp_path / "theirs.py").write_text(
        'custom_imports = dict(imports=["mmdefect"])\ndefault_scope = "mmyolo"\n'
        'backbone = dict(type="mmdefect.MogaNet")\n'
    )

    printed = subprocess.check_output(
        [sys.executable, "-c", OUTSIDE_PROJECT, generated_parts],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(installed)},
    )

    home, backbone, images = json.loads(printed)
    assert Path(home).is_relative_to(installed)
    assert backbone == "MogaNet" and int(images) > 0
    assert (tmp_path / "run" / "test" / "report.html").exists()
