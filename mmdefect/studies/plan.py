"""Expanding a study into runs. A run's folder follows from all that decides its result."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mmengine import Config

from mmdefect.config.catalogue import find_config
from mmdefect.config.loading import as_plain, override
from mmdefect.config.request import MOVABLE, as_options, load_request
from mmdefect.data.fingerprint import content_digest
from mmdefect.errors import InputError
from mmdefect.files import write_atomically
from mmdefect.studies.identity import key_of, keyed_folder
from mmdefect.studies.protocol import Protocol
from mmdefect.studies.run_files import REQUEST
from mmdefect.studies.spec import DatasetSpec, ModelSpec, Settings, StudySpec
from mmdefect.studies.splits import SharedSplit, share_split

# A shared split has already used these.
_SPENT = dict.fromkeys(("data.groups", "data.fractions", "data.split_seed")) | {"data.drop_classes": ()}


@dataclass(frozen=True, eq=False)
class Job:
    """One model on one dataset with one seed."""

    dataset: str
    model: str  # the row's name
    seed: int
    config: str  # the config's name
    request: dict[str, Any]
    classes: int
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
        folder = self.folder / REQUEST
        name = min(folder.glob("*.py"), default=folder / f"{self.config}.py")
        write_atomically(name, "".join(f"{section} = {value!r}\n" for section, value in config.items()))


@dataclass(frozen=True)
class Plan:
    """A study's runs, every model's first seed before any second one."""

    spec: StudySpec
    splits: dict[str, SharedSplit]
    jobs: list[Job]


def make_plan(
    spec: StudySpec, home: Path, data_root: Path, work: Path, overrides: Settings, seeds: list[int] | None
) -> Plan:
    """Expand a study whose file lies in ``home``. ``overrides`` and ``seeds`` overrule the file."""
    configs = {model.name: _locate(model.model, home) for model in spec.models}
    bases = {name: load_request(path, {}) for name, path in configs.items()}
    splits, turns = {}, []
    for dataset in spec.datasets:
        protocol = Protocol.of(_locate(dataset.protocol, home)) if dataset.protocol else Protocol()
        split = splits[dataset.name] = share_split(dataset, protocol.data, data_root, work)
        for model in spec.models:
            request = _request(bases[model.name], protocol, split, [spec, dataset, model, overrides])
            turns += [
                (turn, _job(dataset, model, seed, configs[model.name].stem, request, split, work))
                for turn, seed in enumerate(seeds or model.seeds or spec.seeds)
            ]
    return Plan(spec, splits, [job for _, job in sorted(turns, key=lambda each: each[0])])


def _locate(config: str, home: Path) -> Path:
    return find_config(home / config if config.endswith(".py") else config)


def _request(base: Config, protocol: Protocol, split: SharedSplit, levels: list[Settings]) -> Config:
    request = override(base, protocol.options_for(base.model))
    for level in levels:
        for key in level.cfg_options:
            if key.partition(".")[0] in ("data", "work_dir", "randomness") and key not in _FREE:
                raise InputError(f"cfg_options cannot set {key}: the study does. Use its own keys for that.")
        arguments = dict(size=level.size, epochs=level.epochs, batch=level.batch)
        request = override(request, as_options(arguments, level.cfg_options))
    options = _SPENT | as_options(split.arguments, None) | {"work_dir": None}
    if "fixed_size" in request:
        options["preprocessing.size"] = request.fixed_size
    if request.load_from and Path(request.load_from).is_file():
        options["load_from"] = str(Path(request.load_from).resolve())
    return override(request, options)


_FREE = ("data.cache_megabytes", "randomness.deterministic")


def _job(
    dataset: DatasetSpec,
    model: ModelSpec,
    seed: int,
    config: str,
    request: Config,
    split: SharedSplit,
    work: Path,
) -> Job:
    request = override(request, {"randomness.seed": seed})
    key = key_of([_settings(request), split.fingerprint])
    folder = keyed_folder(work / "runs", f"{dataset.name}-{config}-seed{seed}", key)
    return Job(dataset.name, model.name, seed, config, as_plain(request), len(split.classes), folder)


def _settings(request: Config) -> Mapping[str, Any]:
    """Return the request with the content of its starting weights, and without the places of its files."""
    start = request.load_from
    if start and Path(start).is_file():
        start = content_digest(Path(start).read_bytes())
    return as_plain(override(request, dict.fromkeys(MOVABLE) | {"load_from": start}))
