"""Filling in whatever a config leaves to the data: classes, image size, batch and schedule."""

import importlib.util
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from mmengine import Config

from mmdefect.config.model_binding import bind_model
from mmdefect.data.dataset import Dataset, Sample
from mmdefect.errors import InputError
from mmdefect.geometry.letterbox import STRIDE
from mmdefect.progress import logger

USUAL_SIZE, LARGEST_SIZE = 640, 2048
SMALLEST_DEFECT = 2  # pixels that a box's shorter side should keep after shrinking
IMAGES_IN_A_RUN = 60_000
IMAGES_BETWEEN_VALIDATIONS = 500


def bind(config: Config, dataset: Dataset, processes: int = 1, *, gpu: bool = False) -> Config:
    """Return a copy of ``config`` in which nothing is left open. Binding twice changes nothing."""
    bound = Config(config.to_dict())
    samples = dataset.subset("train")
    if not any((~sample.ignored).any() for sample in samples):
        raise InputError(f"{dataset.root}: no training image has a labelled defect. Check labels and split.")
    _check_ranges(bound)

    fixed = bound.get("fixed_size")
    needed = _size_needed(samples)
    size = bound.preprocessing.size = bound.preprocessing.size or fixed or _size_for(needed, samples, dataset)
    if size < needed:
        logger.warning(
            "At %d px many defects are under %d px wide; they need %d px.", size, SMALLEST_DEFECT, needed
        )
    if fixed and size != fixed:
        raise InputError(f"This model takes only {fixed} px images, not {size}. Leave --size out.")
    if not fixed and size % STRIDE:
        raise InputError(f"The size must be a multiple of {STRIDE}: try {size + -size % STRIDE}, not {size}.")
    bound.model = bind_model(bound.model, classes=len(dataset.classes), size=size)
    bound.model.data_preprocessor = dict(
        type="mmdefect.ScenePreprocessor", packed=bound.model.type.endswith("YOLODetector")
    )

    # Small sets need many updates an epoch, and large images must fit into memory.
    fitting = min(16, 16 * (480 / size) ** 2, max(4, len(samples) / 16), len(samples))
    half = bound.train_dataloader.batch_size or 2 ** int(math.log2(max(2, fitting)))
    _fill(bound.train_dataloader, batch_size=2 * half if gpu else half)  # a CPU runs two halves side by side
    batch = bound.train_dataloader.batch_size * processes
    wanted = bound.optim_wrapper.effective_batch or 2 * half
    _fill(bound.optim_wrapper, accumulative_counts=max(1, round(min(wanted, len(samples)) / batch)))
    bound.optim_wrapper.effective_batch = batch * bound.optim_wrapper.accumulative_counts

    loop, schedule = bound.train_cfg, bound.default_hooks.param_scheduler
    _fill(loop, val_interval=max(1, round(IMAGES_BETWEEN_VALIDATIONS / len(samples))))
    if loop.max_minutes is None:
        _fill(loop, max_epochs=int(np.clip(round(IMAGES_IN_A_RUN / len(samples), -1), 20, 300)))
    if schedule.type == "ScheduleHook":
        epochs = loop.max_epochs or 60
        updates = epochs * math.ceil(len(samples) / bound.optim_wrapper.effective_batch)
        _fill(schedule, warmup=min(0.1, max(3 / epochs, 100 / updates)), plain_tail=min(0.2, 10 / epochs))

    backends = ["LocalVisBackend"] + ["TensorboardVisBackend"] * bool(importlib.util.find_spec("tensorboard"))
    _fill(bound.visualizer, vis_backends=[dict(type=name) for name in backends])
    return bound


def _fill(section: dict[str, Any], **values: Any) -> None:
    section.update({name: value for name, value in values.items() if section.get(name) is None})


def _check_ranges(config: Config) -> None:
    least = {
        "size": (config.preprocessing.size, 2 * STRIDE),
        "batch": (config.train_dataloader.batch_size, 1),
        "number of epochs": (config.train_cfg.max_epochs, 1),
        "validation interval": (config.train_cfg.val_interval, 1),
    }
    for name, (value, lowest) in least.items():
        if value is not None and not (isinstance(value, int) and value >= lowest):
            raise InputError(f"The {name} must be a whole number of at least {lowest}, not {value!r}.")
    minutes = config.train_cfg.max_minutes
    if minutes is not None and not 0 < minutes < math.inf:
        raise InputError(f"The number of minutes must be above 0, not {minutes!r}.")
    if minutes is not None and config.train_cfg.max_epochs is not None:
        raise InputError("Give a number of epochs or of minutes, not both.")


def _size_needed(samples: Sequence[Sample]) -> float:
    """Return the size at which nine defects in ten stay visible."""
    needs = [
        max(sample.size_hw)
        * np.minimum(1, SMALLEST_DEFECT / (sample.boxes[:, 2:] - sample.boxes[:, :2]).min(1))
        for sample in samples
    ]
    return float(np.quantile(np.concatenate(needs), 0.9))


def _size_for(needed: float, samples: Sequence[Sample], dataset: Dataset) -> int:
    """Return the images' own size up to 640 px, or more if that is needed."""
    own = np.median([max(sample.size_hw) for sample in samples])
    size = max(2 * STRIDE, min(own, USUAL_SIZE), needed)
    if size > LARGEST_SIZE:
        raise InputError(
            f"{dataset.root}: shrinking these images to {LARGEST_SIZE} px would leave many defects under "
            f"{SMALLEST_DEFECT} px wide. Cut the images into tiles, or choose a size yourself with --size."
        )
    return math.ceil(size / STRIDE) * STRIDE
