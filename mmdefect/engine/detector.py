"""A trained model as a function from images to detections. Validation, testing and prediction all use it."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import torch
from mmengine import Config
from torch import Tensor, nn

from mmdefect.config.loading import load_config, override
from mmdefect.config.model_binding import bind_model
from mmdefect.data.preprocessing import Preprocessing
from mmdefect.engine.checkpoint import distrusting, load_strictly
from mmdefect.engine.device import Compute, Lanes, choose_compute, keep_freed_memory
from mmdefect.engine.run import Run, open_run
from mmdefect.errors import InputError
from mmdefect.files import StrPath
from mmdefect.geometry.detections import Detections
from mmdefect.geometry.letterbox import Letterbox
from mmdefect.geometry.suppression import Suppression
from mmdefect.layers.folding import fold
from mmdefect.networks.building import build_model
from mmdefect.networks.dense import DenseDetector

Source = TypeVar("Source")
Prepared = tuple[np.ndarray, Letterbox]  # what Preprocessing gives

_BATCH_PIXELS = {"cpu": 8 * 224**2, "cuda": 16 * 640**2}


@dataclass(frozen=True)
class Detector:
    """Gives every detection down to a score of 0.001; ``Detections.above(threshold)`` gives those that count."""

    network: DenseDetector  # folded, with float32 weights
    compute: Compute
    preprocessing: Preprocessing
    suppression: Suppression
    classes: tuple[str, ...]
    threshold: float = 0.25
    threshold_split: str | None = None

    @classmethod
    def of(cls, model: nn.Module, compute: Compute, preprocessing: Preprocessing, **known: Any) -> "Detector":
        """Wrap a folded copy of ``model``, with the suppression that its ``test_cfg`` asks for."""
        network = DenseDetector(fold(model)).to(compute.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        settings: Any = model.test_cfg or {}
        iou = settings.get("nms", {}).get("iou_threshold", 0.7)
        suppression = Suppression(
            min_score=settings.get("score_thr", 0.001),
            iou=iou if network.needs_suppression else None,
            max_detections=settings.get("max_per_img", 300),
        )
        return cls(network, compute, preprocessing, suppression, **known)

    def inputs(self, windows: Sequence[np.ndarray]) -> Tensor:
        """Return the network's input (N, 3, H, W) for windows of one size, as ``Letterbox.cut`` gives them."""
        pixels = np.stack([window.repeat(3 // window.shape[2], axis=2) for window in windows])
        return torch.from_numpy(pixels).to(self.compute.device).permute(0, 3, 1, 2) / 255

    def detect(self, images: Sequence[np.ndarray]) -> list[Detections]:
        """Return the detections of images as ``read_image`` gives them."""
        return list(self.detect_each(images, self.preprocessing.apply))

    def detect_files(self, paths: Sequence[Path]) -> Iterator[Detections]:
        """Yield each file's detections, and raise at the first that cannot be judged."""
        return self.detect_each(paths, self.preprocessing.read)

    def detect_each(
        self, sources: Sequence[Source], prepare: Callable[[Source], Prepared]
    ) -> Iterator[Detections]:
        """As :meth:`try_each`, but raise at the first source that cannot be judged."""
        for outcome in self.try_each(sources, prepare):
            if isinstance(outcome, InputError):
                raise outcome
            yield outcome

    def try_files(self, paths: Sequence[Path]) -> Iterator[Detections | InputError]:
        """Yield each file's detections, or the reason why it has not been judged."""
        return self.try_each(paths, self.preprocessing.read)

    def try_each(
        self, sources: Sequence[Source], prepare: Callable[[Source], Prepared]
    ) -> Iterator[Detections | InputError]:
        """Prepare and judge a few sources at a time in each lane, and yield the outcomes in order."""

        def judge(chunk: Sequence[Source]) -> list[Detections | InputError]:
            outcomes: dict[int, Detections | InputError] = {}
            batches: defaultdict[tuple[int, int], dict[int, Prepared]] = defaultdict(dict)
            for index, source in enumerate(chunk):
                try:
                    image, letterbox = prepare(source)
                    batches[letterbox.window_hw][index] = image, letterbox
                except InputError as error:
                    outcomes[index] = error
            for batch in batches.values():
                outcomes.update(zip(batch, self._judge(list(batch.values())), strict=True))
            return [outcomes[index] for index in range(len(chunk))]

        step = 1 if self.preprocessing.scale else self._batch
        chunks = [sources[start : start + step] for start in range(0, len(sources), step)]
        with closing(Lanes(self.compute, max(1, min(len(chunks), torch.get_num_threads())))) as lanes:
            for outcomes in lanes.map(judge, chunks):
                yield from outcomes

    @property
    def _batch(self) -> int:
        return math.ceil(_BATCH_PIXELS[self.compute.device.type] / self.preprocessing.size**2)

    def _judge(self, images: Sequence[Prepared]) -> list[Detections]:
        """Return the detections of images whose windows share a size. Only a batch of windows is held at a time."""
        found: list[list[Detections]] = [[] for _ in images]
        views = [
            (row, *each, window) for row, each in enumerate(images) for window in range(len(each[1].windows))
        ]
        for start in range(0, len(views), self._batch):
            batch = views[start : start + self._batch]
            inputs = self.inputs([letterbox.cut(image, window) for _, image, letterbox, window in batch])
            with torch.no_grad(), self.compute.autocast():
                boxes, scores = (output.cpu().numpy() for output in self.network(inputs))
            for place, (row, _, letterbox, window) in enumerate(batch):
                found[row].append(self.suppression.apply(boxes[place], scores[place], letterbox, window))
        return [self.suppression.join(own, each[1]) for own, each in zip(found, images, strict=True)]


def load_detector(
    run: Run | StrPath,
    *,
    config: StrPath | None = None,
    cfg_options: Mapping[str, Any] | None = None,
    device: str | None = None,
) -> Detector:
    """Load a run's model, built from the config stored with it or from ``config``, which it must fit exactly."""
    run = run if isinstance(run, Run) else open_run(run)
    record, preprocessing = run.record, run.preprocessing
    stored = {"model": record.config["model"], "precision": "auto"}
    settings = override(load_config(config) if config else Config(stored), cfg_options or {})
    compute = choose_compute(device, settings.get("precision", "auto"))
    keep_freed_memory()
    with nullcontext() if config else distrusting(stored, run.checkpoint):
        model = build_model(bind_model(settings.model, classes=len(record.classes), size=preprocessing.size))
    load_strictly(model, run.weights, run.checkpoint)
    known = {"threshold": record.threshold, "threshold_split": record.threshold_split}
    return Detector.of(model, compute, preprocessing, classes=tuple(record.classes), **known)
