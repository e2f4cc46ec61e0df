"""``train``: from a model's name and a dataset to a run folder."""

import sys
import time
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, closing, redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from mmengine import Config
from mmengine.dist import barrier, broadcast_object_list, get_dist_info, is_main_process
from torch.utils.data import DataLoader

from mmdefect.config.catalogue import find_config
from mmdefect.config.choices import choices
from mmdefect.config.loading import override
from mmdefect.config.request import as_options, load_request
from mmdefect.data.dataset import Dataset
from mmdefect.data.preprocessing import Preprocessing
from mmdefect.engine.augmentation import Augmentation
from mmdefect.engine.checkpoint import distrusting
from mmdefect.engine.device import Compute, Lanes, choose_compute, keep_freed_memory
from mmdefect.engine.distributed import process_group
from mmdefect.engine.finetuning import model_of
from mmdefect.engine.image_store import ImageStore
from mmdefect.engine.keeper import Keeper, judged_samples
from mmdefect.engine.planning import plan, reopen, requested_dataset
from mmdefect.engine.run import BEST, LAST, Record, Run, open_checkpoint
from mmdefect.engine.run_folder import claim, default_folder, write_record
from mmdefect.engine.runner import DefectRunner
from mmdefect.engine.scenes import SceneDataset, UpdateSampler
from mmdefect.errors import InputError
from mmdefect.files import StrPath
from mmdefect.progress import logger, progress

DEFAULT_MODEL = "default"


@dataclass(frozen=True)
class TrainResult:
    """A finished run. The scores are the kept checkpoint's on the validation images, if there are any."""

    work_dir: Path
    checkpoint: Path
    classes: list[str]
    epochs: int
    best_epoch: int
    val_map50: float | None
    val_map50_95: float | None
    threshold: float
    seconds: float
    main_process: bool  # False in the further processes of a distributed run


def train(
    model: StrPath | None = None,
    data: StrPath | None = None,
    *,
    split_file: StrPath | None = None,
    groups: StrPath | None = None,
    fractions: Sequence[float] | None = None,
    drop_classes: Sequence[str] | None = None,
    assume_good: bool = False,
    size: int | None = None,
    scale: float | None = None,
    batch: int | None = None,
    epochs: int | None = None,
    minutes: float | None = None,
    seed: int | None = None,
    weights: StrPath | None = None,
    work_dir: StrPath | None = None,
    resume: bool = False,
    device: str | None = None,
    precision: str | None = None,
    cfg_options: Mapping[str, Any] | None = None,
    launcher: str = "none",
    started: float | None = None,
) -> TrainResult:
    """Train a model, given by name or config path, on a dataset as its owner saved it.

    An argument that is left out comes from the config or follows from the data. With ``resume`` it
    comes from the run, and an argument that contradicts the run is refused. ``minutes`` count from
    ``started``, a reading of ``time.monotonic``, or else from this call.
    """
    started = started or time.monotonic()
    keep_freed_memory()
    if weights and Path(weights).is_dir():
        weights = Path(weights) / BEST
    if weights and not model:
        model, changes = model_of(Path(weights))
        cfg_options = changes | dict(cfg_options or {})
    arguments = dict(
        data=data,
        split_file=split_file,
        groups=groups,
        fractions=fractions,
        drop_classes=drop_classes,
        assume_good=assume_good or None,
        size=size,
        scale=scale,
        batch=batch,
        epochs=epochs,
        minutes=minutes,
        seed=seed,
        weights=weights,
        work_dir=work_dir,
        precision=precision,
    )
    options = as_options(arguments, cfg_options)
    name = find_config(model or DEFAULT_MODEL).stem
    request = load_request(model or DEFAULT_MODEL, options)

    with ExitStack() as stack:
        stack.enter_context(redirect_stdout(sys.stderr))  # mmengine logs to standard output
        stack.enter_context(process_group(launcher, device))
        folders = [Path(request.work_dir or default_folder(name, resume=resume)).resolve()]
        broadcast_object_list(folders)
        folder = folders[0]
        if resume and not (folder / LAST).exists():
            raise InputError(
                f"{folder}: holds no {LAST} to resume. Check --work-dir, or start without --resume."
            )
        fresh = None if resume else requested_dataset(request, folder)  # bad data must leave no folder behind
        if is_main_process():
            stack.enter_context(claim(folder, resume=resume, split_file=request.data.split_file))
        if fresh:
            resumed, dataset = None, fresh
        else:
            resumed = open_checkpoint(folder / LAST)
            request, dataset = reopen(resumed, model, options, folder)
            stack.enter_context(distrusting(resumed.record.config, resumed.checkpoint))
        if resumed and resumed.record.finished:
            logger.info("%s has already finished.", folder)
            if is_main_process():
                write_record(folder, open_checkpoint(folder / BEST).record)
        else:
            compute = choose_compute(device, request.precision)
            record = resumed.record if resumed else plan(name, options, request, dataset, compute)
            _run(folder, record, dataset, compute, resumed, started)
        barrier()
        return _result(open_checkpoint(folder / BEST))


def _run(
    folder: Path, record: Record, dataset: Dataset, compute: Compute, resumed: Run | None, started: float
) -> None:
    config = override(Config(record.config), {"work_dir": str(folder)})
    preprocessing = Preprocessing.from_dict(record.preprocessing)
    if is_main_process():
        logger.info("%s %s on %s.", "Resuming" if resumed else "Training", record.model, compute)
        for line in choices(config):
            logger.info("  %s", line)
    barrier()  # the main process has made the folder
    with closing(ImageStore(compute.device, config.data.cache_megabytes * 2**20, folder)) as store:
        augmentation, good_ratio = Augmentation(**config.augmentation), config.train_dataloader.good_ratio
        scenes = SceneDataset(store, dataset.classes, preprocessing.size, augmentation, good_ratio)
        training = dataset.subset("train")
        judged = judged_samples(dataset, preprocessing) if is_main_process() else []
        paths = [dataset.path(sample) for sample in training + judged]
        with closing(Lanes(choose_compute("cpu"), min(8, torch.get_num_threads()))) as lanes:
            images = iter(progress(lanes.map(preprocessing.read, paths), "Reading images", total=len(paths)))
            for sample in training:
                scenes.add(sample, *next(images))
            stored = [
                (sample, store.append(image)) for sample, (image, _) in zip(judged, images, strict=True)
            ]

        batch = config.optim_wrapper.effective_batch
        sampler = UpdateSampler(len(scenes), batch, config.randomness.seed, *get_dist_info())
        # With a generator of its own, starting an epoch draws nothing from the process's.
        loader = DataLoader(scenes, batch_sampler=sampler, collate_fn=list, generator=torch.Generator())
        keeper = Keeper(folder, record, dataset, store, stored, resumed)
        with closing(DefectRunner(config, loader, keeper, compute, started, resumed is not None)) as runner:
            runner.train()


def _result(best: Run) -> TrainResult:
    record = best.record
    return TrainResult(
        work_dir=best.folder,
        checkpoint=best.checkpoint,
        classes=record.classes,
        epochs=len(record.history),
        best_epoch=record.best_epoch or 0,
        val_map50=record.best_scores.get("map50"),
        val_map50_95=record.best_scores.get("map50_95"),
        threshold=record.threshold,
        seconds=record.history[-1]["seconds"],
        main_process=is_main_process(),
    )
