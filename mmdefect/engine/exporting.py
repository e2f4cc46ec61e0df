"""``export``: from a run to a verified bundle with calibrated thresholds."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import numpy as np

from mmdefect.data.dataset import Dataset, Sample
from mmdefect.data.fingerprint import content_digest
from mmdefect.data.images import read_image
from mmdefect.engine.detector import Detector, load_detector
from mmdefect.engine.held_out import own_dataset, with_classes
from mmdefect.engine.onnx_graph import to_onnx
from mmdefect.engine.parity import TOLERANCES, Parity, compare, with_other_shapes
from mmdefect.engine.run import Run, open_run
from mmdefect.errors import InputError
from mmdefect.evaluation.calibration import Promise, calibrate
from mmdefect.evaluation.parts import Rate, group_numbers, grouped_rate
from mmdefect.files import StrPath
from mmdefect.line.bundle import FORMAT_VERSION, Bundle, Manifest, check_free, open_bundle, write_bundle
from mmdefect.line.frames import learn_limits, measure_frame
from mmdefect.line.inspector import Inspection, Inspector
from mmdefect.line.rules import LOWEST_THRESHOLD, Rules
from mmdefect.progress import logger, progress
from mmdefect.version import __version__

_MEASURED_FRAMES, _COMPARED_WINDOWS = 2000, 64


@dataclass(frozen=True)
class ExportResult:
    """What was written, what it promises, and what it does on the test images."""

    bundle: Path
    id: str
    parity: Parity
    thresholds: dict[str, dict[str, float]]
    promise: Promise
    escapes: Rate  # defective parts that pass
    false_rejects: Rate  # good parts that fail
    reviews: Rate  # all parts that go to review
    good_reviews: Rate  # good parts that go to review


def export(
    run: StrPath, bundle: StrPath, *, max_escape: float = 0.05, data: StrPath | None = None
) -> ExportResult:
    """Write a bundle for ``inspect`` and ``serve``. Nothing is written unless it agrees with the checkpoint.

    Args:
        max_escape: The share of defective parts that may pass. If the validation images cannot support that
            promise, the thresholds are the safest that they do support, and ``promise`` says what those give.
        data: The run's dataset, if it has moved.
    """
    if not 0 < max_escape < 1:
        raise InputError(f"--max-escape is a fraction between 0 and 1, such as 0.02, not {max_escape!r}.")
    folder, opened = Path(bundle), open_run(run)
    check_free(folder)
    dataset, warnings = own_dataset(opened, data)
    dataset = with_classes(dataset, opened.record.classes)
    dataset.outside(folder)
    for warning in warnings:
        logger.warning(warning)
    detector = load_detector(opened, device="cpu", cfg_options={"precision": "float32"})
    draft, parity = _verified(_draft(opened, detector, dataset), detector, dataset)

    classes, validation = draft.manifest.classes, dataset.subset("val")
    everything = _uniform_rules(classes, LOWEST_THRESHOLD, 1)
    found = [each.detections for each in _answers(replace(draft, rules=everything), dataset, validation)]
    rules, promise = calibrate(validation, found, len(classes), detector.threshold, max_escape)
    draft = replace(draft, rules=rules)
    rates = _rates(dataset.subset("test"), _answers(draft, dataset, dataset.subset("test")))

    findings: dict[str, Any] = {"parity": parity, "promise": promise, **rates}
    thresholds = rules.by_class(classes)
    calibration = {"thresholds": thresholds} | {name: asdict(each) for name, each in findings.items()}
    write_bundle(folder, replace(draft, manifest=replace(draft.manifest, calibration=calibration)))
    return ExportResult(folder, open_bundle(folder).id, thresholds=thresholds, **findings)


def _uniform_rules(classes: Sequence[str], review: float, fail: float) -> Rules:
    return Rules(*(np.full(len(classes), float(value)) for value in (review, fail, 0)))


def _spread(samples: Sequence[Sample], count: int) -> Sequence[Sample]:
    return samples[:: max(1, math.ceil(len(samples) / count))]


def _draft(run: Run, detector: Detector, dataset: Dataset) -> Bundle:
    """Return a bundle with the run's own threshold, neither verified nor calibrated."""
    preprocessing, frames, inputs = detector.preprocessing, [], Counter[tuple[int, int, int]]()
    for sample in progress(_spread(dataset.subset("train"), _MEASURED_FRAMES), "Measuring frames"):
        image = read_image(dataset.path(sample))
        frames.append(measure_frame(image, preprocessing))
        inputs[(*preprocessing.letterbox(sample.size_hw).window_hw, image.shape[2])] += 1
    source = {
        "model": run.record.model,
        "checkpoint_sha256": content_digest(run.checkpoint.read_bytes()),
        "epoch": run.epoch,
        "dataset": dataset.root.name,
        "data_fingerprint": run.record.data["fingerprint"],
        "trained_with": run.record.versions,
        "exported_with": __version__,
        "exported": datetime.now(UTC).isoformat(timespec="seconds"),
    }
    manifest = Manifest(
        format_version=FORMAT_VERSION,
        classes=detector.classes,
        preprocessing=preprocessing,
        suppression=detector.suppression,
        usual_input=inputs.most_common(1)[0][0],
        precision="float32",
        frame_limits=learn_limits(frames),
        source=source,
        calibration={},
    )
    rules = _uniform_rules(detector.classes, detector.threshold / 2, detector.threshold)
    return Bundle(manifest, to_onnx(detector.network, preprocessing), rules)


def _verified(draft: Bundle, detector: Detector, dataset: Dataset) -> tuple[Bundle, Parity]:
    """Return the bundle with the lowest precision that agrees with the checkpoint. Test images choose nothing."""
    samples = dataset.subset("val") or dataset.subset("train")
    windows = len(detector.preprocessing.letterbox(samples[0].size_hw).windows)
    samples = sorted(samples, key=lambda sample: sample.good)
    paths = [dataset.path(sample) for sample in _spread(samples, max(4, _COMPARED_WINDOWS // windows))]

    def parity_of(inspector: Inspector) -> Parity:
        images = with_other_shapes(map(read_image, progress(paths, f"Verifying {inspector.engine.name}")))
        return compare(detector, inspector, images)

    parity = parity_of(Inspector(draft))
    if not parity.holds:
        raise InputError(
            f"The exported model differs from the checkpoint, so nothing was written: scores by "
            f"{parity.score_gap:.3g} and boxes by {parity.box_gap:.3g} (at most {TOLERANCES['float32'][0]}), and "
            f"{parity.changed_verdicts} verdicts. A block of your own must not branch on its input's size or values."
        )
    reduced = replace(draft, manifest=replace(draft.manifest, precision="bfloat16"))
    inspector = Inspector(reduced)
    if inspector.engine.precision == "bfloat16" and (close := parity_of(inspector)).holds:
        return reduced, close
    return draft, parity


def _answers(bundle: Bundle, dataset: Dataset, samples: Sequence[Sample]) -> list[Inspection]:
    paths = [dataset.path(sample) for sample in samples]
    answers = list(progress(Inspector(bundle).inspect_each(paths), "Judging", total=len(paths)))
    for answer in answers:
        if answer.error:
            raise InputError(f"{answer.file}: {answer.error}")
    return answers


def _rates(samples: Sequence[Sample], answers: Sequence[Inspection]) -> Mapping[str, Rate]:
    verdicts = np.array([answer.verdict for answer in answers], str)
    groups = group_numbers([sample.group for sample in samples])
    good = np.array([sample.good for sample in samples], bool)
    defective = np.array([(~sample.ignored).any() for sample in samples], bool)
    cases = {
        "escapes": ("pass", defective),
        "false_rejects": ("fail", good),
        "reviews": ("review", good | defective),
        "good_reviews": ("review", good),
    }
    return {
        name: grouped_rate(verdicts[among] == verdict, groups[among])
        for name, (verdict, among) in cases.items()
    }
