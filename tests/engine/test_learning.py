import json

import pytest

import mmdefect
from mmdefect.cli.main import main
from mmdefect.data.generated import generate_parts
from mmdefect.data.images import read_image

ARCHITECTURES = [entry.name for entry in mmdefect.models() if "data = dict(" not in entry.config.read_text()]
UNCHANGED = {
    f"augmentation.{name}": 0 for name in ("mosaic", "scale", "translate", "flip_x", "flip_y", "value")
}


def test_the_demo_trains_tests_and_ends_in_verdicts(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))

    assert main(["demo", "--work-dir", str(tmp_path / "run"), "--minutes", "0.2", "--json"]) == 0

    result = json.loads(capsys.readouterr().out)
    assert result["test_images"] > 50 and 0 <= result["map50"] <= 1
    assert sum(result["good"].values()) + sum(result["defective"].values()) == result["test_images"]
    assert read_image(tmp_path / "run" / "detections.png").shape[1] > 600
    assert (tmp_path / "run" / "test" / "report.html").exists()


def overfit(model, folder, epochs):
    """Train on four parts, one of them good, and score the same four."""
    parts = generate_parts(folder / "parts", 4, size=96, seed=1)
    for split in ("train", "test"):
        rows = "".join(f"images/part_{number:04}.png,{split}\n" for number in range(4))
        (folder / f"{split}.csv").write_text("file,split\n" + rows)
    options = UNCHANGED | {"train_cfg.val_interval": epochs}
    # In one fixed batch, YOLOv7's long chain of norms swells a dark pit until it drowns the stains and
    # saturates the box outputs.
    if model == "yolov7":
        options |= {"preprocessing.brightness": {"mean": 128}, "optim_wrapper.optimizer.lr": 0.0003}
    mmdefect.train(
        model,
        parts,
        split_file=folder / "train.csv",
        epochs=epochs,
        work_dir=folder / "run",
        cfg_options=options,
    )
    return mmdefect.test(folder / "run", split_file=folder / "test.csv", report=False)


@pytest.mark.parametrize("model", ["yolov5n", "yolov10s", "retinanet"])
def test_each_kind_of_head_trains_tests_and_predicts(model, tmp_path):
    assert overfit(model, tmp_path, epochs=2).images == 4
    assert len(mmdefect.predict(tmp_path / "run", tmp_path / "parts" / "images")) == 4


@pytest.mark.slow
@pytest.mark.parametrize("model", ARCHITECTURES)
def test_each_model_overfits_a_few_images(model, tmp_path):
    slow_learner = model in ("yolov5n", "yolov5s", "yolov7", "yolov7_tiny")  # their objectness needs longer
    assert overfit(model, tmp_path, epochs=400 if slow_learner else 150).map50 > 0.9
