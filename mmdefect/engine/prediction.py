"""``predict``: a run's detections on image files, with drawings and heat maps."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from mmdefect.data.images import find_images, read_image, write_image
from mmdefect.data.listing import is_image
from mmdefect.engine.detector import Detector, load_detector
from mmdefect.engine.heatmaps import heat_map
from mmdefect.engine.run import open_run
from mmdefect.errors import InputError, suggestion
from mmdefect.evaluation.assessment import check_threshold
from mmdefect.files import StrPath
from mmdefect.geometry.detections import Detections
from mmdefect.pages.drawing import draw_boxes, draw_heat, legible_side
from mmdefect.progress import logger, progress


@dataclass(frozen=True)
class Prediction:
    """What was found in one image at or above the threshold."""

    file: Path
    detections: Detections
    classes: tuple[str, ...]
    drawing: Path | None = None
    heatmap: Path | None = None

    def to_json(self) -> dict[str, Any]:
        """Return the line that ``--json`` prints."""
        pictures = {name: str(path) for name in ("drawing", "heatmap") if (path := getattr(self, name))}
        return {"file": str(self.file), "detections": self.detections.to_json(self.classes), **pictures}


def predict(
    run: StrPath,
    images: StrPath | Sequence[StrPath],
    *,
    threshold: float | None = None,
    draw: StrPath | None = None,
    heatmap: bool = False,
    heatmap_class: str | None = None,
    heatmap_detection: int | None = None,
    device: str | None = None,
    on_prediction: Callable[[Prediction], object] | None = None,
) -> list[Prediction]:
    """Find defects in image files, and in the images under folders.

    An image that cannot be judged gets no prediction. It raises an ``InputError`` once the others are done.

    Args:
        threshold: The lowest score to report; by default the run's.
        draw: A folder for the images with their detections drawn.
        heatmap: Also save what raises the scores as ``NAME.heatmap.EXT``, in ``draw`` or ``RUN/predict``.
        heatmap_class: Save heat maps of this class alone.
        heatmap_detection: Save heat maps of each image's Nth best detection alone, counting from 1.
        on_prediction: Called with each prediction as soon as it is made.
    """
    paths = find_images([images] if isinstance(images, str | os.PathLike) else images)
    opened = open_run(run)
    detector = load_detector(opened, device=device)
    if threshold is not None:
        detector = replace(detector, threshold=check_threshold(threshold))
    label = _heat_label(detector.classes, heatmap_class, heatmap_detection)
    heatmap = heatmap or label is not None or heatmap_detection is not None
    folder = Path(draw) if draw is not None else opened.folder / "predict" if heatmap else None
    targets = {} if folder is None else picture_paths(paths, folder)

    predictions, errors = [], []
    for path, found in zip(
        paths, progress(detector.try_files(paths), "Predicting", total=len(paths)), strict=True
    ):
        if isinstance(found, InputError):
            errors.append(found)
            continue
        prediction = Prediction(path, found.above(detector.threshold), detector.classes, targets.get(path))
        if prediction.drawing:
            image = read_image(path)
            write_image(prediction.drawing, _drawn(detector, image, prediction.detections))
            if (
                heatmap
                and (
                    picture := _heat_picture(detector, image, prediction.detections, label, heatmap_detection)
                )
                is not None
            ):
                target = prediction.drawing.with_suffix(f".heatmap{prediction.drawing.suffix}")
                write_image(target, picture)
                prediction = replace(prediction, heatmap=target)
        predictions.append(prediction)
        if on_prediction:
            on_prediction(prediction)
    if folder is not None and predictions:
        logger.info("The pictures are in %s.", folder)
    if errors:
        heading = [f"{len(errors)} of {len(paths)} images could not be judged:"] if len(errors) > 1 else []
        raise InputError("\n".join([*heading, *dict.fromkeys(map(str, errors))]))
    return predictions


def picture_paths(paths: Sequence[Path], folder: Path) -> dict[Path, Path]:
    """Return a place in ``folder`` for a picture of each image. Subfolders keep equal names apart."""
    whole = [Path(os.path.abspath(path)) for path in paths]  # noqa: PTH100 (a link keeps its own name)
    common = os.path.commonpath([path.parent for path in whole])
    targets = [folder / path.relative_to(common) for path in whole]
    targets = [target if is_image(target.name) else Path(f"{target}.png") for target in targets]
    if clashes := {path.resolve() for path in paths} & {target.resolve() for target in targets}:
        raise InputError(f"{min(clashes)}: a drawing would overwrite this image. Draw into another folder.")
    return dict(zip(paths, targets, strict=True))


def _heat_label(classes: Sequence[str], name: str | None, detection: int | None) -> int | None:
    if detection is not None and detection < 1:
        raise InputError(f"--heatmap-detection is {detection}. Detections count from 1, the best.")
    if name is not None and name not in classes:
        raise InputError(
            f"The model has no class {name!r}.{suggestion(name, classes)} It has {', '.join(classes)}."
        )
    return None if name is None else classes.index(name)


def _heat_picture(
    detector: Detector, image: np.ndarray, found: Detections, label: int | None, number: int | None
) -> np.ndarray | None:
    """Return the heat map with the detections that it explains, or None if there is no such detection."""
    shown = found if label is None else found[found.labels == label]
    if number is None:
        return _drawn(detector, image, shown, heat_map(detector, image, label))
    shown = shown[number - 1 : number]
    return _drawn(detector, image, shown, heat_map(detector, image, shown)) if len(shown) else None


def _drawn(
    detector: Detector, image: np.ndarray, found: Detections, heat: np.ndarray | None = None
) -> np.ndarray:
    pixels = detector.preprocessing.intensity.apply(image)
    pixels = pixels if heat is None else draw_heat(pixels, heat)
    return draw_boxes(
        pixels,
        found.boxes,
        found.labels,
        detector.classes,
        scores=found.scores,
        longest_side=legible_side(pixels),
    )
