import os
import subprocess
import sys

import pytest
import torch

import mmdefect.registry  # noqa: F401


def test_mmcvs_nms_works_in_bfloat16_and_with_an_offset():
    from mmcv.ops import nms

    boxes = torch.tensor(
        [[0, 0, 2, 2], [0, 0, 2, 1.0]], dtype=torch.bfloat16
    )  # IoU 1/2, or 2/3 with an offset
    scores = torch.tensor([0.9, 0.8])

    assert nms(boxes, scores, 0.6)[1].tolist() == [0, 1]
    assert nms(boxes, scores, 0.6, offset=1)[1].tolist() == [0]


def test_other_compiled_ops_are_known_to_be_absent():
    from mmcv.ops import soft_nms
    from mmengine.utils.dl_utils import mmcv_full_available

    assert not mmcv_full_available()
    with pytest.raises(NotImplementedError, match="softnms"):
        soft_nms(torch.tensor([[0, 0, 2, 2.0]]), torch.tensor([0.5]))


def test_the_data_and_scoring_side_needs_neither_torch_nor_openmmlab():
    program = """
import importlib, pkgutil, sys
sys.modules.update(dict.fromkeys(["torch", "mmengine", "mmcv", "mmdet", "mmyolo"]))
import mmdefect
for package in ("geometry", "data", "line", "evaluation", "pages", "cli"):
    for module in pkgutil.walk_packages([f"{mmdefect.__path__[0]}/{package}"], f"mmdefect.{package}."):
        importlib.import_module(module.name)
print(len(mmdefect.models()))
"""
    assert int(subprocess.check_output([sys.executable, "-c", program])) >= 3


def test_an_endless_timeout_for_the_hub_is_cut_to_what_poll_takes():
    program = "import mmdefect._compat, huggingface_hub.constants as hub; print(hub.HF_HUB_ETAG_TIMEOUT)"
    variables = os.environ | {"HF_HUB_ETAG_TIMEOUT": str(10**9)}
    printed = subprocess.check_output([sys.executable, "-c", program], env=variables)
    assert 3600 <= int(printed) < 2**31 / 1000
