"""``demo``: the whole path on generated parts, offline."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from mmdefect.data.images import read_image, write_image
from mmdefect.engine.prediction import predict
from mmdefect.engine.run import open_run
from mmdefect.engine.run_folder import default_folder
from mmdefect.engine.testing import test
from mmdefect.engine.training import train
from mmdefect.files import StrPath

_ROWS, _COLUMNS = 2, 4


@dataclass(frozen=True)
class DemoResult:
    """The demo's score, and what to look at."""

    work_dir: Path
    test_images: int
    map50: float | None
    picture: Path
    report: Path


def demo(work_dir: StrPath | None = None, *, minutes: float = 1.5) -> DemoResult:
    """Train the default model on generated parts for ``minutes``, test it, and draw what it finds."""
    folder = Path(work_dir or default_folder("demo", resume=False))
    run = train(data="demo", minutes=minutes, work_dir=folder).work_dir
    scores = test(run)

    dataset = open_run(run).dataset()
    shown = [dataset.path(sample) for sample in dataset.subset("test")[: _ROWS * _COLUMNS]]
    drawings = [
        read_image(each.drawing) for each in predict(run, shown, draw=run / "predict") if each.drawing
    ]
    framed = [
        np.pad(np.broadcast_to(each, (*each.shape[:2], 3)), ((3, 3), (3, 3), (0, 0)), constant_values=255)
        for each in drawings
    ]
    rows = [np.hstack(framed[start : start + _COLUMNS]) for start in range(0, len(framed), _COLUMNS)]
    write_image(run / "detections.png", np.vstack(rows))
    return DemoResult(run, scores.images, scores.map50, run / "detections.png", run / "test" / "report.html")
