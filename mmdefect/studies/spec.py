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
    FiniteFloat,
    NonNegativeInt,
    PositiveInt,
    model_validator,
)

from mmdefect.errors import suggestion
from mmdefect.studies.identity import slug

_WORDS = {"true": True, "false": False, "null": None, "~": None, "": None}


def _typed(value: Any) -> Any:
    """Give text the type that it spells. YAML's own rules would leave ``1e-3`` as text."""
    if isinstance(value, dict):
        return {key: _typed(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_typed(item) for item in value]
    try:
        return _WORDS[value.lower()] if value.lower() in _WORDS else ast.literal_eval(value)
    except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
        return value


def _distinct(values: list[Any]) -> list[Any]:
    for value, count in Counter(getattr(each, "name", each) for each in values).items():
        if count > 1:
            raise ValueError(f"{value!r} is there {count} times, and each needs a name or value of its own")
    return values


def _short_for(key: str) -> BeforeValidator:
    return BeforeValidator(lambda value: {key: value} if isinstance(value, str) else value)


Seeds = Annotated[list[NonNegativeInt], Field(min_length=1), AfterValidator(_distinct)]
Text = Annotated[str, Field(min_length=1)]
Percent = Annotated[float, Field(ge=0, le=100)]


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


class Overrides(Settings):
    """What the command sets in place of the file."""

    seeds: Seeds | None = None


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
    published: Text | None = None  # a shipped table's name, or a YAML file's path relative to the study file
    split_file: Text | None = None
    test_pattern: re.Pattern[str] | None = None
    fractions: tuple[float, float, float] | None = None
    groups: Text | None = None
    groups_if_present: Text | None = None  # a CSV; without it, the pictures decide
    split_seed: NonNegativeInt = 0
    drop_classes: list[str] | None = None
    assume_good: bool = False
    augment: Augment | None = None

    @model_validator(mode="after")
    def _complete(self) -> Self:
        ways = [name for name in ("split_file", "test_pattern", "fractions") if getattr(self, name)]
        if len(ways) > 1:
            raise ValueError(f"{' and '.join(ways)} both choose the split: keep one")
        if self.groups and self.groups_if_present:
            raise ValueError("groups and groups_if_present both choose the groups: keep one")
        if self.leaks and (self.split_file or self.test_pattern or self.groups or self.groups_if_present):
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
        _distinct([slug(dataset.name) for dataset in self.datasets])  # each names a folder
        names = [model.name for model in self.models]
        self.reference = self.reference or names[0]
        if self.reference not in names:
            raise ValueError(
                f"the reference {self.reference!r} is not the name of a model here: {', '.join(names)}"
            )
        return self


class Figures(Section):
    """One row of a paper's table, in its units: percent, millions, billions and milliseconds."""

    parameters: FiniteFloat | None = None
    gflops: FiniteFloat | None = None
    latency_ms: FiniteFloat | None = None
    precision: Percent | None = None
    recall: Percent | None = None
    map50: Percent | None = None
    map50_95: Percent | None = None
    ap50: dict[str, Percent] = {}
    p: FiniteFloat | None = None  # Wilcoxon's, against `Published.reference`
    d: FiniteFloat | None = None


class Published(Section):
    """A paper's figures for one dataset. A row is found by a model's name, or else by its config's."""

    version: Literal["1"] = "1"
    source: Text  # completes "In brackets: "
    reference: str = ""
    rows: dict[str, Figures]
