"""Rebuilding the two stored files that hold weights, which the repository does not keep.

A checkpoint is kept as a Python literal in which `("tensor", dtype, shape)` stands for each tensor. A bundle's graph is
kept as ONNX's text: it has no weights, and reports a pit wherever the darkest pixel is dark.
"""

import ast
import hashlib
import math
import shutil
from pathlib import Path

import onnx
import pytest
import torch

FORMAT_1 = Path(__file__).with_name("format_1")


def filled(value, key=""):
    if isinstance(value, dict):
        return {name: filled(each, str(name)) for name, each in value.items()}
    if not (isinstance(value, tuple) and value[:1] == ("tensor",)):
        return value
    _, dtype, shape = value
    if key == "random":
        return torch.Generator().manual_seed(0).get_state()
    wave = (torch.arange(math.prod(shape), dtype=torch.float64) ** 2 % 1009 / 504 - 1).view(shape)
    if len(shape) > 1 and key != "exp_avg_sq":
        return (wave * 2 / math.sqrt(math.prod(shape[1:]))).float()
    return (wave / 10 + (not key.endswith(("bias", "running_mean")))).to(getattr(torch, dtype))


@pytest.fixture
def stored(tmp_path, monkeypatch):
    """A working folder with `parts`, a `run` that was killed after its first epoch, and a `bundle`."""
    shutil.copytree(FORMAT_1, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    for outline in tmp_path.glob("run/*.pth.txt"):
        torch.save(filled(ast.literal_eval(outline.read_text())), outline.with_suffix(""))
    bundle = tmp_path / "bundle"
    onnx.save(onnx.parser.parse_model((bundle / "model.onnx.txt").read_text()), bundle / "model.onnx")
    sums = [
        f"{hashlib.sha256((bundle / name).read_bytes()).hexdigest()}  {name}\n"
        for name in ("model.onnx", "bundle.json")
    ]
    (bundle / "SHA256SUMS").write_text("".join(sums))
    return tmp_path
