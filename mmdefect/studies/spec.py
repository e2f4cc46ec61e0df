"""The study file: which models are trained on which datasets, with which seeds and settings."""

import ast
import re
from collections import Counter
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    NonNegativeInt,
    PositiveInt,
    ValidationError,
    model_validator,
)

from mmdefect.config.catalogue import CONFIG_FOLDER
from mmdefect.data.documents import DocumentError, read_yaml
from mmdefect.errors import InputError, suggestion
from mmdefect.files import StrPath

STUDY_FOLDER = CONFIG_FOLDER / "studies"
MAX_VALUES = 20_000  # in a file, with its aliases written out
_WORDS = {"true": True, "false": False, "null": None, "~": None, "": None}


def _typed(value: Any) -> Any:
    """Give text the type that it spells. YAML's own rules would leave ``1e-3`` as text."""
    if isinstance(value, dict):
        return {key: _typed(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_typed(item) for item in value]
    try:
        return _WORDS[value.lower()] if value.lower() in _WORDS else ast.literal_eval(value)
    except (ValueError, SyntaxError):
        return value


def _distinct(values: list[Any]) -> list[Any]:
    for value, count in Counter(getattr(each, "name", each) for each in values).items():
        if count > 1:
            raise ValueError(f"{value!r} is there {count} times, and each must be different")
    return values


def _short_for(key: str) -> BeforeValidator:
    return BeforeValidator(lambda value: {key: value} if isinstance(value, str) else value)


Seeds = Annotated[list[NonNegativeInt], Field(min_length=1), AfterValidator(_distinct)]
Text = Annotated[str, Field(min_length=1)]


class Section(BaseModel):
    """A part of the file, in which a mistyped key is an error."""

    model_config = ConfigDict(extra="forbid")

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: Any) -> Any:
        for key in given if isinstance(given, dict) else ():
            if key not in cls.model_fields:
                advice = suggestion(key, cls.model_fields) or f" Choose from {', '.join(cls.model_fields)}."
                raise ValueError(f"there is no key {key!r}.{advice}")
        return given


class Settings(Section):
    """What can be set for the study, a dataset or a model. The later of these wins."""

    size: PositiveInt | None = None
    epochs: PositiveInt | None = None
    batch: PositiveInt | None = None
    cfg_options: Annotated[dict[str, Any], AfterValidator(_typed)] = {}


class Augment(Section):
    """An offline-augmented copy of a dataset."""

    total: PositiveInt  # defective images, the originals included
    drop_good: bool = False
    order: Literal["after_split", "before_split"] = "after_split"


class DatasetSpec(Settings):
    """A dataset and its split. Paths are relative to the data folder."""

    path: Text
    name: str = ""
    protocol: Text | None = None
    published: Text | None = None  # a CSV of a paper's figures, relative to the study file
    split_file: Text | None = None
    test_pattern: re.Pattern[str] | None = None
    fractions: tuple[float, float, float] | None = None
    groups: Text | None = None
    split_seed: NonNegativeInt = 0
    drop_classes: list[str] | None = None
    assume_good: bool = False
    augment: Augment | None = None

    @model_validator(mode="after")
    def _complete(self) -> Self:
        ways = [name for name in ("split_file", "test_pattern", "fractions") if getattr(self, name)]
        if len(ways) > 1:
            raise ValueError(f"{' and '.join(ways)} both choose the split: keep one")
        if self.leaks and (self.split_file or self.test_pattern or self.groups):
            raise ValueError("augmenting before the split draws it at random: give only fractions")
        self.name = self.name or Path(self.path).name
        return self

    @property
    def leaks(self) -> bool:
        """Whether copies of one image can land on both sides of the split."""
        return self.augment is not None and self.augment.order == "before_split"


class ModelSpec(Settings):
    """A row of the tables."""

    model: Text  # a shipped name, or a config's path relative to the study file
    name: str = ""
    seeds: Seeds | None = None

    @model_validator(mode="after")
    def _complete(self) -> Self:
        self.name = self.name or Path(self.model).stem
        return self


class StudySpec(Settings):
    """A whole study file."""

    version: Literal["1"] = "1"
    title: str = ""
    notes: list[str] = []
    seeds: Seeds = [0, 1, 2]
    reference: str = ""  # the name of the row that the others are compared with; by default the first
    models: Annotated[
        list[Annotated[ModelSpec, _short_for("model")]], Field(min_length=1), AfterValidator(_distinct)
    ]
    datasets: Annotated[
        list[Annotated[DatasetSpec, _short_for("path")]], Field(min_length=1), AfterValidator(_distinct)
    ]

    @model_validator(mode="after")
    def _complete(self) -> Self:
        names = [model.name for model in self.models]
        self.reference = self.reference or names[0]
        if self.reference not in names:
            raise ValueError(
                f"the reference {self.reference!r} is not the name of a model here: {', '.join(names)}"
            )
        return self


def shipped_studies() -> dict[str, Path]:
    """Return the shipped study files by name, such as ``cpu/neu_det``."""
    paths = sorted(STUDY_FOLDER.rglob("*.yaml"))
    return {path.relative_to(STUDY_FOLDER).with_suffix("").as_posix(): path for path in paths}


def find_study(study: StrPath) -> Path:
    """Return the file that a path or a shipped study's name stands for."""
    shipped, name = shipped_studies(), str(study).removesuffix(".yaml")
    path = Path(study) if Path(study).is_file() else shipped.get(name)
    if path is None:
        raise InputError(
            f"{study} is neither a file nor a shipped study.{suggestion(name, shipped)} "
            f"Those are: {', '.join(shipped)}."
        )
    return path.resolve()


def read_study(path: Path) -> StudySpec:
    """Read and check a study file."""
    try:
        content = read_yaml(path)
    except DocumentError as error:
        raise error.naming(path) from error
    if not isinstance(content, dict):
        raise InputError(f"{path}: not a study file, which holds `models:` and `datasets:`.")
    _check_size(path, content)
    try:
        return StudySpec.model_validate(content)
    except ValidationError as error:
        fault = error.errors()[0]
        place = [f"entry {part + 1}" if isinstance(part, int) else part for part in fault["loc"]]
        found = f", not {fault['input']!r:.60}" if isinstance(fault["input"], str) else ""
        message = fault["msg"].removeprefix("Value error, ") + found
        raise InputError(f"{', '.join([str(path), *place])}: {message}") from error


def _check_size(path: Path, content: Any) -> None:
    values = [content]
    for value in values:
        values += value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
        if len(values) > MAX_VALUES:
            raise InputError(f"{path}: holds over {MAX_VALUES:,} values. Split it into several studies.")
