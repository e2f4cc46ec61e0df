"""Find surface defects on manufactured parts.

Every command is also a function here, with the same arguments::

    import mmdefect

    run = mmdefect.train("dsl_yolo", data="photos", epochs=30)
    print(mmdefect.test(run.work_dir).map50)

Each is imported on first use, so that checking a dataset never loads torch.
"""

import sys
from importlib import import_module
from typing import Any

from mmdefect.errors import InputError
from mmdefect.version import __version__

_HOMES = {
    "Inspector": "mmdefect.line.inspector",
    "check": "mmdefect.data.api",
    "convert": "mmdefect.data.api",
    "demo": "mmdefect.engine.demonstration",
    "export": "mmdefect.engine.exporting",
    "inspect": "mmdefect.line.api",
    "models": "mmdefect.config.catalogue",
    "predict": "mmdefect.engine.prediction",
    "profile": "mmdefect.engine.profiling",
    "score": "mmdefect.evaluation.api",
    "serve": "mmdefect.line.serving",
    "split": "mmdefect.data.api",
    "study": "mmdefect.studies.api",
    "test": "mmdefect.engine.testing",
    "train": "mmdefect.engine.training",
}

__all__ = ["InputError", "__version__", *_HOMES]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'mmdefect' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__


if sys.modules.get("mmengine"):  # an OpenMMLab program, for instance through a config's `custom_imports`
    import_module("mmdefect.registry")
