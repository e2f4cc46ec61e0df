"""Turning the arguments of ``train`` into config options, and telling whether two requests are the same."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from mmengine import Config

from mmdefect.config.catalogue import CONFIG_FOLDER
from mmdefect.config.loading import load_config, override
from mmdefect.errors import InputError, suggestion
from mmdefect.files import StrPath

_OPTION_OF = {
    "data": "data.root",
    "split_file": "data.split_file",
    "groups": "data.groups",
    "fractions": "data.fractions",
    "drop_classes": "data.drop_classes",
    "assume_good": "data.assume_good",
    "size": "preprocessing.size",
    "scale": "preprocessing.scale",
    "batch": "train_dataloader.batch_size",
    "epochs": "train_cfg.max_epochs",
    "minutes": "train_cfg.max_minutes",
    "seed": "randomness.seed",
    "weights": "load_from",
    "work_dir": "work_dir",
    "precision": "precision",
}
# These may change between attempts. The data's fingerprint vouches for what the paths lead to.
MOVABLE = ("data.root", "data.split_file", "data.groups", "data.cache_megabytes", "work_dir", "load_from")


def as_options(arguments: Mapping[str, Any], cfg_options: Mapping[str, Any] | None) -> dict[str, Any]:
    """Return the config options that the given arguments stand for. An argument overrules ``cfg_options``."""
    options = dict(cfg_options or {})
    options.update(
        {_OPTION_OF[name]: value for name, value in arguments.items() if value not in (None, (), [])}
    )
    lengths = ("train_cfg.max_epochs", "train_cfg.max_minutes")
    if any(options.get(key) is not None for key in lengths):  # either replaces the config's own length
        options = {**dict.fromkeys(lengths), **options}
    return {
        key: os.fspath(value) if isinstance(value, os.PathLike) else value for key, value in options.items()
    }


def load_request(model: StrPath, options: Mapping[str, Any]) -> Config:
    """Return a model's config with ``options``. One that holds only a ``model`` gets the usual recipe."""
    config, recipe = load_config(model), Config.fromfile(CONFIG_FOLDER / "_base_" / "recipe.py").to_dict()
    foreign = [name for name in ("val_dataloader", "test_dataloader", "val_evaluator") if config.get(name)]
    if foreign or "dataset" in config.get("train_dataloader", {}):
        raise InputError(
            f"{model}: has MMYOLO's own data loaders, which mmdefect does not run. Keep only its `model` in a "
            "config, and name the dataset with --data."
        )
    request = override(Config({**recipe, **config.to_dict()}), options)
    for section in ("data", "preprocessing", "augmentation", "train_dataloader", "train_cfg", "randomness"):
        for name in request[section].keys() - {*recipe[section], "_scope_"}:
            raise InputError(
                f"{model}: there is no setting {section}.{name}.{suggestion(name, recipe[section])} "
                f"That section has {', '.join(recipe[section])}."
            )
    return with_absolute_paths(request)


def with_absolute_paths(request: Config) -> Config:
    """Return a request that means the same from any working folder."""
    paths = {f"data.{name}": request.data[name] for name in ("root", "split_file", "groups")}
    paths["load_from"] = request.load_from
    found = {
        key: path for key, path in paths.items() if path not in (None, "demo", "none") and Path(path).exists()
    }
    return override(request, {key: str(Path(path).resolve()) for key, path in found.items()})


def differences(first: Any, second: Any, key: str = "") -> Iterator[tuple[str, str]]:
    """Yield the key and a description of each setting that has changed, movable ones aside."""
    if isinstance(first, dict) and isinstance(second, dict):
        for name in {**first, **second}:
            yield from differences(first.get(name), second.get(name), f"{key}.{name}".lstrip("."))
    elif key not in MOVABLE and _as_lists(first) != _as_lists(second):
        yield key, f"{key} was {first!r} and is now {second!r}"


def _as_lists(value: Any) -> Any:
    return [_as_lists(item) for item in value] if isinstance(value, list | tuple) else value
