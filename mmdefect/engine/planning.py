"""Deciding what a training will do: planning a new run, or checking that a stored one can go on."""

from pathlib import Path
from typing import Any

from mmengine import Config
from mmengine.dist import get_world_size

from mmdefect.config.binding import bind
from mmdefect.config.loading import as_plain, override
from mmdefect.config.request import differences, load_request, with_absolute_paths
from mmdefect.data.dataset import Dataset
from mmdefect.data.fingerprint import fingerprint
from mmdefect.data.intensity import learn_intensity
from mmdefect.data.preparation import prepare_dataset
from mmdefect.data.preprocessing import Brightness, Preprocessing
from mmdefect.engine.device import Compute
from mmdefect.engine.run import Record, Run
from mmdefect.engine.run_folder import new_record
from mmdefect.errors import InputError
from mmdefect.files import StrPath


def requested_dataset(request: Config, folder: Path) -> Dataset:
    """Return the audited and split dataset that a request names."""
    settings, seed = request.data, request.randomness.seed
    if not settings.root:
        raise InputError("Say which dataset to train on, with --data.")
    if not isinstance(seed, int) or seed < 0:
        raise InputError(f"The seed must be a whole number of at least 0, not {seed!r}.")
    names = ("split_file", "groups", "fractions", "drop_classes", "assume_good")
    split_seed = seed if settings.split_seed is None else settings.split_seed
    dataset = prepare_dataset(settings.root, seed=split_seed, **{name: settings[name] for name in names})
    dataset.outside(folder)
    return dataset


def reopen(run: Run, model: StrPath | None, options: dict[str, Any], folder: Path) -> tuple[Config, Dataset]:
    """Return the run's request and dataset, having checked that nothing but their places has changed."""
    record = run.record
    if model:
        request = load_request(model, record.options | options)
    else:
        request = with_absolute_paths(override(Config(record.request), options))
    # Naming a value that the run derived for itself changes nothing.
    new = dict(differences(record.config, as_plain(request)))
    changes = [new[key] for key, _ in differences(record.request, as_plain(request)) if key in new]
    if record.hardware["processes"] != get_world_size():
        changes.append(f"it ran in {record.hardware['processes']} processes")
    if changes:
        raise InputError(
            f"{folder}: cannot be resumed: {changes[0]}. Undo that, or start a new run with --weights."
        )
    dataset = (
        requested_dataset(request, folder)
        if "data.split_file" in options
        else run.dataset(options.get("data.root"))
    )
    if fingerprint(dataset) != record.data["fingerprint"]:
        raise InputError(
            f"{dataset.root}: its images, labels or split have changed since {folder} began, so that cannot be "
            "resumed. Start a new run from it with --weights."
        )
    if "data.root" in options:
        record.request["data"]["root"] = request.data.root
    return request, dataset


def plan(name: str, options: dict[str, Any], request: Config, dataset: Dataset, compute: Compute) -> Record:
    """Return the record of a new run, with everything chosen that the request leaves open."""
    config = bind(request, dataset, get_world_size(), gpu=compute.device.type == "cuda")
    settings = config.preprocessing
    try:
        brightness = Brightness(**settings.brightness) if settings.brightness else None
    except TypeError as error:
        raise InputError(f"The config's brightness has an unknown setting: {error}") from error
    intensity = learn_intensity(dataset, dataset.subset("train"))
    preprocessing = Preprocessing(
        settings.size,
        intensity,
        brightness,
        "fixed_size" in config,
        max(max(sample.size_hw) for sample in dataset.subset("train")),
        settings.scale,
    )
    return new_record(name, options, request, config, dataset, preprocessing, compute)
