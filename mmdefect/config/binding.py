"""Filling in whatever a config leaves to the data: classes, image size, batch and schedule."""

import importlib.util
import math
from typing import Any

import numpy as np
from mmengine import Config

from mmdefect.config.model_binding import bind_model
from mmdefect.data.dataset import Dataset
from mmdefect.data.pieces import epoch_length, pieces
from mmdefect.data.preprocessing import Preprocessing
from mmdefect.data.resolution import SMALLEST_DEFECT, TILE_SIZE, choose_resolution, size_for_width
from mmdefect.errors import InputError
from mmdefect.geometry.letterbox import STRIDE
from mmdefect.progress import logger

IMAGES_IN_A_RUN = 60_000
IMAGES_BETWEEN_VALIDATIONS = 500


def bind(config: Config, dataset: Dataset, processes: int = 1, *, gpu: bool = False) -> Config:
    """Return a copy of ``config`` in which nothing is left open. Binding twice changes nothing."""
    bound = Config(config.to_dict())
    samples = dataset.subset("train")
    if not any((~sample.ignored).any() for sample in samples):
        raise InputError(f"{dataset.root}: no training image has a labelled defect. Check labels and split.")
    _check_ranges(bound)

    fitting = _bind_resolution(bound, dataset)
    size = fitting.size
    shown = [
        len(piece.labels) > 0 for each in samples for piece in pieces(each, fitting.letterbox(each.size_hw))
    ]
    if fitting.scale:  # nearly all tiles are good
        _fill(bound.train_dataloader, good_ratio=1)
    count = epoch_length(sum(shown), len(shown) - sum(shown), bound.train_dataloader.good_ratio)
    validated = sum(len(fitting.letterbox(each.size_hw).windows) for each in dataset.subset("val"))
    bound.model = bind_model(bound.model, classes=len(dataset.classes), size=size)
    bound.model.data_preprocessor = dict(
        type="mmdefect.ScenePreprocessor", packed=bound.model.type.endswith("YOLODetector")
    )

    # Small sets need many updates an epoch, and large images must fit into memory.
    most = min(16, 16 * (480 / size) ** 2, max(4, count / 16), count)
    half = bound.train_dataloader.batch_size or 2 ** int(math.log2(max(2, most)))
    _fill(bound.train_dataloader, batch_size=2 * half if gpu else half)  # a CPU runs two halves side by side
    batch = bound.train_dataloader.batch_size * processes
    wanted = bound.optim_wrapper.effective_batch or 2 * half
    _fill(bound.optim_wrapper, accumulative_counts=max(1, round(min(wanted, count) / batch)))
    bound.optim_wrapper.effective_batch = batch * bound.optim_wrapper.accumulative_counts

    loop, schedule = bound.train_cfg, bound.default_hooks.param_scheduler
    _fill(loop, val_interval=max(1, round(max(IMAGES_BETWEEN_VALIDATIONS, 3 * validated) / count)))
    if loop.max_minutes is None:
        _fill(loop, max_epochs=int(np.clip(round(IMAGES_IN_A_RUN / count, -1), 20, 300)))
    if schedule.type == "ScheduleHook":
        epochs = loop.max_epochs or 60
        updates = epochs * math.ceil(count / bound.optim_wrapper.effective_batch)
        _fill(schedule, warmup=min(0.1, max(3 / epochs, 100 / updates)), plain_tail=min(0.2, 10 / epochs))

    backends = ["LocalVisBackend"] + ["TensorboardVisBackend"] * bool(importlib.util.find_spec("tensorboard"))
    _fill(bound.visualizer, vis_backends=[dict(type=name) for name in backends])
    return bound


def _bind_resolution(config: Config, dataset: Dataset) -> Preprocessing:
    settings, fixed = config.preprocessing, config.get("fixed_size")
    if settings.scale:
        _fill(settings, size=fixed or TILE_SIZE)
    elif not settings.size:
        settings.size, settings.scale, settings.reason = choose_resolution(
            dataset, settings.defect_pixels, fixed
        )
    elif settings.size < size_for_width(dataset.subset("train"), SMALLEST_DEFECT):
        logger.warning(
            "At %d px many defects are under %d px wide. Leave --size out, or add --scale for tiles.",
            settings.size,
            SMALLEST_DEFECT,
        )
    size = settings.size
    if fixed and size != fixed:
        raise InputError(f"This model takes only {fixed} px images, not {size}. Leave --size out.")
    if not fixed and size % STRIDE:
        raise InputError(f"The size must be a multiple of {STRIDE}: try {size + -size % STRIDE}, not {size}.")
    return Preprocessing(size, square=bool(fixed), scale=settings.scale)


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
    scale, ratio = config.preprocessing.scale, config.train_dataloader.good_ratio
    if scale is not None and not (isinstance(scale, int | float) and 0 < scale <= 4):
        raise InputError(f"The scale must be above 0 and at most 4, not {scale!r}.")
    if ratio is not None and not (isinstance(ratio, int | float) and 0 <= ratio < math.inf):
        raise InputError(f"train_dataloader.good_ratio must be a number of at least 0, not {ratio!r}.")
    minutes = config.train_cfg.max_minutes
    if minutes is not None and not 0 < minutes < math.inf:
        raise InputError(f"The number of minutes must be above 0, not {minutes!r}.")
    if minutes is not None and config.train_cfg.max_epochs is not None:
        raise InputError("Give a number of epochs or of minutes, not both.")
