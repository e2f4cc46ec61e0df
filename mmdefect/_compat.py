"""Every patch to a dependency. Importing this module applies them, once in each process."""

import importlib.util
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import ModuleType
from typing import Any, NoReturn

import huggingface_hub.constants as hub
import mmengine.config.config as mmengine_config
import mmengine.registry.registry as mmengine_registry

from mmdefect.config.catalogue import CONFIG_FOLDER


class _MissingOps(ModuleType):
    """Stands in for ``mmcv._ext``, which mmcv-lite leaves out although mmdet's models import it."""

    @staticmethod
    def nms(boxes: Any, scores: Any, iou_threshold: float, offset: int = 0) -> Any:
        import torchvision

        boxes = boxes.float().clone()  # torchvision refuses bfloat16
        boxes[:, 2:] += offset  # with offset 1, a side is x2 - x1 + 1 long
        return torchvision.ops.nms(boxes, scores.float(), iou_threshold)

    def __getattr__(self, name: str) -> Callable[..., NoReturn]:
        if name.startswith("__"):
            raise AttributeError(name)

        def missing(*args: Any, **kwargs: Any) -> NoReturn:
            raise NotImplementedError(
                f"mmcv-lite has no compiled op {name!r}; choose a part that needs none."
            )

        return missing


def _supply_missing_ops() -> None:
    name = "mmcv._ext"
    if name not in sys.modules and importlib.util.find_spec(name) is None:
        module = _MissingOps(name)
        module.__spec__ = ModuleSpec(name, loader=None)  # no loader: mmengine then knows that ops are absent
        sys.modules[name] = module


def _find_configs_without_pkg_resources() -> None:
    """Make ``mmyolo::`` and ``mmdefect::`` bases work; mmengine's own lookup needs an old setuptools."""
    stock_lookup = mmengine_config.Config._get_cfg_path

    def installed_path(package: str) -> str:
        spec = importlib.util.find_spec(package)
        if spec is None or spec.origin is None:
            raise ModuleNotFoundError(f"{package} is not installed")
        return str(Path(spec.origin).parent)

    def lookup(base: str, filename: str) -> tuple[str, str | None]:
        scope, _, relative = base.partition("::")
        return (str(CONFIG_FOLDER / relative), scope) if scope == "mmdefect" else stock_lookup(base, filename)

    mmengine_config.is_installed = lambda package: importlib.util.find_spec(package) is not None
    mmengine_config.get_installed_path = installed_path
    mmengine_config.Config._get_cfg_path = staticmethod(lookup)


@contextmanager
def without_import_paths() -> Iterator[list[str]]:
    """Stop registries from taking an unknown ``type`` for an import path, such as ``os.system``, and calling it.

    Yields the list of the names that were not found.
    """
    unknown: list[str] = []
    stock_lookup = mmengine_registry.get_object_from_string
    mmengine_registry.get_object_from_string = unknown.append
    try:
        yield unknown
    finally:
        mmengine_registry.get_object_from_string = stock_lookup


_supply_missing_ops()
_find_configs_without_pkg_resources()
# A timeout that is set to mean "never" overflows the poll of the hub's client, which then fails to connect.
hub.HF_HUB_ETAG_TIMEOUT = min(hub.HF_HUB_ETAG_TIMEOUT, 24 * 3600)
# Notices to the authors of mmdet and MMYOLO, on which a user cannot act.
warnings.filterwarnings("ignore", "torch.meshgrid: in an upcoming release", UserWarning)
warnings.filterwarnings("ignore", r"`torch\.cuda\.amp\.autocast", FutureWarning, "mmyolo")
