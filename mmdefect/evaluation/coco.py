"""COCO's truth and results files, written and read exactly as they stand.

The dataset reader in ``data/`` needs the images, and mends boxes. Scores must agree with other tools on the
same two files, so nothing is mended here: what cannot be scored is refused.
"""

import json
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from mmdefect.data.dataset import Sample
from mmdefect.errors import InputError
from mmdefect.evaluation.tables import BoxTable, Found, Truth
from mmdefect.files import write_atomically

MAX_BYTES = 2**30  # about ten million detections
MAX_COORDINATE = 1e9
_UNCONVERTIBLE = (KeyError, TypeError, ValueError, OverflowError)


@dataclass(frozen=True, eq=False)
class CocoTruth:
    """A truth file. Images and classes are in the order of their ids, as in pycocotools."""

    path: Path
    images: list[dict[str, Any]]
    image_ids: Mapping[Any, int]  # id to position
    classes: list[str]
    class_ids: Mapping[Any, int]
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
    annotations = [
        {"id": number, **row, "area": row["bbox"][2] * row["bbox"][3], "iscrowd": int(crowd)}
        for number, (row, crowd) in enumerate(zip(_rows(truth), truth.ignored, strict=True), 1)
    ]
    categories = [{"id": number, "name": name} for number, name in enumerate(classes, 1)]
    whole = {"info": {}, "images": images, "categories": categories, "annotations": annotations}
    write_atomically(path, json.dumps(whole))  # ASCII, since pycocotools reads in the locale's encoding


def write_results(path: Path, found: Found) -> None:
    """Write detections with the ids of ``write_truth``."""
    rows = [{**row, "score": score} for row, score in zip(_rows(found), found.scores.tolist(), strict=True)]
    write_atomically(path, json.dumps(rows))


def _rows(table: BoxTable) -> list[dict[str, Any]]:
    columns = zip(table.images.tolist(), table.labels.tolist(), table.xywh.tolist(), strict=True)
    return [{"image_id": image + 1, "category_id": label + 1, "bbox": box} for image, label, box in columns]


def read_truth(path: Path) -> CocoTruth:
    """Read a COCO annotation file. Its images need not exist."""
    whole = _load(path)
    if not isinstance(whole, dict) or not {"images", "categories", "annotations"} <= whole.keys():
        raise InputError(
            f"{path}: not a COCO annotation file, which holds images, annotations and categories. "
            "Give the truth first and the results second."
        )
    images, categories = _by_id(path, whole, "images"), _by_id(path, whole, "categories")
    names = [str(each.get("name", each["id"])) for each in categories]
    uses = Counter(names)  # Roboflow names a parent category after its child
    classes = [
        name if uses[name] == 1 else f"{name} ({each['id']})"
        for name, each in zip(names, categories, strict=True)
    ]
    image_ids, class_ids = ({each["id"]: i for i, each in enumerate(rows)} for rows in (images, categories))
    rows = _objects(path, whole["annotations"], "annotations")
    crowd = np.array([row.get("iscrowd") not in (None, 0, "0") for row in rows], bool)
    truth = Truth(*_boxes(path, rows, path, image_ids, class_ids), crowd, len(images))
    return CocoTruth(
        path, images, image_ids, classes, class_ids, truth, any(row.get("id") == 0 for row in rows)
    )


def read_results(path: Path, truth: CocoTruth) -> Found:
    """Read a COCO results file: a list of ``{image_id, category_id, bbox, score}``."""
    rows = _objects(path, _load(path), "results")
    table = _boxes(path, rows, truth.path, truth.image_ids, truth.class_ids)
    return Found(*table, _column(path, rows, "score", _scores, "It must be a number from 0 to 1."))


def _load(path: Path) -> Any:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path}: larger than 1 GiB. Keep the 100 best detections of each image.")
        return json.loads(path.read_bytes())
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror}). Give a COCO JSON file.") from error
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: not valid JSON ({error}). Export it again, as UTF-8.") from error


def _objects(path: Path, rows: Any, what: str) -> list[dict[str, Any]]:
    if not isinstance(rows, list) or not set(map(type, rows)) <= {dict}:
        raise InputError(f"{path}: COCO {what} must be a list of objects, as in [{{...}}, {{...}}].")
    return rows


def _by_id(path: Path, whole: dict[str, Any], key: str) -> list[dict[str, Any]]:
    rows = _objects(path, whole[key], key)
    if not rows:
        raise InputError(f"{path}: lists no {key}, so there is nothing to score.")
    if not all(isinstance(row.get("id"), int | float | str) for row in rows):
        raise InputError(f"{path}: one of the {key} has no id. Give each a number of its own.")
    ((commonest, count),) = Counter(row["id"] for row in rows).most_common(1)
    if count > 1:
        raise InputError(f"{path}: {count} {key} have the id {commonest!r}. Give each a number of its own.")
    return sorted(rows, key=lambda row: (isinstance(row["id"], str), row["id"]))


def _boxes(
    path: Path,
    rows: list[dict[str, Any]],
    truth: Path,
    image_ids: Mapping[Any, int],
    class_ids: Mapping[Any, int],
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    images, labels = (
        _column(
            path,
            rows,
            key,
            partial(_positions, ids),
            f"It must be one of the ids in {truth.name}: {_span(ids)}.",
        )
        for key, ids in (("image_id", image_ids), ("category_id", class_ids))
    )
    return images, labels, _column(path, rows, "bbox", _xywh, "It must be [x, y, width, height] in pixels.")


def _column(
    path: Path, rows: list[dict[str, Any]], key: str, convert: Callable[[list[Any]], np.ndarray], remedy: str
) -> np.ndarray:
    """Convert one field of all rows at once. Only when that fails are the rows searched for the culprit."""
    values = [row.get(key) for row in rows]
    with suppress(*_UNCONVERTIBLE):
        return convert(values)
    for number, (row, value) in enumerate(zip(rows, values, strict=True), 1):
        try:
            convert([value])
        except _UNCONVERTIBLE:
            problem = f"has the {key} {value!r:.80}" if key in row else f"has no {key}"
            raise InputError(f"{path}: box {number} {problem}. {remedy}") from None
    raise InputError(f"{path}: {key} is not written in the same way throughout. {remedy}")


def _positions(ids: Mapping[Any, int], values: list[Any]) -> np.ndarray:
    return np.fromiter(map(ids.__getitem__, values), np.int64, len(values))


def _span(ids: Mapping[Any, int]) -> str:
    shown = [repr(each) for each in ids]
    return ", ".join(shown if len(shown) <= 8 else [*shown[:3], "...", shown[-1]])


def _xywh(values: list[Any]) -> np.ndarray:
    xywh = np.array(values, np.float64).reshape(len(values), 4)
    if not (np.abs(xywh) <= MAX_COORDINATE).all() or (xywh[:, 2:] < 0).any():
        raise ValueError
    return xywh


def _scores(values: list[Any]) -> np.ndarray:
    scores = np.array(values, np.float64).reshape(len(values))
    if not ((scores >= 0) & (scores <= 1)).all():
        raise ValueError
    return scores
