import os

import numpy as np
import pytest
import torch

import mmdefect
from mmdefect.data.preprocessing import Brightness
from mmdefect.engine.detector import load_detector


@pytest.fixture
def content(trained_run):
    return torch.load(trained_run / "best.pth", weights_only=True)


def saved(content, tmp_path):
    torch.save(content, tmp_path / "changed.pth")
    return tmp_path / "changed.pth"


def test_a_pickle_that_would_run_code_is_refused(content, tmp_path):
    class Trap:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    with pytest.raises(mmdefect.InputError, match="could run code"):
        load_detector(saved(content | {"extra": Trap()}, tmp_path))
    assert not (tmp_path / "ran").exists()


def test_a_stored_config_cannot_call_a_function_by_its_import_path(content, tmp_path):
    content["record"]["config"]["model"]["neck"] = dict(type="os.makedirs", name=str(tmp_path / "ran"))

    with pytest.raises(mmdefect.InputError, match=r"'os\.makedirs', which is not registered"):
        load_detector(saved(content, tmp_path))
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("part", [dict(type="planted.Neck"), dict(type="Conv2d", _scope_="planted")])
def test_a_stored_config_cannot_import_a_module(content, part, tmp_path, monkeypatch):
    (tmp_path / "planted.py").write_text("open(__file__ + '.ran', 'w').close()\n")
    monkeypatch.syspath_prepend(tmp_path)
    content["record"]["config"]["custom_imports"] = dict(imports=["planted"])
    content["record"]["config"]["model"]["neck"] = part

    with pytest.raises(mmdefect.InputError, match="MMDEFECT_IMPORTS"):
        load_detector(saved(content, tmp_path))
    assert not (tmp_path / "planted.py.ran").exists()


def test_weights_must_fit_exactly(content, trained_run, tmp_path):
    with pytest.raises(mmdefect.InputError, match="another model"):
        load_detector(trained_run, config="dsl_yolo")
    content["record"]["classes"].append("dent")
    with pytest.raises(mmdefect.InputError, match="another model"):
        load_detector(saved(content, tmp_path))


def test_damaged_foreign_and_newer_files_are_told_apart(content, trained_run, tmp_path):
    (tmp_path / "cut.pth").write_bytes((trained_run / "best.pth").read_bytes()[:100_000])
    with pytest.raises(mmdefect.InputError, match=r"cut\.pth: damaged"):
        load_detector(tmp_path / "cut.pth")
    with pytest.raises(mmdefect.InputError, match="not written by mmdefect"):
        load_detector(saved({"state_dict": content["state_dict"]}, tmp_path))
    with pytest.raises(mmdefect.InputError, match="newer mmdefect"):
        load_detector(saved(content | {"mmdefect_format": 2}, tmp_path))


def test_a_flipped_bit_in_the_weights_is_noticed(trained_run, tmp_path):
    damaged = bytearray((trained_run / "best.pth").read_bytes())
    damaged[len(damaged) // 2] ^= 1
    (tmp_path / "best.pth").write_bytes(damaged)

    with pytest.raises(mmdefect.InputError, match="damaged"):
        load_detector(tmp_path)


def test_nan_weights_are_an_error_and_not_a_good_part(content, tmp_path):
    content["state_dict"]["bbox_head.head_module.cls_preds.0.2.bias"][0] = torch.nan

    with pytest.raises(mmdefect.InputError, match="not finite"):
        load_detector(saved(content, tmp_path)).detect([np.zeros((96, 96, 1), np.uint8)])


def test_the_brightness_map_travels_with_the_model(content, tmp_path):
    content["record"]["preprocessing"]["brightness"] = vars(Brightness())
    preprocessing = load_detector(saved(content, tmp_path)).preprocessing
    bright = np.random.default_rng(0).normal(150, 30, (96, 96, 1)).clip(0, 254).astype(np.uint8) // 2 * 2

    levelled = [preprocessing.apply(image)[0] for image in (bright, bright // 2, bright * 0 + 7)]

    assert np.array_equal(levelled[0], levelled[1])
    assert (levelled[0].mean(), levelled[0].std()) == pytest.approx((128, 48), abs=1)
    assert np.unique(levelled[2]).tolist() == [128]


def test_a_strip_is_refused_and_not_shrunk_into_a_good_part(trained_run):
    with pytest.raises(mmdefect.InputError, match="16384 px long"):
        load_detector(trained_run).detect([np.zeros((512, 16384, 1), np.uint8)])
