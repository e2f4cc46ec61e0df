import json
import re
import shutil
from dataclasses import replace

import numpy as np
import pytest
import yaml

import mmdefect
from mmdefect.cli.main import main
from mmdefect.data.generated import generate_strips
from mmdefect.data.images import read_image
from mmdefect.engine.detector import load_detector
from mmdefect.engine.parity import compare
from mmdefect.line.bundle import open_bundle
from mmdefect.networks.dense import DenseDetector


def test_the_stated_rates_are_those_that_inspect_gives_on_the_test_images(exported, generated_parts):
    files = sorted((generated_parts / "images").iterdir())[200:]
    verdicts = np.array([each.verdict for each in mmdefect.inspect(exported, files)])
    good = np.arange(40) % 4 == 0

    stated = open_bundle(exported).manifest.calibration

    assert (stated["escapes"]["events"], stated["escapes"]["total"]) == (
        (verdicts[~good] == "pass").sum(),
        30,
    )
    assert stated["false_rejects"]["events"] == (verdicts[good] == "fail").sum()
    assert stated["reviews"]["events"] == (verdicts == "review").sum()
    assert (
        stated["promise"]["kept"] and stated["escapes"]["value"] <= 0.2 and (verdicts[good] == "pass").any()
    )


def test_a_graph_that_is_wrong_for_other_shapes_is_not_written(trained_run, tmp_path, monkeypatch):
    forward = DenseDetector.forward

    def branching(self, images):  # tracing keeps only the branch for a square
        boxes, scores = forward(self, images)
        return (boxes, scores) if images.shape[2] == images.shape[3] else (boxes + 3, scores)

    monkeypatch.setattr(DenseDetector, "forward", branching)
    with pytest.raises(mmdefect.InputError, match="differs from the checkpoint"):
        mmdefect.export(trained_run, tmp_path / "bundle")
    assert list(tmp_path.iterdir()) == []


def test_a_bundle_that_prepares_images_otherwise_fails_on_its_verdicts(
    exported, trained_run, generated_parts
):
    bundle = open_bundle(exported)
    blind = replace(bundle.manifest.suppression, max_detections=0)
    inspector = mmdefect.Inspector(replace(bundle, manifest=replace(bundle.manifest, suppression=blind)))
    detector = load_detector(trained_run, device="cpu", cfg_options={"precision": "float32"})
    parity = compare(detector, inspector, map(read_image, sorted((generated_parts / "images").iterdir())[:4]))
    assert parity.changed_verdicts and not parity.holds


def test_classes_that_the_dataset_has_since_renumbered_keep_their_thresholds(
    exported, trained_run, generated_parts, tmp_path
):
    moved = shutil.copytree(generated_parts, tmp_path / "parts")
    description = yaml.safe_load((moved / "data.yaml").read_text())
    (moved / "data.yaml").write_text(yaml.safe_dump(description | {"names": description["names"][::-1]}))
    for labels in (moved / "labels").iterdir():
        labels.write_text(re.sub(r"(?m)^\d", lambda found: str(2 - int(found[0])), labels.read_text()))

    result = mmdefect.export(trained_run, tmp_path / "bundle", max_escape=0.2, data=moved)

    assert result.thresholds == open_bundle(exported).manifest.calibration["thresholds"]


def test_an_existing_bundle_and_a_percentage_are_refused(trained_run, exported, tmp_path):
    with pytest.raises(mmdefect.InputError, match="already exists"):
        mmdefect.export(trained_run, exported)
    with pytest.raises(mmdefect.InputError, match=r"such as 0\.02"):
        mmdefect.export(trained_run, tmp_path, max_escape=2)


def test_12_bit_strips_go_in_tiles_from_training_to_verdicts(tmp_path, capsys):
    strips = generate_strips(tmp_path / "strips", 16, size_hw=(64, 512))
    run = mmdefect.train(
        "default_scratch",
        strips,
        size=64,
        scale=1,
        epochs=2,
        work_dir=tmp_path / "run",
        cfg_options={"model.test_cfg.flips": True},
    ).work_dir
    assert mmdefect.test(run).report
    image = strips / "images" / "part_0001.png"
    assert read_image(mmdefect.predict(run, image, heatmap=True)[0].heatmap).shape[1] == 512

    assert main(["export", str(run), str(tmp_path / "bundle"), "--max-escape", "0.02"]) == 0

    assert "at least 149 defective parts" in capsys.readouterr().out
    stored = json.loads((tmp_path / "bundle" / "bundle.json").read_text())["preprocessing"]
    assert (stored["scale"], stored["intensity"]["bits"]) == (1, 12)
    pixels = read_image(image)
    long, shallow, dark = mmdefect.inspect(
        tmp_path / "bundle", [np.tile(pixels, (1, 10, 1)), (pixels >> 4).astype(np.uint8), pixels >> 4]
    )
    assert (long.error, long.doubt, shallow.verdict) == (None, None, "error")
    assert "darker" in dark.doubt
