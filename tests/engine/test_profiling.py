import json
from pathlib import Path

import pytest

import mmdefect
from mmdefect.cli.main import main
from mmdefect.engine import profiling


@pytest.fixture(autouse=True)
def brief(monkeypatch):
    monkeypatch.setattr(profiling, "SECONDS", 0)


def test_profile_follows_classes_and_size(capsys):
    assert main(["profile", "yolov8n", "--classes", "10", "--size", "64", "--json"]) == 0
    result = json.loads(capsys.readouterr().out)
    assert (result["parameters"], result["parameters_folded"]) == (3_012_002 + 780, 3_006_802 + 780)
    assert result["gflops"] == pytest.approx(8.087 / 100, rel=0.001)
    assert result["latency_ms"] > 0


def test_profile_takes_classes_and_size_from_the_config(tmp_path):
    config = tmp_path / "small.py"
    config.write_text(
        "_base_ = 'mmdefect::yolo_rdm/ablations/yolo_rdm_baseline.py'\npreprocessing = dict(size=96)"
    )
    result = mmdefect.profile(config)
    assert (result.classes, result.size, result.parameters) == (5, 96, 2_691_167)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["yolo_rmd"], "Did you mean 'yolo_rdm'"),
        (["yolov8n", "--size", "100"], "multiple of 32"),
        (["yolov8n", "--size", "0"], "multiple of 32"),
        (["yolov8n", "--classes", "0"], "from 1 to"),
        (["yolov8n", "--device", "tpu"], "no device 'tpu'"),
        (["ssd", "--size", "640"], "only 300 px"),
    ],
)
def test_profile_refuses_bad_arguments(arguments, message, capsys):
    assert main(["profile", *arguments]) == 2
    assert message in capsys.readouterr().err


def test_models_lists_each_config_once(capsys):
    assert main(["models", "--json"]) == 0
    entries = json.loads(capsys.readouterr().out)
    names = [entry["name"] for entry in entries]
    assert {"yolo_rdm", "dsl_yolo", "yolov7_tiny", "ssd"} <= set(names)
    assert len(set(names)) == len(names)
    assert all(Path(entry["config"]).is_file() for entry in entries)
