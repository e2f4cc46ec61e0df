from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pytest

import mmdefect
from mmdefect.config.binding import bind
from mmdefect.config.loading import as_plain, load_config, sections
from mmdefect.config.request import as_options, load_request
from mmdefect.data.dataset import Dataset, Sample
from mmdefect.data.images import write_image


def dataset(count=400, size_hw=(200, 200), box=(10, 10, 60, 60)):
    sample = Sample("a.png", size_hw, np.array([box], float), np.array([0]), np.array([False]), split="train")
    return Dataset(Path("parts"), "voc", ("a", "b", "c"), (sample,) * count)


def bound(model="yolov8n", data=None, **arguments):
    return bind(load_request(model, as_options(arguments, None)), data or dataset())


@pytest.mark.parametrize("entry", mmdefect.models(), ids=lambda entry: entry.name)
def test_every_config_takes_its_classes_from_the_data_and_binds_once(entry):
    config = bound(entry.name)

    assert {each["num_classes"] for each in sections(config.model) if "num_classes" in each} == {3}
    assert as_plain(bind(config, dataset())) == as_plain(config)


@pytest.mark.parametrize("epochs", [1, 10, 500])
def test_warm_up_and_the_end_of_mosaic_fit_any_length(epochs):
    schedule = bound(epochs=epochs).default_hooks.param_scheduler
    assert 0 < schedule.warmup <= 0.1
    assert 0 < schedule.plain_tail <= 0.2


def marked(folder, size_hw, box, line=False):
    """A dataset of a noisy surface with a bright box, or with a line of one pixel across that box."""
    image = np.random.default_rng(0).integers(100, 106, size_hw, np.uint8)
    (cv2.line if line else cv2.rectangle)(image, box[:2], box[2:], 200, 1 if line else -1)
    write_image(folder / "a.png", image)
    return replace(dataset(3, size_hw, box), root=folder)


@pytest.mark.parametrize(
    ("model", "size_hw", "box", "line", "size", "scale"),
    [
        ("yolov8n", (200, 200), (0, 0, 50, 50), False, 224, None),
        ("yolov8n", (1000, 2048), (0, 0, 50, 50), False, 640, None),
        ("default", (1000, 2048), (0, 0, 50, 50), False, 256, None),
        ("yolov8n", (1000, 2048), (0, 0, 4, 90), False, 128, 1),
        ("default", (512, 16384), (0, 0, 16, 200), False, 128, 0.5),
        ("default", (1000, 4096), (50, 50, 350, 250), True, 128, pytest.approx(0.75, abs=0.25)),
    ],
)
def test_size_and_tiles_follow_the_images_and_their_thinnest_defects(
    model, size_hw, box, line, size, scale, tmp_path
):
    data = marked(tmp_path, size_hw, box, line)
    config = bound(model, data)
    assert (config.preprocessing.size, config.preprocessing.scale) == (size, scale)
    assert as_plain(bind(config, data)) == as_plain(config)


def test_a_rare_small_defect_is_not_shrunk_away(tmp_path):
    data = marked(tmp_path, (1000, 2048), (0, 0, 200, 200))
    small = replace(data.samples[0], boxes=np.array([[0.0, 0, 12, 12]]))
    assert bound("default", replace(data, samples=(*data.samples * 10, small))).preprocessing.size >= 352


def test_the_papers_batch_is_accumulated_to_64_whatever_the_number_of_processes():
    request = load_request("dsl_yolo_neu_det", {})
    wrappers = [bind(request, dataset(), processes).optim_wrapper for processes in (1, 4)]
    assert [(each.accumulative_counts, each.effective_batch) for each in wrappers] == [(8, 64), (2, 64)]


def test_minutes_replace_a_configs_epochs():
    loop = bound("dsl_yolo_neu_det", minutes=3).train_cfg
    assert (loop.max_epochs, loop.max_minutes) == (None, 3)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"size": 200}, "try 224"),
        ({"epochs": 0}, "at least 1"),
        ({"batch": -2}, "at least 1"),
        ({"minutes": float("nan")}, "above 0"),
        ({"epochs": 2, "minutes": 2}, "not both"),
    ],
)
def test_impossible_settings_are_refused(arguments, message):
    with pytest.raises(mmdefect.InputError, match=message):
        bound(**arguments)


def test_an_option_that_would_change_nothing_is_refused():
    with pytest.raises(mmdefect.InputError, match="no setting 'max_epochs'"):
        load_config("yolov8n", {"max_epochs": 5})


def test_a_broken_config_is_named(tmp_path):
    (tmp_path / "mine.py").write_text("_base_ = 'absent.py'\n")
    with pytest.raises(mmdefect.InputError, match=r"mine\.py: not a usable config"):
        load_config(tmp_path / "mine.py")


def test_mmyolos_own_loaders_are_not_ignored_in_silence(tmp_path):
    (tmp_path / "mine.py").write_text("_base_ = 'mmyolo::yolov8/yolov8_n_syncbn_fast_8xb16-500e_coco.py'\n")
    with pytest.raises(mmdefect.InputError, match="own data loaders"):
        load_request(tmp_path / "mine.py", {})
