"""A paper's training protocol, taken from the config of its own run and applied to any model."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from mmdefect.config.loading import load_config
from mmdefect.config.request import load_request

_PLAIN_MODEL = "yolov8n"  # a protocol is how its config departs from this one, the network aside
_NOT_TRAINING = ("model", "data", "work_dir", "load_from")


@dataclass(frozen=True)
class Protocol:
    """Settings as dotted options. The empty protocol changes nothing."""

    data: dict[str, Any] = field(default_factory=dict)
    training: dict[str, Any] = field(default_factory=dict)
    assigner_type: str = ""
    assigner: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, config: Path) -> "Protocol":
        """Read the protocol of a config."""
        own, plain = load_request(config, {}).to_dict(), load_config(_PLAIN_MODEL).to_dict()
        training = {name: own[name] for name in plain if name in own and name not in _NOT_TRAINING}
        assigner, usual = (each["model"].get("train_cfg", {}).get("assigner", {}) for each in (own, plain))
        same_kind = assigner.get("type") == usual["type"]
        changes = dict(_changes(assigner, usual)) if same_kind else {}
        return cls(own["data"], dict(_changes(training, plain)), usual["type"], changes)

    def options_for(self, model: Mapping[str, Any]) -> dict[str, Any]:
        """Return the options that put the config with this ``model`` section under the protocol."""
        places = _places(model, self.assigner_type, "model")
        return self.training | {f"{at}.{key}": value for at in places for key, value in self.assigner.items()}


def _changes(new: Mapping[str, Any], old: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    for name, value in new.items():
        if isinstance(value, dict) and isinstance(old.get(name), dict):
            yield from ((f"{name}.{key}", item) for key, item in _changes(value, old[name]))
        elif value != old.get(name):
            yield name, value


def _places(section: Mapping[str, Any], kind: str, key: str) -> Iterator[str]:
    if section.get("type") == kind:
        yield key
    for name, value in section.items():
        if isinstance(value, dict):
            yield from _places(value, kind, f"{key}.{name}")
