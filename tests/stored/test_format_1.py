"""What users have stored must open in every later release. Never change `format_1/`: write a migration."""

import json

import numpy as np
import pytest

import mmdefect
from mmdefect.cli.main import main
from mmdefect.data.preparation import prepare_dataset
from mmdefect.engine.detector import load_detector
from mmdefect.engine.run import open_run

PART = "parts/images/part_0001.png"


def test_a_split_puts_each_image_on_its_side(stored):
    dataset = prepare_dataset("parts", split_file="run/split.csv")
    assert [each.split for each in dataset.samples] == ["train"] * 4 + ["val"] * 2 + ["test"] * 2


def test_a_checkpoint_gives_the_detections_that_it_gave(stored):
    detector = load_detector("run", device="cpu", cfg_options={"precision": "float32"})
    (found,) = detector.detect_files([stored / PART])

    expected = json.loads((stored / "detections.json").read_text())
    assert found[:5].to_json(detector.classes) == [
        each | {"score": pytest.approx(each["score"], abs=1e-4), "box": pytest.approx(each["box"], abs=0.01)}
        for each in expected
    ]


def test_a_run_resumes_and_is_tested_and_exported(stored):
    first = json.loads((stored / "run" / "run.json").read_text())["history"]

    assert mmdefect.train(work_dir="run", resume=True, device="cpu").epochs == 2

    assert open_run("run").record.history[:1] == first
    assert mmdefect.test("run").images == 2
    assert mmdefect.export("run", "new").parity.holds


def test_a_runs_config_trains_again(stored):
    again = mmdefect.train("run/config.py", split_file="run/split.csv", work_dir="again", device="cpu")
    assert (again.epochs, again.classes) == (2, ["scratch", "pit", "stain"])


@pytest.mark.parametrize("engine", ["openvino", "onnxruntime"])
def test_a_bundle_gives_the_verdicts_that_it_gave(stored, engine):
    inspector, good = mmdefect.Inspector("bundle", engine=engine), "parts/images/part_0000.png"
    pitted = inspector.inspect(good, pixels=True).pixels.copy()
    pitted[10:14, 10:14] = 0

    answers = [inspector.inspect(each) for each in (good, pitted, np.full((64, 64), 200, np.uint8))]

    assert [each.verdict for each in answers] == ["pass", "fail", "review"]
    assert answers[1].to_json()["detections"] == [{"class": "pit", "score": 1, "box": [8, 8, 16, 16]}]


def test_an_audit_log_is_continued(stored):
    before = (stored / "audit.jsonl").read_text()
    assert main(["inspect", "bundle", PART, "--log", "audit.jsonl"]) == 0

    old, new = map(json.loads, (stored / "audit.jsonl").read_text().splitlines())
    assert old == json.loads(before) and old.keys() <= new.keys()
