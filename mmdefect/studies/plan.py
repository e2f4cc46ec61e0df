"""Expanding a study into runs. A run's folder follows from all that decides its result."""

import copy
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mmengine import Config

from mmdefect.config.binding import bind
from mmdefect.config.catalogue import find_config
from mmdefect.config.loading import as_plain, load_config, override
from mmdefect.config.request import MOVABLE, as_options, load_request
from mmdefect.data.fingerprint import content_digest
from mmdefect.errors import InputError
from mmdefect.files import write_atomically
from mmdefect.studies.identity import key_of, keyed_folder
from mmdefect.studies.protocol import Protocol
from mmdefect.studies.reading import read_published, read_study
from mmdefect.studies.run_files import request_file
from mmdefect.studies.spec import Overrides, Published, Settings, StudySpec
from mmdefect.studies.splits import SharedSplit, share_split

# A shared split has already used these.
_SPENT = dict.fromkeys(("data.groups", "data.fractions", "data.split_seed")) | {"data.drop_classes": ()}
_OWN_SECTIONS = ("data", "work_dir", "randomness")
_FREE = ("data.cache_megabytes", "randomness.deterministic")


@dataclass(frozen=True, eq=False)
class Job:
    """One model on one dataset with one seed."""

    dataset: str
    model: str  # the row's name
    seed: int
    config: str  # the config's name
    request: dict[str, Any]
    bound: Config  # with nothing left open, and shared by the row's seeds
    split: SharedSplit
    folder: Path

    def __str__(self) -> str:
        return f"{self.model} on {self.dataset}, seed {self.seed}"

    def write_request(self) -> None:
        """Save the whole config, so that editing a file while the study runs cannot change the run."""
        imports = self.request.get("custom_imports", {}).get("imports", [])
        imports = [imports] if isinstance(imports, str) else imports
        config = self.request | {
            "custom_imports": dict(imports=[*imports, "mmdefect.studies.curve"]),
            "custom_hooks": [*self.request["custom_hooks"], dict(type="HeldOutCurveHook")],
        }
        lines = [f"{section} = {value!r}\n" for section, value in config.items()]
        write_atomically(request_file(self.folder, self.config), "".join(lines))


@dataclass(frozen=True)
class Plan:
    """A study's runs, every model's first seed before any second one."""

    spec: StudySpec
    overrides: Overrides
    splits: dict[str, SharedSplit]
    published: dict[str, Published]  # for the datasets that have a paper's figures
    jobs: list[Job]


def make_plan(path: Path, data_root: Path, work: Path, overrides: Overrides) -> Plan:
    """Expand a study file, and check each run's settings before any run starts."""
    spec, home = read_study(path), path.parent
    configs = {model.name: _locate(model.model, home) for model in spec.models}
    published = {each.name: read_published(each.published, home) for each in spec.datasets if each.published}
    splits, turns = {}, []
    folders: dict[str, Path] = {}  # rows with the very same settings share a run
    for dataset in spec.datasets:
        protocol = Protocol.of(_locate(dataset.protocol, home)) if dataset.protocol else Protocol()
        split = splits[dataset.name] = share_split(dataset, protocol.data, data_root, work)
        for model in spec.models:
            config = configs[model.name]
            try:
                request = _request(config, protocol, split, [spec, dataset, model, overrides])
                bound = bind(request, split.dataset)
            except InputError as error:
                raise InputError(f"{path}, {model.name} on {dataset.name}: {error}") from error
            for turn, seed in enumerate(overrides.seeds or model.seeds or spec.seeds):
                seeded = override(request, {"randomness.seed": seed})
                key, name = key_of([_settings(seeded), split.fingerprint]), config.stem
                folder = folders.setdefault(
                    key, keyed_folder(work / "runs", f"{dataset.name}-{name}-seed{seed}", key)
                )
                turns.append(
                    (turn, Job(dataset.name, model.name, seed, name, as_plain(seeded), bound, split, folder))
                )
    return Plan(
        spec, overrides, splits, published, [job for _, job in sorted(turns, key=lambda each: each[0])]
    )


def _locate(config: str, home: Path) -> Path:
    return find_config(home / config if config.endswith(".py") else config)


def _request(config: Path, protocol: Protocol, split: SharedSplit, levels: list[Settings]) -> Config:
    base = load_config(config)
    options = protocol.options_for(base.model)
    for level in levels:
        for key in level.cfg_options:
            if key.partition(".")[0] in _OWN_SECTIONS and key not in _FREE:
                raise InputError(f"cfg_options cannot set {key}: the study does. Use its own keys for that.")
        given = as_options(dict(size=level.size, epochs=level.epochs, batch=level.batch), level.cfg_options)
        options = {key: value for key, value in options.items() if key not in given} | given
    options |= _SPENT | as_options(split.arguments, None) | {"work_dir": None}
    if "fixed_size" in base:
        options["preprocessing.size"] = base.fixed_size
    return load_request(config, copy.deepcopy(options))


def _settings(request: Config) -> Mapping[str, Any]:
    """Return the request with the content of its starting weights, and without the places of its files."""
    start = request.load_from
    if start and Path(start).is_file():
        start = content_digest(Path(start).read_bytes())
    return as_plain(override(request, dict.fromkeys(MOVABLE) | {"load_from": start}))
