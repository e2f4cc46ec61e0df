"""COCO's truth and results files, written and read exactly as they stand.

The dataset reader in ``data/`` needs the images, and mends boxes. Scores must agree with other tools on the
same two files, so nothing is mended here: what cannot be scored is refused.
"""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from operator import attrgetter
from pathlib import Path
from typing import Annotated, TypeVar

import msgspec
import numpy as np

from mmdefect.data.dataset import Sample
from mmdefect.errors import InputError
from mmdefect.evaluation.tables import Found, Truth
from mmdefect.files import write_atomically

MAX_BYTES = 2**30  # about seven million detections
_ROWS_AT_ONCE = 256  # as Python objects, rows take several times the room of their text

Id = int | float | str
_Place = Annotated[float, msgspec.Meta(ge=-1e9, le=1e9)]
_Length = Annotated[float, msgspec.Meta(ge=0, le=1e9)]
_Content = TypeVar("_Content")


class CocoImage(msgspec.Struct):
    """An entry of a truth file's ``images``. ``group`` is our own key, shared by pictures of one part."""

    id: Id
    file_name: str | None = None
    height: float | None = None
    width: float | None = None
    group: Id | None = None


class _Category(msgspec.Struct):
    id: Id
    name: Id


class _Box(msgspec.Struct, gc=False):
    image_id: Id
    category_id: Id
    bbox: tuple[_Place, _Place, _Length, _Length]


class _Annotation(_Box):
    id: Id | None = None
    iscrowd: bool | None = False


class _Detection(_Box):
    score: Annotated[float, msgspec.Meta(ge=0, le=1)]


class _TruthFile(msgspec.Struct):
    images: list[CocoImage]
    categories: list[_Category]
    annotations: list[_Annotation]


_Entry = TypeVar("_Entry", CocoImage, _Category)


@dataclass(frozen=True, eq=False)
class CocoTruth:
    """A truth file. Images and classes are in the order of their ids, as in pycocotools."""

    path: Path
    images: list[CocoImage]
    image_ids: Mapping[Id, int]  # id to position
    classes: list[str]
    class_ids: Mapping[Id, int]
    truth: Truth
    has_id_zero: bool  # pycocotools takes a match with that annotation for no match


def write_truth(path: Path, samples: Sequence[Sample], classes: Sequence[str]) -> None:
    """Write the samples' labels. Ids count from 1, and an image's ``group`` names its part."""
    truth = Truth.of(samples)
    images = [
        {
            "id": number,
            "file_name": sample.file,
            "height": int(sample.size_hw[0]),
            "width": int(sample.size_hw[1]),
            "group": sample.group,
        }
        for number, sample in enumerate(samples, 1)
    ]
    rows = zip(
        truth.images.tolist(), truth.labels.tolist(), truth.xywh.tolist(), truth.ignored.tolist(), strict=True
    )
    annotations = [
        dict(
            id=number,
            image_id=image + 1,
            category_id=label + 1,
            bbox=box,
            area=box[2] * box[3],
            iscrowd=int(crowd),
        )
        for number, (image, label, box, crowd) in enumerate(rows, 1)
    ]
    categories = [{"id": number, "name": name} for number, name in enumerate(classes, 1)]
    whole = {"info": {}, "images": images, "categories": categories, "annotations": annotations}
    write_atomically(path, json.dumps(whole))  # ASCII, since pycocotools reads in the locale's encoding


def write_results(path: Path, found: Found) -> None:
    """Write detections with the ids of ``write_truth``."""
    columns, blocks = (found.images + 1, found.labels + 1, found.xywh, found.scores), []
    for start in range(0, len(found), _ROWS_AT_ONCE):
        rows = map(_Detection, *(column[start : start + _ROWS_AT_ONCE].tolist() for column in columns))
        blocks.append(msgspec.json.encode(list(rows))[1:-1])
    write_atomically(path, b"[%b]" % b",".join(blocks))


def read_truth(path: Path) -> CocoTruth:
    """Read a COCO annotation file. Its images need not exist."""
    whole = _load(
        path, _TruthFile, "Give the truth first: a COCO file of images, categories and annotations."
    )
    images, categories = _by_id(path, whole.images, "images"), _by_id(path, whole.categories, "categories")
    uses = Counter(str(each.name) for each in categories)  # Roboflow names a parent category after its child
    classes = [
        str(each.name) if uses[str(each.name)] == 1 else f"{each.name} ({each.id})" for each in categories
    ]
    image_ids = {each.id: position for position, each in enumerate(images)}
    class_ids = {each.id: position for position, each in enumerate(categories)}
    rows = whole.annotations
    crowd = np.array([bool(row.iscrowd) for row in rows], bool)
    truth = Truth(*_boxes(path, rows, path, image_ids, class_ids), crowd, len(images))
    return CocoTruth(path, images, image_ids, classes, class_ids, truth, any(row.id == 0 for row in rows))


def read_results(path: Path, truth: CocoTruth) -> Found:
    """Read a COCO results file."""
    form = "Results are a list of {image_id, category_id, bbox: [x, y, width, height], score: from 0 to 1}."
    rows = _load(path, list[_Detection], form)
    scores = np.fromiter(map(attrgetter("score"), rows), np.float64, len(rows))
    return Found(*_boxes(path, rows, truth.path, truth.image_ids, truth.class_ids), scores)


def _load(path: Path, kind: type[_Content], remedy: str) -> _Content:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path}: larger than 1 GiB. Keep the 100 best detections of each image.")
        content = path.read_bytes()
        return msgspec.json.decode(content.decode(json.detect_encoding(content)), type=kind, strict=False)
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror}). {remedy}") from error
    except msgspec.ValidationError as error:
        raise InputError(f"{path}: {error}. {remedy}") from error
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise InputError(
            f"{path}: not valid JSON ({error}). Export it again, as UTF-8 and without NaN."
        ) from error


def _by_id(path: Path, entries: list[_Entry], key: str) -> list[_Entry]:
    if not entries:
        raise InputError(f"{path}: lists no {key}, so there is nothing to score.")
    ((commonest, count),) = Counter(entry.id for entry in entries).most_common(1)
    if count > 1:
        raise InputError(f"{path}: {count} {key} have the id {commonest!r}. Give each a number of its own.")
    return sorted(entries, key=lambda entry: (isinstance(entry.id, str), entry.id))


def _boxes(
    path: Path, rows: Sequence[_Box], truth: Path, image_ids: Mapping[Id, int], class_ids: Mapping[Id, int]
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    def positions(key: str, ids: Mapping[Id, int]) -> np.ndarray:
        try:
            return np.fromiter(map(ids.__getitem__, map(attrgetter(key), rows)), np.int64, len(rows))
        except KeyError as error:
            known = [repr(each) for each in ids]
            shown = ", ".join(known if len(known) <= 8 else [*known[:3], "...", known[-1]])
            raise InputError(
                f"{path}: a box has the {key} {error}. Use the ids in {truth.name}: {shown}."
            ) from None

    xywh = np.fromiter(chain.from_iterable(map(attrgetter("bbox"), rows)), np.float64, 4 * len(rows))
    return positions("image_id", image_ids), positions("category_id", class_ids), xywh.reshape(-1, 4)
