"""mAP by epoch for a run that has no validation images."""

import json
from pathlib import Path

import torch
from mmengine.hooks import Hook

from mmdefect.engine.detector import Detector
from mmdefect.engine.run import LAST, open_checkpoint
from mmdefect.engine.runner import DefectRunner
from mmdefect.evaluation.scores import evaluate
from mmdefect.files import write_json
from mmdefect.registry import HOOKS
from mmdefect.studies.run_files import CURVE, FORMAT_VERSION


@HOOKS.register_module()
class HeldOutCurveHook(Hook):
    """Scores the test images as training goes, into a file of its own. Training never learns of the scores."""

    def before_train(self, runner: DefectRunner) -> None:
        """Find the images, unless validation already gives a curve."""
        run = open_checkpoint(Path(runner.work_dir) / LAST)
        self._preprocessing, self._file = run.preprocessing, run.folder / CURVE
        self._dataset = None if run.record.data["val"]["defective"] else run.dataset()

    def after_train_epoch(self, runner: DefectRunner) -> None:
        """Add a point wherever a run with validation images would have one."""
        loop, dataset, epoch = runner.train_loop, self._dataset, runner.epoch + 1
        if dataset is None or (epoch % loop.val_interval and loop.progress < 1):
            return
        samples = dataset.subset("test")
        with torch.random.fork_rng(devices=[]):  # folding builds layers, which draws random numbers
            detector = Detector.of(
                loop.average.model, runner.compute, self._preprocessing, classes=dataset.classes
            )
        detections = list(detector.detect_files([dataset.path(sample) for sample in samples]))
        scores = evaluate(samples, detections, dataset.classes)
        earlier = json.loads(self._file.read_bytes())["epochs"] if self._file.exists() else []
        rows = [row for row in earlier if row["epoch"] < epoch]  # a resumed run can redo an epoch
        rows.append({"epoch": epoch, "map50": scores.map50, "map50_95": scores.map50_95})
        write_json(self._file, {"version": FORMAT_VERSION, "epochs": rows})
