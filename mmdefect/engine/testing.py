"""``test``: a run's scores and report, on images that training never saw."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from mmengine.dist import all_gather_object, get_dist_info, is_main_process

from mmdefect.data.dataset import Dataset
from mmdefect.data.fingerprint import content_digest
from mmdefect.data.images import read_image, write_image
from mmdefect.data.preparation import prepare_dataset
from mmdefect.engine.detector import Detector, load_detector
from mmdefect.engine.distributed import process_group
from mmdefect.engine.heatmaps import heat_map
from mmdefect.engine.prediction import picture_paths
from mmdefect.engine.run import Run, open_run
from mmdefect.errors import InputError
from mmdefect.evaluation.assessment import ImageSet, Model, check_threshold, told_apart
from mmdefect.evaluation.coco import write_results, write_truth
from mmdefect.evaluation.report import publish
from mmdefect.evaluation.results import Result
from mmdefect.evaluation.selection import Selection, overlap, select, with_classes
from mmdefect.evaluation.tables import Found, Truth
from mmdefect.files import StrPath
from mmdefect.geometry.detections import Detections
from mmdefect.pages.drawing import draw_boxes, side_by_side
from mmdefect.pages.wording import counted
from mmdefect.progress import progress

_ORIGINS = {
    "val": "chosen for the best mean F1 on the run's validation images",
    "train": "chosen for the best mean F1 on training images, as the run had no defective validation image",
    None: "left at its default, as training had not yet chosen one",
}


def test(
    run: StrPath,
    data: StrPath | None = None,
    *,
    split_file: StrPath | None = None,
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
        assume_good: Images in ``data`` that have no label file are good parts.
        threshold: The confidence at which detections count, in place of the run's. mAP does not depend on it.
        compare: A second run, shown side by side at its own threshold.
        work_dir: Where the report goes; by default ``RUN/test``, or ``RUN/test_NAME`` for other data.
        show_dir: A folder for every scored image, its labels beside its detections.
        report: False writes nothing.
        config: Build the model from this config, which the checkpoint must fit.
    """
    with process_group(launcher, device):
        runs = [open_run(each) for each in (run, compare) if each is not None]
        detectors = [load_detector(runs[0], config=config, cfg_options=cfg_options, device=device)]
        detectors += [load_detector(other, device=device) for other in runs[1:]]
        classes = detectors[0].classes
        if set(detectors[-1].classes) != set(classes):
            raise InputError(
                f"{compare}: knows {detectors[-1].classes}, not {classes}. Compare runs with the same classes."
            )
        if threshold is not None:
            detectors[0] = replace(detectors[0], threshold=check_threshold(threshold))

        own = split_file is None and (data is None or _holds_own_images(runs[0], data))
        dataset = runs[0].dataset(data) if own else _other_dataset(runs[0], data, split_file, assume_good)
        dataset = with_classes(dataset, classes)
        chosen = (
            _own_selection(runs[0], dataset)
            if own
            else select(dataset, [each for one in runs for each in one.images])
        )
        folder = Path(
            work_dir or runs[0].folder / ("test" if own else f"test_{Path(split_file or dataset.root).stem}")
        )
        for place in (folder if report else None, show_dir):
            if place is not None and Path(place).resolve().is_relative_to(dataset.root.resolve()):
                raise InputError(
                    f"{place}: lies inside the dataset, which is never written to. Choose another folder."
                )

        paths = [dataset.path(sample) for sample in chosen.samples]
        detections = [_detect(detector, paths, classes) for detector in detectors]
        writes = is_main_process()

    names = told_apart([each.record.model for each in runs], [each.checkpoint.resolve() for each in runs])
    models = [_model(*each, dataset, chosen) for each in zip(names, runs, detectors, detections, strict=True)]
    if threshold is not None:
        models[0] = replace(models[0], threshold_origin="set by the user")
    images = ImageSet(
        name=dataset.root.name,
        split=chosen.split,
        classes=classes,
        files=[sample.file for sample in chosen.samples],
        groups=[sample.group for sample in chosen.samples],
        truth=Truth.of(chosen.samples),
        read=lambda position: detectors[0].preprocessing.intensity.apply(read_image(paths[position])),
    )
    if writes and show_dir is not None:
        _show(
            picture_paths(paths, Path(show_dir)),
            images,
            chosen,
            [each.above(models[0].threshold) for each in detections[0]],
        )
    if writes and report:
        write_truth(folder / "truth.json", chosen.samples, classes)
        (folder / "compared_predictions.json").unlink(missing_ok=True)
        for name, model in zip(("predictions", "compared_predictions"), models, strict=False):
            write_results(folder / f"{name}.json", model.found)
    warnings = [
        *chosen.warnings,
        *(warning for each in runs for warning in _run_warnings(each, dataset, chosen, len(runs) > 1)),
    ]
    return publish(images, models, folder if writes and report else None, warnings=warnings)


test.__test__ = False  # type: ignore[attr-defined]  # or pytest collects it wherever it is imported


def _holds_own_images(run: Run, data: StrPath) -> bool:
    """Whether ``data`` has the run's whole split, with the very images that the run would be scored on."""
    root = Path(data) if Path(data).is_dir() else Path(data).parent
    held_out = [image for image in run.images if image.split != "train"]
    return (
        bool(held_out)
        and all((root / image.file).is_file() for image in run.images)
        and all(content_digest((root / image.file).read_bytes()) == image.digest for image in held_out)
    )


def _other_dataset(run: Run, data: StrPath | None, split_file: StrPath | None, assume_good: bool) -> Dataset:
    settings = run.record.request["data"]
    dataset = prepare_dataset(data or settings["root"], split_file=split_file, assume_good=assume_good)
    return (
        dataset
        if split_file
        else replace(dataset, samples=tuple(replace(each, split=None) for each in dataset.samples))
    )


def _own_selection(run: Run, dataset: Dataset) -> Selection:
    """Return the run's held-out images, all of them: a score without the ones that went missing is no score."""
    split = next((side for side in ("test", "val") if any(image.split == side for image in run.images)), None)
    if split is None:
        raise InputError(f"{run.folder}: was trained on all its images. Give images to test on with --data.")
    samples = {sample.file: sample for sample in dataset.samples if sample.labelled}
    held_out = [image for image in run.images if image.split == split]
    for image in held_out:
        if image.file not in samples:
            raise InputError(
                f"{dataset.root / image.file}: this {split} image, or its labels, is gone. Restore it."
            )
    changed = sum(samples[image.file].digest != image.digest for image in held_out)
    warnings = [f"Changed since training: {counted(changed, 'image')}."] if changed else []
    return Selection([samples[image.file] for image in held_out], split, warnings)


def _detect(detector: Detector, paths: Sequence[Path], classes: Sequence[str]) -> list[Detections]:
    """Return all images' detections, numbered as ``classes``. Each process judges its share."""
    rank, processes = get_dist_info()
    share = paths[rank::processes]
    shares = all_gather_object(list(progress(detector.try_files(share), "Testing", total=len(share))))
    numbers = np.array([classes.index(name) for name in detector.classes])
    detections = []
    for position in range(len(paths)):
        found = shares[position % processes][position // processes]
        if isinstance(found, InputError):
            raise found
        detections.append(replace(found, labels=numbers[found.labels]))
    return detections


def _validates(run: Run, chosen: Selection) -> bool:
    """Whether the scored images are a validation split, and one that this run validated on."""
    digests = {image.digest for image in run.images if image.split == "val"}
    return chosen.split == "val" and all(sample.digest in digests for sample in chosen.samples)


def _run_warnings(run: Run, dataset: Dataset, chosen: Selection, named: bool) -> list[str]:
    warnings = []
    if _validates(run, chosen):
        warnings.append(
            "There is no test split. These validation images also chose the checkpoint and the threshold, so "
            "the scores are higher than new parts would give."
        )
    if not run.record.finished:
        warnings.append(
            f"Training has not finished: it has run for {counted(len(run.record.history), 'epoch')}."
        )
    return [f"{run.folder.name}: {warning}" if named else warning for warning in warnings]


def _model(
    name: str,
    run: Run,
    detector: Detector,
    detections: Sequence[Detections],
    dataset: Dataset,
    chosen: Selection,
) -> Model:
    record = run.record
    already_flagged = "val" if _validates(run, chosen) else None
    seen = [image for image in run.images if image.split != already_flagged]
    counts = {split: sum(record.data[split].values()) for split in ("train", "val")}
    epoch = record.best_epoch if run.training is None else len(record.history)
    facts = {
        "Checkpoint": f"{run.checkpoint.resolve()}, epoch {epoch} of {len(record.history)}",
        "Its SHA-256": content_digest(run.checkpoint.read_bytes()),
        "Trained on": f"{counted(counts['train'], 'image')} of {record.data['root']}",
        "Validated on": counted(counts["val"], "image"),
        "Scored on": f"{counted(len(chosen.samples), 'image')} of {dataset.root}",
        "Run at": f"{detector.preprocessing.size} px, on {detector.compute}",
    }
    history = [
        {
            "epoch": row["epoch"],
            **row["losses"],
            **{key: row[key] for key in ("map50", "map50_95") if key in row},
        }
        for row in record.history
    ]

    def heat(position: int) -> np.ndarray:
        return heat_map(
            detector, read_image(dataset.path(chosen.samples[position])), detections[position][:1]
        )

    origin, known = _ORIGINS[detector.threshold_split], overlap(dataset, chosen.samples, seen)
    return Model(name, Found.of(detections), detector.threshold, origin, facts, history, known, heat)


def _show(
    targets: Mapping[Path, Path], images: ImageSet, chosen: Selection, detections: Sequence[Detections]
) -> None:
    for position, target in enumerate(progress(targets.values(), "Drawing")):
        pixels, sample, found = images.read(position), chosen.samples[position], detections[position]
        assert pixels is not None
        labels = draw_boxes(
            pixels, sample.boxes[~sample.ignored], sample.labels[~sample.ignored], images.classes
        )
        model = draw_boxes(pixels, found.boxes, found.labels, images.classes, scores=found.scores)
        write_image(target, side_by_side([labels, model], ["Labels", "Model"]))
