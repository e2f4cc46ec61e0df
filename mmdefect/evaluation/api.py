"""``score``: any detector's COCO results through the evaluator and the report of ``test``."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from mmdefect.data.images import read_image
from mmdefect.errors import InputError
from mmdefect.evaluation.assessment import BY_THE_USER, ImageSet, Model, check_threshold, told_apart
from mmdefect.evaluation.coco import CocoTruth, read_results, read_truth
from mmdefect.evaluation.curves import FALLBACK_THRESHOLD, best_threshold
from mmdefect.evaluation.matching import match
from mmdefect.evaluation.report import publish
from mmdefect.evaluation.results import Result
from mmdefect.files import StrPath
from mmdefect.pages.pixels import as_eight_bits


def score(
    truth: StrPath,
    results: StrPath,
    *,
    threshold: float | None = None,
    val: Sequence[StrPath] | None = None,
    compare: StrPath | None = None,
    compare_threshold: float | None = None,
    images: StrPath | None = None,
    work_dir: StrPath | None = None,
    report: bool = True,
) -> Result:
    """Score a COCO results file against a COCO annotation file.

    Args:
        threshold: The confidence at which detections count. mAP does not depend on it.
        val: The truth and the results of validation images, on which to choose the threshold instead.
            With neither it is 0.25: the scored images never choose it.
        compare: A second detector's results on the same images, judged at ``compare_threshold``.
        images: The folder that the file names start from, if it is not beside ``truth``. Only pictures need it.
        work_dir: Where the report goes; by default ``work_dirs/score/<name of the results>``.
        report: False writes nothing.
    """
    if images is not None and not Path(images).is_dir():
        raise InputError(f"{images}: no such folder. Give the one in which the truth's file names start.")
    labels = read_truth(Path(truth))
    paths = [Path(path) for path in (results, compare) if path is not None]
    thresholds = [_threshold(threshold, val), _threshold(compare_threshold, None)]
    names = told_apart([path.stem for path in paths], [path.resolve().parent for path in paths])
    models = [
        Model(name, read_results(path, labels), *chosen, {"Results": str(path), "Labels": str(truth)})
        for name, path, chosen in zip(names, paths, thresholds, strict=False)
    ]
    warnings = []
    if val and _files(labels) & _files(read_truth(Path(val[0]))):
        warnings.append(
            "Some of these images have the names of those that chose the threshold, which flatters all but mAP."
        )
    if labels.has_id_zero:
        warnings.append(
            "One annotation has the id 0. It counts here; pycocotools would take it for never found."
        )
    folder = Path(work_dir or Path("work_dirs", "score", paths[0].stem)) if report else None
    for path in map(Path, (truth, *paths, *(val or ()))):
        if (
            folder
            and path.name in ("scores.json", "details.json")
            and path.resolve().parent == folder.resolve()
        ):
            raise InputError(f"{path}: the report would overwrite this file. Choose another --work-dir.")
    return publish(_image_set(labels, images), models, folder, warnings=warnings)


def _threshold(given: float | None, val: Sequence[StrPath] | None) -> tuple[float, str]:
    if given is not None and val:
        raise InputError("Give either --threshold or --val, which chooses one.")
    if given is not None:
        return check_threshold(given), BY_THE_USER
    if not val:
        return (
            FALLBACK_THRESHOLD,
            "left at its default, since no validation results were given to choose it on",
        )
    labels = read_truth(Path(val[0]))
    matching = match(labels.truth, read_results(Path(val[1]), labels), len(labels.classes))
    if not matching.hits[0].any():
        raise InputError(
            f"{val[1]}: finds no defect of {val[0]}, so it cannot choose a threshold. Give --threshold."
        )
    return best_threshold(
        matching
    ), f"chosen for the best mean F1 on the validation images of {labels.path.name}"


def _files(labels: CocoTruth) -> set[str]:
    return {image.file_name for image in labels.images if image.file_name}


def _image_set(labels: CocoTruth, images: StrPath | None) -> ImageSet:
    files = [str(image.file_name or image.id).replace("\\", "/") for image in labels.images]
    groups = [None if image.group is None else str(image.group) for image in labels.images]
    home, side = labels.path.resolve().parent, labels.path.stem.removeprefix("instances_")
    usual = [
        folder / inner for folder in (home, home.parent) for inner in ("", "images", side, f"images/{side}")
    ]
    folders = [Path(images)] if images is not None else [folder for folder in usual if folder.is_dir()]

    def read(position: int) -> np.ndarray | None:
        entry = labels.images[position]
        for folder in folders:
            with suppress(InputError, ValueError):  # the page says so if it finds no image
                pixels = read_image(folder / files[position])
                if entry.height in (None, len(pixels)) and entry.width in (None, pixels.shape[1]):
                    return as_eight_bits(pixels)
        return None

    return ImageSet(labels.path.stem, "all", labels.classes, files, groups, labels.truth, read)
