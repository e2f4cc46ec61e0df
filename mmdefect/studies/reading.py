"""Finding and reading study files and the papers' figures."""

from pathlib import Path
from typing import Any, TypeVar

from pydantic import ValidationError

from mmdefect.config.catalogue import CONFIG_FOLDER
from mmdefect.data.documents import DocumentError, read_yaml
from mmdefect.errors import InputError, suggestion
from mmdefect.files import StrPath
from mmdefect.studies.spec import Published, Section, StudySpec

Checked = TypeVar("Checked", bound=Section)

STUDY_FOLDER = CONFIG_FOLDER / "studies"
PUBLISHED_FOLDER = STUDY_FOLDER / "_published"
MAX_VALUES = 20_000  # in a file, with its aliases written out


def shipped_studies() -> dict[str, Path]:
    """Return the shipped study files by name, such as ``cpu/neu_det``."""
    paths = sorted(path for path in STUDY_FOLDER.rglob("*.yaml") if path.parent != PUBLISHED_FOLDER)
    return {path.relative_to(STUDY_FOLDER).with_suffix("").as_posix(): path for path in paths}


def find_study(study: StrPath) -> tuple[str, Path]:
    """Return the name and the file of a study, given by path or by a shipped study's name."""
    shipped, name = shipped_studies(), str(study).removesuffix(".yaml")
    path = Path(study) if Path(study).is_file() else shipped.get(name)
    if path is None:
        raise InputError(
            f"{study} is neither a file nor a shipped study.{suggestion(name, shipped)} "
            f"The shipped ones are {', '.join(shipped)}."
        )
    path = path.resolve()
    return next((name for name, file in shipped.items() if file == path), path.stem), path


def read_study(path: Path) -> StudySpec:
    """Read and check a study file."""
    return _read(path, StudySpec)


def read_published(name: str, home: Path) -> Published:
    """Read a shipped table of a paper's figures by name, or any by its path from ``home``."""
    shipped = {path.stem: path for path in PUBLISHED_FOLDER.glob("*.yaml")}
    path = shipped.get(name, home / name)
    if not path.is_file():
        raise InputError(
            f"{name} is neither a file beside the study nor a shipped table of published figures: "
            f"{', '.join(sorted(shipped))}."
        )
    return _read(path, Published)


def checked(kind: type[Checked], content: Any, source: object) -> Checked:
    """Return ``content`` as a section, or raise an error that names the first fault's place in ``source``."""
    try:
        return kind.model_validate(content)
    except ValidationError as error:
        fault = error.errors()[0]
        place = [f"entry {part + 1}" if isinstance(part, int) else part for part in fault["loc"]]
        found = f", not {fault['input']!r:.60}" if isinstance(fault["input"], str | int) else ""
        message = fault["msg"].removeprefix("Value error, ") + found
        stop = "" if message.endswith((".", "?")) else "."
        raise InputError(f"{', '.join([str(source), *place])}: {message}{stop}") from error


def _read(path: Path, kind: type[Checked]) -> Checked:
    try:
        content = read_yaml(path)
    except DocumentError as error:
        raise error.naming(path) from error
    if not isinstance(content, dict):
        needed = [name for name, field in kind.model_fields.items() if field.is_required()]
        raise InputError(f"{path}: must hold the keys {' and '.join(needed)}.")
    values: list[Any] = [content]
    for value in values:
        values += value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
        if len(values) > MAX_VALUES:
            raise InputError(f"{path}: holds over {MAX_VALUES:,} values. Split it into several files.")
    return checked(kind, content, path)
