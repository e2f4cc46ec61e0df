import json
import subprocess
import sys
from importlib import metadata

import cv2
import numpy as np
import pytest

import mmdefect
from mmdefect.cli.main import main
from mmdefect.data.images import encode_image, read_image


def test_a_path_bytes_and_any_form_of_array_give_one_answer(inspector, parts):
    path = parts["fail"]
    grey = read_image(path)
    forms = [
        str(path),
        path.read_bytes(),
        grey,
        grey[..., 0],
        grey.repeat(3, 2),
        np.asfortranarray(grey.repeat(4, 2)),
    ]
    expected = inspector.inspect(path).to_json() | {"file": None}
    assert expected["detections"]
    assert [inspector.inspect(form).to_json() | {"file": None} for form in forms] == [expected] * len(forms)


@pytest.mark.parametrize("engine", ["openvino", "onnxruntime", pytest.param("cuda", marks=pytest.mark.cuda)])
def test_each_engine_finds_what_the_checkpoint_finds(engine, exported, trained_run, parts):
    if engine == "cuda" and not list(metadata.distributions(name="onnxruntime-gpu")):
        pytest.skip("needs onnxruntime-gpu")
    expected = mmdefect.predict(trained_run, parts["fail"], device="cpu")[0].detections
    found = mmdefect.inspect(exported, parts["fail"], engine=engine)[0].detections
    best = np.abs(found.boxes - expected.boxes[0]).max(1).argmin()
    assert found.boxes[best] == pytest.approx(expected.boxes[0], abs=2)
    assert found.scores[best] == pytest.approx(expected.scores[0], abs=0.06)


NOISE = np.random.default_rng(0).normal(0, 1, (96, 96, 1))
SPOILED = {
    "lamp off": lambda image: 4 + 1.5 * NOISE,
    "lamp dim": lambda image: image * 0.3,
    "blown out": lambda image: image * 2.0,
    "black": lambda image: image * 0,
    "grey": lambda image: image * 0 + 140,
    "only noise": lambda image: 140 + 7 * NOISE,
    "out of focus": lambda image: cv2.GaussianBlur(image, (0, 0), 4),
    "half lost": lambda image: np.vstack([image[:60], np.full_like(image[60:], image.mean())]),
    "thumbnail": lambda image: image[:20, :20],
    "one pixel": lambda image: image[:1, :1],
    "tinted": lambda image: image * np.array([1.3, 1, 0.7]),
}


@pytest.mark.parametrize("fault", SPOILED)
def test_a_frame_unlike_the_training_images_never_passes(inspector, parts, fault):
    answer = inspector.inspect(SPOILED[fault](read_image(parts["pass"])).clip(0, 255).astype(np.uint8))
    assert answer.verdict in ("review", "fail") and answer.doubt


def test_ordinary_frames_raise_no_doubt(exported, generated_parts):
    files = sorted((generated_parts / "images").iterdir())[200:]
    assert [each.doubt for each in mmdefect.inspect(exported, files)] == [None] * 40


def test_what_cannot_be_read_in_full_is_an_error(inspector, parts):
    image = read_image(parts["pass"])
    files = [encode_image(image, extension) for extension in (".png", ".jpg", ".bmp", ".tif", ".webp")]
    huge = files[2][:18] + (20_000).to_bytes(4, "little") * 2 + files[2][26:]
    arrays = [image.astype(np.uint16) * 16, image / 255, image[None], image[:0], np.tile(image, (1, 9, 1))]
    answers = [
        inspector.inspect(each) for each in [*(file[:-40] for file in files), b"", b"text", *arrays, huge]
    ]
    assert {each.verdict for each in answers} == {"error"} and all(each.error for each in answers)
    assert "over the limit" in answers[-1].error


def test_the_command_logs_draws_and_tells_of_errors(exported, inspector, parts, tmp_path, capsys):
    (tmp_path / "cut.png").write_bytes(parts["pass"].read_bytes()[:-50])
    files = [parts["pass"], parts["fail"], tmp_path / "cut.png", tmp_path / "absent.png"]
    options = ["--json", "--log", str(tmp_path / "log.jsonl"), "--draw", str(tmp_path / "drawn")]

    assert main(["inspect", str(exported), *map(str, files), *options]) == 1
    lines = [json.loads(line) for line in capsys.readouterr().out.splitlines()]
    assert main(["inspect", str(exported), str(parts["fail"]), *options]) == 0

    assert [line["verdict"] for line in lines] == ["pass", "fail", "error", "error"]
    records = [json.loads(line) for line in (tmp_path / "log.jsonl").read_text().splitlines()]
    assert [record["file"] for record in records] == list(map(str, [*files, parts["fail"]]))
    assert {record["bundle"] for record in records} == {inspector.bundle.id}
    assert len(records[0]["sha256"]) == 64
    assert (
        len(list((tmp_path / "drawn").glob("*/*.png"))) == len(list((tmp_path / "drawn/fail").iterdir())) == 2
    )


def test_a_log_is_never_appended_to_another_file(exported, parts, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(mmdefect.InputError, match="not an audit log"):
        mmdefect.inspect(exported, parts["pass"], log=tmp_path / "notes.txt")
    assert (tmp_path / "notes.txt").read_text() == "mine"


def test_the_line_needs_no_training_library_and_loads_no_telemetry(exported, parts, tmp_path):
    program = """
import sys
sys.modules.update(dict.fromkeys(["torch", "mmengine", "mmcv", "mmdet", "mmyolo", "scipy", "onnx", "matplotlib"]))
import mmdefect.line.server
from mmdefect.cli.main import main
assert main(sys.argv[1:]) == 0
assert "openvino" in sys.modules and "openvino_telemetry" not in sys.modules
"""
    arguments = ["inspect", exported, parts["fail"], "--log", tmp_path / "log"]
    assert subprocess.check_output([sys.executable, "-c", program, *arguments]).startswith(b"fail")
