"""Reading a config, with overrides."""

import ast
from collections.abc import Iterator, Mapping
from typing import Any

from mmengine import Config

import mmdefect.registry  # noqa: F401  (makes `mmdefect::` bases resolve)
from mmdefect.config.catalogue import find_config
from mmdefect.errors import InputError, suggestion
from mmdefect.files import StrPath


def load_config(model: StrPath, options: Mapping[str, Any] | None = None) -> Config:
    """Read a shipped config by name, or any config by path, and apply ``options`` to it."""
    path = find_config(model)
    try:
        config = Config.fromfile(path)
    except Exception as error:  # a config is a program, and can fail in any way
        raise InputError(f"{path}: not a usable config ({type(error).__name__}: {error})") from error
    if not isinstance(config.get("model"), dict):
        raise InputError(f"{path}: defines no `model`. Inherit from a config that `mmdefect models` lists.")
    return override(config, options or {})


def override(config: Config, options: Mapping[str, Any]) -> Config:
    """Return a copy with ``options`` set. Their keys are dotted, as for ``--cfg-options``."""
    for key in options:
        section = key.partition(".")[0]
        if section not in config:
            raise InputError(
                f"The config has no setting {section!r}, so {key} would change nothing."
                f"{suggestion(section, config)} Its sections are {', '.join(sorted(config))}."
            )
    changed = Config(config.to_dict())
    try:
        changed.merge_from_dict(dict(options))
    except (KeyError, TypeError) as error:
        raise InputError(f"The options {', '.join(options)} do not fit the config: {error}") from error
    return changed


def sections(node: Any) -> Iterator[dict[str, Any]]:
    """Yield every dictionary in a config, however deep."""
    if isinstance(node, dict):
        yield node
        node = list(node.values())
    if isinstance(node, list | tuple):
        for child in node:
            yield from sections(child)


def as_plain(config: Config) -> dict[str, Any]:
    """Return a config as literals, the only form in which it is stored."""
    values = config.to_dict()
    for name, value in values.items():
        try:
            ast.literal_eval(repr(value))
        except (SyntaxError, ValueError) as error:
            raise InputError(
                f"The config's `{name}` holds something other than plain values, so it cannot be saved with the "
                "run. Name parts by their registered type, and write paths and numbers as literals."
            ) from error
    return values
