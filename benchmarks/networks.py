"""Time whole training steps of several models by turns, and print each against the first.

    python benchmarks/networks.py yolov8n dsl_yolo yolo_rdm

A step is what `train` does for one update: augmentation, forward and backward passes, optimizer and weight
average. The pictures are noise with two boxes each. Run it with nothing else running.
"""

import argparse
import statistics
import time
from collections.abc import Callable

import numpy as np
import torch
from mmengine import DefaultScope
from mmengine.optim import build_optim_wrapper

from mmdefect.config.loading import load_config
from mmdefect.config.model_binding import bind_model
from mmdefect.engine.augmentation import Augmentation, Picture
from mmdefect.engine.device import choose_compute, keep_freed_memory
from mmdefect.engine.stepping import Average, Stepper
from mmdefect.networks.building import build_model

WARM_UP_STEPS, BATCHES = 3, 2


def prepare(name: str, arguments: argparse.Namespace) -> Callable[[], float]:
    """Return a function that makes one update and returns its seconds."""
    config = load_config(name)
    compute, size = (
        choose_compute(arguments.device, arguments.precision),
        config.get("fixed_size", arguments.size),
    )
    config.model.data_preprocessor = dict(
        type="ScenePreprocessor", packed=config.model.type == "YOLODetector"
    )
    model = build_model(bind_model(config.model, classes=6, size=size)).to(compute.device)
    torch.nn.Module.to(model, memory_format=torch.channels_last)  # type: ignore[call-overload]
    config.optim_wrapper.update(effective_batch=arguments.batch, accumulative_counts=BATCHES)
    with DefaultScope.overwrite_default_scope("mmdefect"):
        stepper = Stepper(model, build_optim_wrapper(model, config.optim_wrapper), compute)
    average, augmentation = Average(model, config.train_cfg.average_span), Augmentation(**config.augmentation)
    boxes = size * np.array([[0.1, 0.2, 0.4, 0.9], [0.5, 0.5, 0.8, 0.7]])
    pictures = [Picture(torch.randint(256, (1, size, size), dtype=torch.uint8), boxes, np.arange(2))] * 4
    random = np.random.default_rng(0)

    def step() -> float:
        start = time.perf_counter()
        losses = stepper.step([augmentation.compose(pictures, size, random) for _ in range(arguments.batch)])
        average.update(1)
        losses["loss"].item()  # which waits for a GPU
        return time.perf_counter() - start

    return step


def main() -> None:
    """Run the benchmark."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("models", nargs="*", default=["yolov8n", "dsl_yolo", "yolo_rdm"])
    parser.add_argument("--size", type=int, default=224)
    parser.add_argument("--batch", type=int, default=16, help="images in an update")
    parser.add_argument("--steps", type=int, default=20)
    parser.add_argument("--device")
    parser.add_argument("--precision", default="auto")
    arguments = parser.parse_args()

    keep_freed_memory()
    steps = [prepare(name, arguments) for name in arguments.models]
    rounds = [[step() for step in steps] for _ in range(WARM_UP_STEPS + arguments.steps)][WARM_UP_STEPS:]
    medians = [statistics.median(seconds) for seconds in zip(*rounds, strict=True)]
    print(f"| Model | Median step, ms | Against {arguments.models[0]} |\n|---|---|---|")
    for name, median in zip(arguments.models, medians, strict=True):
        print(f"| {name} | {1000 * median:.0f} | {median / medians[0]:.2f}x |")


if __name__ == "__main__":
    main()
