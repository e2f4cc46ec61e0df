"""The folder that ``export`` writes: a model, and all that is needed to reproduce a run's answers."""

import hashlib
import json
import shutil
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

import msgspec

from mmdefect.data.preprocessing import Preprocessing
from mmdefect.errors import InputError
from mmdefect.files import StrPath, write_atomically
from mmdefect.geometry.suppression import Suppression
from mmdefect.line.frames import Limits
from mmdefect.line.rules import Rules, read_rules
from mmdefect.progress import logger

FORMAT_VERSION = 1
MODEL, MANIFEST, RULES, CHECKSUMS = "model.onnx", "bundle.json", "thresholds.yaml", "SHA256SUMS"
Precision = Literal["float32", "bfloat16"]


@dataclass(frozen=True)
class Manifest:
    """The contents of ``bundle.json``."""

    format_version: int
    classes: tuple[str, ...]
    preprocessing: Preprocessing
    suppression: Suppression
    usual_input: tuple[int, int, int]  # the network's commonest height, width and channels
    precision: Precision  # the lowest that has been verified
    frame_limits: Limits
    source: dict[str, Any]  # the run that it came from
    calibration: dict[str, Any]  # the thresholds as exported, the promise, and the rates on test images


@dataclass(frozen=True)
class Bundle:
    """An opened bundle."""

    manifest: Manifest
    graph: bytes
    rules: Rules
    id: str = ""  # a hash of the model and the manifest
    rules_id: str = ""  # a hash of the thresholds in force


def check_free(folder: Path) -> None:
    """Refuse a place that holds anything: a line may be running on it, with thresholds that someone has tuned."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder}: already exists. Export under another name, or remove it first.")


def write_bundle(folder: Path, bundle: Bundle) -> None:
    """Make the folder appear whole or not at all."""
    check_free(folder)
    files = {
        MODEL: bundle.graph,
        MANIFEST: msgspec.json.format(msgspec.json.encode(bundle.manifest), indent=1),
    }
    files |= {
        CHECKSUMS: _checksums(files).encode(),
        RULES: bundle.rules.to_yaml(bundle.manifest.classes).encode(),
    }
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent, prefix=".partial-") as temporary:
        draft = Path(temporary) / "bundle"
        for name, content in files.items():
            write_atomically(draft / name, content)
        if folder.exists():
            folder.rmdir()
        shutil.move(draft, folder)


def open_bundle(place: StrPath) -> Bundle:
    """Open a bundle, having checked that nothing but its thresholds has changed."""
    folder = Path(place)
    for name in (MANIFEST, MODEL, CHECKSUMS, RULES):
        if not (folder / name).is_file():
            raise InputError(
                f"{folder}: holds no {name}. Give the whole folder that `mmdefect export` wrote."
            )
    files = {name: (folder / name).read_bytes() for name in (MODEL, MANIFEST)}
    checksums = _checksums(files)
    stated = (folder / CHECKSUMS).read_bytes().splitlines()
    for name, line in zip(files, checksums.encode().splitlines(), strict=True):
        if line not in stated:
            raise InputError(f"{folder / name}: differs from its checksum. Copy or export the bundle again.")
    try:
        version = msgspec.json.decode(files[MANIFEST], type=dict).get("format_version")
        if version != FORMAT_VERSION:
            raise InputError(f"{folder}: is a bundle of format {version}. Upgrade mmdefect to use it.")
        manifest = msgspec.json.decode(files[MANIFEST], type=Manifest)
    except msgspec.DecodeError as error:
        raise InputError(
            f"{folder / MANIFEST}: cannot be read ({error}). Export the bundle again."
        ) from error

    bundle = Bundle(
        manifest, files[MODEL], read_rules(folder / RULES, manifest.classes), _short_hash(checksums)
    )
    edited, exported = bundle.rules.by_class(manifest.classes), manifest.calibration["thresholds"]
    if any(row["review"] > exported[name]["review"] or row["min_size"] for name, row in edited.items()):
        logger.warning(
            "%s: passes more parts than when exported. The escape rate may be higher.", folder / RULES
        )
    return replace(bundle, rules_id=_short_hash(json.dumps(edited)))


def _checksums(files: dict[str, bytes]) -> str:
    """Return what ``sha256sum`` would print."""
    return "".join(f"{hashlib.sha256(content).hexdigest()}  {name}\n" for name, content in files.items())


def _short_hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]
