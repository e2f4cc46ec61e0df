"""The shipped configs, by name. Nothing here imports mmengine."""

from dataclasses import dataclass
from pathlib import Path

from mmdefect.errors import InputError, suggestion
from mmdefect.files import StrPath

_PACKAGE = Path(__file__).resolve().parents[1]
# A wheel holds the folder inside the package; a checkout holds it beside the package.
CONFIG_FOLDER = _PACKAGE / "configs" if (_PACKAGE / "configs").is_dir() else _PACKAGE.parent / "configs"


@dataclass(frozen=True)
class ModelEntry:
    """A shipped config. Its name is the file's, and its summary is the file's first line."""

    name: str
    config: Path
    summary: str


def models() -> list[ModelEntry]:
    """List the names that ``train`` and ``profile`` accept."""
    return [
        ModelEntry(path.stem, path, path.read_text(encoding="utf-8").partition("\n")[0].removeprefix("# "))
        for path in sorted(CONFIG_FOLDER.rglob("*.py"), key=lambda path: (path.parent.parts, path.stem))
        if not any(part.startswith("_") for part in path.relative_to(CONFIG_FOLDER).parts)
    ]


def find_config(model: StrPath) -> Path:
    """Return the config file that a model name or a path stands for."""
    shipped = {entry.name: entry.config for entry in models()}
    path = shipped.get(str(model), Path(model))
    if not path.is_file():
        raise InputError(
            f"{model} is neither a config file nor a model name.{suggestion(path.stem, shipped)} "
            "`mmdefect models` lists the names."
        )
    return path
