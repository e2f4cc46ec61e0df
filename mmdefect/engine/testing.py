"""``test``: a run's scores and report, on images that training never saw."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from mmengine.dist import all_gather_object, get_dist_info, is_main_process

from mmdefect.data.fingerprint import content_digest
from mmdefect.data.images import read_image, write_image
from mmdefect.engine.detector import Detector, load_detector
from mmdefect.engine.distributed import process_group
from mmdefect.engine.heatmaps import heat_map
from mmdefect.engine.held_out import HeldOut, hold_out
from mmdefect.engine.prediction import picture_paths
from mmdefect.engine.run import Run, open_run
from mmdefect.errors import InputError
from mmdefect.evaluation.assessment import BY_THE_USER, ImageSet, Model, check_threshold, told_apart
from mmdefect.evaluation.coco import write_results, write_truth
from mmdefect.evaluation.overlap import Overlap
from mmdefect.evaluation.report import publish
from mmdefect.evaluation.results import Result
from mmdefect.evaluation.tables import Found, Truth
from mmdefect.files import StrPath
from mmdefect.geometry.detections import Detections
from mmdefect.pages.drawing import draw_boxes, legible_side, side_by_side
from mmdefect.pages.wording import counted
from mmdefect.progress import progress

_ORIGINS = {  # by Detector.threshold_split
    "val": "chosen for the best mean F1 on the run's validation images",
    "train": "chosen for the best mean F1 on training images, as the run had no defective validation image",
    "user": BY_THE_USER,
    None: "left at its default, as training had not yet chosen one",
}


def test(
    run: StrPath,
    data: StrPath | None = None,
    *,
    split_file: StrPath | None = None,
    groups: str | None = None,
    assume_good: bool = False,
    threshold: float | None = None,
    compare: StrPath | None = None,
    work_dir: StrPath | None = None,
    show_dir: StrPath | None = None,
    report: bool = True,
    device: str | None = None,
    config: StrPath | None = None,
    cfg_options: Mapping[str, Any] | None = None,
    launcher: str = "none",
) -> Result:
    """Score a run folder or checkpoint, and write its report and its predictions in COCO format.

    Every image is judged, or there is no result: one that cannot be read raises an ``InputError``.

    Args:
        data: The run's dataset where it has moved, or another with the same class names.
        split_file: Score this file's test rows, in place of the run's.
        groups: Which images of other data show one part, as for ``train``.
        assume_good: Images of other data that have no label file are good parts.
        threshold: The confidence at which detections count, in place of the run's. mAP does not depend on it.
        compare: A second run, shown side by side at its own threshold.
        work_dir: Where the report goes; by default ``RUN/test``, or ``RUN/test_NAME`` for other data.
        show_dir: A folder for every scored image, its labels beside its detections.
        report: False writes no report.
        config: Build the model from this config, which the checkpoint must fit.
    """
    with process_group(launcher, device):
        runs = [open_run(each) for each in (run, compare) if each is not None]
        detectors = [load_detector(runs[0], config=config, cfg_options=cfg_options, device=device)]
        detectors += [load_detector(other, device=device) for other in runs[1:]]
        ours, theirs = detectors[0].classes, detectors[-1].classes
        if set(ours) != set(theirs):
            raise InputError(
                f"{compare}: knows the classes {theirs}, not {ours}. Compare runs with the same classes."
            )
        if threshold is not None:
            detectors[0] = replace(detectors[0], threshold=check_threshold(threshold), threshold_split="user")
        held = hold_out(runs, data, split_file, groups, assume_good)
        root = held.dataset.root
        usual = "test" if held.own else f"test_{Path(split_file).stem if split_file else root.name}"
        folder = Path(work_dir or runs[0].folder / usual) if report else None
        for place in filter(None, (folder, show_dir)):
            held.dataset.outside(place)
        detections = [_detect(detector, held) for detector in detectors]
        if not is_main_process():
            folder = show_dir = None

    names = told_apart([each.record.model for each in runs], [each.checkpoint.resolve() for each in runs])
    models = [
        _model(held, *each) for each in zip(names, runs, detectors, detections, held.overlaps, strict=True)
    ]
    unfinished = [
        f"The training of {name} has not finished."
        for name, each in zip(names, runs, strict=True)
        if not each.record.finished
    ]
    if show_dir is not None:
        _show(Path(show_dir), held, detectors[0], detections[0])
    if folder is not None:
        write_truth(folder / "truth.json", held.samples, ours)
        (folder / "compared_predictions.json").unlink(missing_ok=True)
        for name, model in zip(("predictions", "compared_predictions"), models, strict=False):
            write_results(folder / f"{name}.json", model.found)
    return publish(_image_set(held, detectors[0]), models, folder, warnings=[*held.warnings, *unfinished])


test.__test__ = False  # type: ignore[attr-defined]  # or pytest collects it wherever it is imported


def _detect(detector: Detector, held: HeldOut) -> list[Detections]:
    """Return all images' detections, with the dataset's class numbers. Each process judges its share."""
    rank, processes = get_dist_info()
    paths = [held.dataset.path(sample) for sample in held.samples[rank::processes]]
    shares = all_gather_object(list(progress(detector.try_files(paths), "Testing", total=len(paths))))
    numbers = np.array([held.dataset.classes.index(name) for name in detector.classes])
    detections = []
    for position in range(len(held.samples)):
        found = shares[position % processes][position // processes]
        if isinstance(found, InputError):
            raise found
        detections.append(replace(found, labels=numbers[found.labels]))
    return detections


def _image_set(held: HeldOut, detector: Detector) -> ImageSet:
    def read(position: int) -> np.ndarray:
        return detector.preprocessing.intensity.apply(read_image(held.dataset.path(held.samples[position])))

    files, groups = [each.file for each in held.samples], [each.group for each in held.samples]
    return ImageSet(
        held.dataset.root.name, held.split, held.dataset.classes, files, groups, Truth.of(held.samples), read
    )


def _model(
    held: HeldOut, name: str, run: Run, detector: Detector, detections: Sequence[Detections], overlap: Overlap
) -> Model:
    record = run.record
    train, val = (sum(record.data[split].values()) for split in ("train", "val"))
    unchecked = (
        f"; not look-alikes of {counted(overlap.missing, 'image')} that have gone" if overlap.missing else ""
    )
    facts = {
        "Checkpoint": f"{run.checkpoint.resolve()}, epoch {run.epoch} of {len(record.history)}",
        "Checkpoint's SHA-256": content_digest(run.checkpoint.read_bytes()),
        "Trained on": f"{record.data['root']}: {counted(train, 'image')}, and {val:,} for validation",
        "Scored on": f"{held.dataset.root}: {counted(len(held.samples), 'image')}",
        "Overlap looked for": f"copies, shared groups and look-alikes{unchecked}",
        "Network": f"{detector.preprocessing.size} px, {detector.compute}",
    }
    history = [
        {
            "epoch": row["epoch"],
            **row["losses"],
            **{key: row[key] for key in ("map50", "map50_95") if key in row},
        }
        for row in record.history
    ]
    seen = {
        i: overlap.files[sample.file] for i, sample in enumerate(held.samples) if sample.file in overlap.files
    }

    def heat(position: int) -> np.ndarray:
        return heat_map(
            detector, read_image(held.dataset.path(held.samples[position])), detections[position][:1]
        )

    origin = _ORIGINS[detector.threshold_split]
    return Model(name, Found.of(detections), detector.threshold, origin, facts, history, seen, heat)


def _show(folder: Path, held: HeldOut, detector: Detector, detections: Sequence[Detections]) -> None:
    targets = picture_paths([held.dataset.path(sample) for sample in held.samples], folder)
    for (path, target), sample, found in zip(
        progress(targets.items(), "Drawing"), held.samples, detections, strict=True
    ):
        pixels = detector.preprocessing.intensity.apply(read_image(path))
        draw = partial(draw_boxes, pixels, classes=detector.classes, longest_side=legible_side(pixels))
        kept = found.above(detector.threshold)
        labels = draw(sample.boxes[~sample.ignored], sample.labels[~sample.ignored])
        model = draw(kept.boxes, kept.labels, scores=kept.scores)
        write_image(target, side_by_side([labels, model], ["Labels", "Model"]))
