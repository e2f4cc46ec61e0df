"""The checkpoint file: tensors and plain values only, so that opening one can never run code."""

import io
import os
import pickle
import sys
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import Any, NoReturn

import torch
from torch import Tensor, nn

from mmdefect._compat import without_import_paths
from mmdefect.config.loading import sections
from mmdefect.errors import InputError
from mmdefect.files import write_atomically

FORMAT_VERSION = 1
IMPORTS_VARIABLE = "MMDEFECT_IMPORTS"


def write_checkpoint(path: Path, content: Mapping[str, Any]) -> None:
    """Save atomically: a kill or a full disk leaves the file that was there."""
    buffer = io.BytesIO()
    torch.save({"mmdefect_format": FORMAT_VERSION, **content}, buffer)
    write_atomically(path, buffer.getbuffer())


def read_tensors(path: Path) -> dict[str, Any]:
    """Read any PyTorch file that holds a dictionary of tensors and plain values."""
    if not path.is_file():
        raise InputError(
            f"{path}: no such file. Give a run folder or a checkpoint that `mmdefect train` wrote."
        )
    stored = io.BytesIO(path.read_bytes())  # once, because a training may replace the file at any moment
    try:
        if zipfile.ZipFile(stored).testzip():  # torch writes checksums, but never reads them
            raise zipfile.BadZipFile
        stored.seek(0)
        content = torch.load(stored, map_location="cpu", weights_only=True)
    except pickle.UnpicklingError as error:
        raise InputError(
            f"{path}: not a file of tensors and plain values, so opening it could run code. "
            "Give a checkpoint that `mmdefect train` wrote."
        ) from error
    except Exception as error:  # a damaged archive fails in many ways
        raise InputError(f"{path}: damaged, or not a checkpoint. Copy it again from its run.") from error
    if not isinstance(content, dict):
        raise InputError(f"{path}: not a checkpoint. Give one that `mmdefect train` wrote.")
    return content


def read_checkpoint(path: Path) -> dict[str, Any]:
    """Read one of our checkpoints."""
    content = read_tensors(path)
    version = content.get("mmdefect_format")
    if version is None:
        raise InputError(
            f"{path}: not written by mmdefect. To start from it, use `mmdefect train --weights`."
        )
    if version != FORMAT_VERSION:
        raise InputError(f"{path}: has format {version}, which needs a newer mmdefect. Upgrade this one.")
    return content


def load_strictly(model: nn.Module, weights: Mapping[str, Tensor], source: Path) -> None:
    """Load weights that fit exactly. mmengine would warn, and leave a part of the model random."""
    shapes = {name: tensor.shape for name, tensor in model.state_dict().items()}
    saved = {name: tensor.shape for name, tensor in weights.items()}
    misfits = [name for name in {**shapes, **saved} if shapes.get(name) != saved.get(name)]
    if misfits:
        raise InputError(
            f"{source}: a checkpoint of another model: {len(misfits)} tensors do not fit the config, the first "
            f"being {misfits[0]}. Give the config that it was trained with, or none."
        )
    model.load_state_dict(weights)


@contextmanager
def distrusting(config: Any, source: Path) -> Iterator[None]:
    """Within this, a config that came out of a checkpoint can build registered parts and nothing else.

    A stored ``custom_imports`` is not followed: the user names such modules in ``MMDEFECT_IMPORTS``.
    """

    def refuse(name: str) -> NoReturn:
        raise InputError(
            f"{source}: needs the part {name!r}, which is not registered. If it is yours, set "
            f"{IMPORTS_VARIABLE} to the module that defines it."
        )

    for module in os.environ.get(IMPORTS_VARIABLE, "").replace(",", " ").split():
        try:
            import_module(module)
        except ImportError as error:
            raise InputError(
                f"{IMPORTS_VARIABLE} names {module}, which cannot be imported: {error}"
            ) from error
    for section in sections(config):
        names = [section.get("type"), section.get("constructor"), f"{section.get('_scope_', 'mmdefect')}.*"]
        for name in map(str, names):
            if "." in name and name.partition(".")[0] not in {
                "mmdet",
                *sys.modules,
            }:  # mmengine would import it
                refuse(name)
    with without_import_paths() as unknown:
        try:
            yield
        except (InputError, KeyError):
            if unknown:
                refuse(unknown[-1])
            raise
