"""Validating a run in progress and keeping its checkpoints."""

import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from mmengine.dist import broadcast_object_list, is_main_process

from mmdefect.data.dataset import Dataset, Sample
from mmdefect.data.preprocessing import Preprocessing
from mmdefect.engine.checkpoint import write_checkpoint
from mmdefect.engine.detector import Detector, Prepared
from mmdefect.engine.image_store import ImageStore
from mmdefect.engine.loop import DefectTrainLoop
from mmdefect.engine.run import BEST, LAST, Record, Run, open_checkpoint
from mmdefect.engine.run_folder import write_record, write_settings
from mmdefect.errors import InputError
from mmdefect.evaluation.scores import Scores, evaluate
from mmdefect.progress import logger

_METRICS = ("map50", "map50_95", "precision", "recall", "f1")
_STAND_INS = 256


def judged_samples(dataset: Dataset, preprocessing: Preprocessing) -> list[Sample]:
    """Return the validation images or, if none has a defect, training images on which to set the threshold."""
    if any((~sample.ignored).any() for sample in dataset.subset("val")):
        return dataset.subset("val")
    training = dataset.subset("train")
    order = np.random.default_rng(0).permutation(len(training))
    kinds = [[training[index] for index in order if training[index].good == good] for good in (False, True)]
    most = max(4, _STAND_INS // 2 // _inputs(kinds[0][:1], preprocessing))
    return [sample for kind in kinds for sample in kind[:most]]


def _inputs(samples: Sequence[Sample], preprocessing: Preprocessing) -> int:
    return sum(len(preprocessing.letterbox(sample.size_hw).windows) for sample in samples)


def _metrics(row: dict[str, Any]) -> dict[str, float]:
    return {name: row[name] for name in _METRICS if name in row}


def _merit(row: dict[str, Any]) -> float:
    return row.get("map50", 0) + row.get("map50_95", 0)


class Keeper:
    """Writes ``best.pth``, then ``last.pth``, then ``run.json``, each atomically. It never sees a test image.

    Args:
        judged: From :func:`judged_samples`, each with its position in the store. Empty but in the main process.
        resumed: The checkpoint to continue from.
    """

    def __init__(
        self,
        folder: Path,
        record: Record,
        dataset: Dataset,
        store: ImageStore,
        judged: Sequence[tuple[Sample, int]],
        resumed: Run | None,
    ) -> None:
        self.record, self._folder, self._dataset = record, folder, dataset
        self._store, self._judged, self._resumed = store, judged, resumed
        self._preprocessing = Preprocessing.from_dict(record.preprocessing)
        self._validates = bool(judged) and judged[0][0].split == "val"
        self._images = json.dumps(
            [
                [each.file, each.split, each.group, each.digest]
                for each in dataset.samples
                if each.split and each.labelled
            ]
        )
        self._best: Run | None = None
        self.validation_inputs = _inputs([sample for sample, _ in judged], self._preprocessing)

    def begin(self, loop: DefectTrainLoop) -> None:
        """Restore the loop, or save its start, so that a run killed in its first epoch can be resumed too."""
        if self._resumed:
            loop.load_state_dict(self._resumed.training or {})
            loop.average.model.load_state_dict(self._resumed.weights)
        if is_main_process():
            if (self._folder / BEST).exists():  # a kill may have left it ahead of last.pth
                self._best = open_checkpoint(self._folder / BEST)
            self._save(loop)
            write_settings(self._folder, self.record, self._dataset)

    def note_epoch(self, loop: DefectTrainLoop, losses: dict[str, float]) -> None:
        """Add the epoch that has just ended to the history."""
        rate = loop.runner.optim_wrapper.get_lr()["lr"][0]
        self.record.history.append(
            {"epoch": loop.epoch, "seconds": loop.seconds, "lr": rate, "losses": losses}
        )

    def validate_and_save(self, loop: DefectTrainLoop) -> None:
        """Score the averaged weights on the validation images, and save."""
        row = self.record.history[-1]
        if is_main_process():
            self._keep(loop, row)
        metrics = [_metrics(row)]
        broadcast_object_list(metrics)
        scores = "".join(
            f"  {name} {value:.3f}" for name, value in metrics[0].items() if name.startswith("map")
        )
        line = f"{loop.title(loop.epoch)}  loss {row['losses']['loss']:.3f}{scores}  {loop.seconds:.0f} s"
        loop.runner.logger.info(line)
        if is_main_process():
            logger.info(line)
        if metrics[0]:
            loop.runner.call_hook("after_val_epoch", metrics=metrics[0])
        if loop.stop_training and loop.progress < 1:  # a hook has just asked for it
            loop.progress = 1
            if is_main_process():
                self._save(loop)

    def _keep(self, loop: DefectTrainLoop, row: dict[str, Any]) -> None:
        weights = loop.average.model.state_dict()
        if not torch.stack([tensor.sum().float() for tensor in weights.values()]).isfinite().all():
            raise InputError(
                f"The weights became NaN in epoch {loop.epoch}, so training stopped. The checkpoints in "
                f"{self._folder} are intact. Train again with a lower optim_wrapper.optimizer.lr (--cfg-options)."
            )
        if self._validates or loop.progress >= 1:
            scores = self._score(loop)
            if self._validates:
                row.update(
                    {name: getattr(scores, name) for name in _METRICS if getattr(scores, name) is not None}
                )
            self.record.threshold = scores.threshold
            self.record.threshold_split = "val" if self._validates else "train"
            if self._best is None or _merit(row) >= _merit(self._best.record.best_scores):
                record = replace(self.record, best_epoch=loop.epoch, best_scores=_metrics(row))
                copies = {name: tensor.to("cpu", copy=True) for name, tensor in weights.items()}
                self._best = Run(self._folder / BEST, record, copies, None, self._images)
                self._write(BEST, record, copies)
        self._save(loop)

    def _save(self, loop: DefectTrainLoop) -> None:
        summary = self.record
        summary.finished = loop.progress >= 1
        if best := self._best:
            summary.best_epoch, summary.best_scores = best.record.best_epoch, best.record.best_scores
            summary = replace(summary, threshold=best.record.threshold)
            if summary.finished:  # again, with the whole history, so that it can travel alone
                self._write(BEST, summary, best.weights)
        self._write(LAST, self.record, loop.average.model.state_dict(), training=loop.state_dict())
        write_record(self._folder, summary)

    def _write(self, name: str, record: Record, weights: dict[str, torch.Tensor], **more: Any) -> None:
        content = {"record": vars(record), "images": self._images, "state_dict": weights, **more}
        write_checkpoint(self._folder / name, content)

    def _score(self, loop: DefectTrainLoop) -> Scores:
        def prepare(item: tuple[Sample, int]) -> Prepared:
            image = self._store[item[1]].permute(1, 2, 0).cpu().numpy()
            return image, self._preprocessing.letterbox(item[0].size_hw)

        classes = tuple(self.record.classes)
        detector = Detector.of(loop.average.model, loop.runner.compute, self._preprocessing, classes=classes)
        return evaluate(
            [sample for sample, _ in self._judged], list(detector.detect_each(self._judged, prepare)), classes
        )
