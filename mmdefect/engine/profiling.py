"""The size, cost and speed of a model."""

import copy
import statistics
import time
from dataclasses import dataclass

import torch
from torch import nn
from torch.utils.flop_counter import FlopCounterMode

from mmdefect.config.loading import load_config
from mmdefect.config.model_binding import bind_model, classes_of
from mmdefect.data.preprocessing import Preprocessing
from mmdefect.data.resolution import USUAL_SIZE
from mmdefect.engine.detector import Detector
from mmdefect.engine.device import choose_compute, keep_freed_memory
from mmdefect.errors import InputError
from mmdefect.files import StrPath
from mmdefect.geometry.letterbox import STRIDE
from mmdefect.networks.building import build_model

MOST_CLASSES, LARGEST_SIZE = 10_000, 8192
WARM_UP_RUNS, FEWEST_RUNS, SECONDS = 2, 5, 1.0


@dataclass(frozen=True)
class Profile:
    """What one model costs for one square image of ``size`` pixels."""

    model: str
    classes: int
    size: int
    parameters: int  # as trained
    parameters_folded: int
    gflops: float  # twice the multiply-adds of the folded model's convolutions
    latency_ms: float  # the median, from the input tensor to decoded boxes on the host
    device: str


def count_parameters(model: nn.Module) -> int:
    """Return the number of values in the parameters. Buffers do not count."""
    return sum(parameter.numel() for parameter in model.parameters())


def count_gflops(model: nn.Module, size: int) -> float:
    """Return twice the multiply-adds of a detector's convolutions for one square image, in billions.

    As in YOLOv10's published figure, a head that serves only in training counts too.
    """
    hollow = copy.deepcopy(model).to("meta")  # shapes are enough, so nothing is computed
    with torch.no_grad(), FlopCounterMode(display=False) as counter:
        features = hollow.extract_feat(torch.empty(1, 3, size, size, device="meta"))  # type: ignore[operator]
        for head in hollow.modules():
            if hasattr(head, "loss_by_feat"):
                head(features)
    return counter.get_flop_counts()["Global"][torch.ops.aten.convolution] / 1e9


def _latency_ms(detector: Detector, size: int) -> float:
    images = torch.rand(1, size, size, 3, device=detector.compute.device).permute(0, 3, 1, 2)
    times: list[float] = []
    while len(times) < WARM_UP_RUNS + FEWEST_RUNS or sum(times[WARM_UP_RUNS:]) < SECONDS:
        start = time.perf_counter()
        with torch.no_grad(), detector.compute.autocast():
            for output in detector.network(images):
                output.cpu()  # which waits for a GPU
        times.append(time.perf_counter() - start)
    return 1000 * statistics.median(times[WARM_UP_RUNS:])


def profile(
    model: StrPath, *, classes: int | None = None, size: int | None = None, device: str | None = None
) -> Profile:
    """Count a model's parameters and operations, and time it as ``predict`` runs it.

    Args:
        model: A name from :func:`mmdefect.models`, or a config file.
        classes: By default, the config's own number.
        size: The image's side in pixels. By default, the config's own, or 640.
        device: ``cpu``, ``cuda`` or ``cuda:N``. By default, a GPU if there is one.
    """
    config = load_config(model)
    fixed = config.get("fixed_size")
    classes = classes_of(config.model) if classes is None else classes
    if size is None:
        size = fixed or config.get("preprocessing", {}).get("size") or USUAL_SIZE
    if not 1 <= classes <= MOST_CLASSES:
        raise InputError(f"The number of classes must be from 1 to {MOST_CLASSES}, not {classes}.")
    if fixed and size != fixed:
        raise InputError(f"{model} takes only {fixed} px images, not {size}. Leave --size out.")
    if not fixed and (size % STRIDE or not STRIDE <= size <= LARGEST_SIZE):
        raise InputError(f"The size must be a multiple of {STRIDE} up to {LARGEST_SIZE}, not {size}.")
    compute = choose_compute(device, config.get("precision", "auto"))
    keep_freed_memory()

    network = build_model(bind_model(config.model, classes=classes, size=size))
    detector = Detector.of(network, compute, Preprocessing(size), classes=tuple(map(str, range(classes))))
    folded = detector.network.model
    counts = count_parameters(network), count_parameters(folded), count_gflops(folded, size)
    return Profile(str(model), classes, size, *counts, _latency_ms(detector, size), str(compute))
