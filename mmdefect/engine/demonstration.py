"""``demo``: the whole path on generated parts, offline."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from mmdefect.data.images import write_image
from mmdefect.engine.exporting import export
from mmdefect.engine.run import open_run
from mmdefect.engine.run_folder import default_folder
from mmdefect.engine.testing import test
from mmdefect.engine.training import train
from mmdefect.files import StrPath
from mmdefect.line.inspector import Inspector
from mmdefect.line.pictures import draw_answer
from mmdefect.line.rules import VERDICTS, Verdict
from mmdefect.pages.drawing import side_by_side

_ROWS, _COLUMNS = 2, 4


@dataclass(frozen=True)
class DemoResult:
    """The demo's score, and what to look at."""

    work_dir: Path
    test_images: int
    map50: float | None
    picture: Path
    report: Path
    bundle: Path
    defective: dict[Verdict, int]  # how many defective test parts got each verdict
    good: dict[Verdict, int]


def demo(work_dir: StrPath | None = None, *, minutes: float = 2.5) -> DemoResult:
    """Train the default model on generated parts for ``minutes``, test it, export it and give verdicts."""
    folder = Path(work_dir or default_folder("demo", resume=False))
    run = train("default_scratch", "demo", batch=8, minutes=minutes, work_dir=folder).work_dir
    scores = test(run)

    dataset = open_run(run).dataset()
    bundle, samples = export(run, run / "bundle").bundle, dataset.subset("test")
    answers = list(Inspector(bundle).inspect_each(map(dataset.path, samples), pixels=True))
    verdicts = Counter((sample.good, each.verdict) for sample, each in zip(samples, answers, strict=True))
    defective, good = ({name: verdicts[kind, name] for name in VERDICTS} for kind in (False, True))

    drawings = [
        side_by_side([draw_answer(each)], [each.verdict.upper()]) for each in answers[: _ROWS * _COLUMNS]
    ]
    framed = [np.pad(each, ((3, 3), (3, 3), (0, 0)), constant_values=255) for each in drawings]
    rows = [np.hstack(framed[start : start + _COLUMNS]) for start in range(0, len(framed), _COLUMNS)]
    write_image(run / "detections.png", np.vstack(rows))
    files = run / "detections.png", run / "test" / "report.html", bundle
    return DemoResult(run, scores.images, scores.map50, *files, defective, good)
