"""A folded detector as an ONNX graph that takes pixels as a camera gives them."""

import io
import warnings

import torch
from torch import Tensor, nn

from mmdefect.data.preprocessing import Preprocessing
from mmdefect.errors import InputError
from mmdefect.networks.dense import Decoded, DenseDetector

OPSET = 17


class _FromPixels(nn.Module):
    def __init__(self, network: DenseDetector) -> None:
        super().__init__()
        self.network = network

    def forward(self, pixels: Tensor) -> Decoded:
        return self.network((pixels.float() / 255).permute(0, 3, 1, 2).expand(-1, 3, -1, -1))


def to_onnx(network: DenseDetector, preprocessing: Preprocessing) -> bytes:
    """Return the graph from uint8 pixels (1, H, W, 1 or 3) to boxes (1, A, 4) and scores (1, A, classes)."""
    size, stream = preprocessing.size, io.BytesIO()
    sides = {} if preprocessing.square else {1: "height", 2: "width"}
    try:
        with warnings.catch_warnings(action="ignore"):  # of what tracing may miss, which parity.py checks
            torch.onnx.export(
                _FromPixels(network).eval(),
                (torch.zeros(1, size, size, 3, dtype=torch.uint8),),
                stream,  # type: ignore[arg-type]
                input_names=["pixels"],
                output_names=["boxes", "scores"],
                dynamic_axes={
                    "pixels": {**sides, 3: "channels"},
                    "boxes": {1: "cells"},
                    "scores": {1: "cells"},
                },
                opset_version=OPSET,
                dynamo=False,  # tracing takes a second, and follows mmdet's anchor generators at any size
            )
    except RuntimeError as error:
        reason = str(error).partition("\n")[0]
        raise InputError(
            f"This model cannot be written as ONNX ({reason}). Replace that operation."
        ) from error
    return stream.getvalue()
