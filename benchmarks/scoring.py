"""Time the evaluator against pycocotools on generated COCO files, and check that they agree.

python benchmarks/scoring.py --images 10000 --detections 30
"""

import argparse
import contextlib
import resource
import tempfile
import time
from pathlib import Path

import numpy as np
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from mmdefect.data.dataset import Sample
from mmdefect.evaluation.api import score
from mmdefect.evaluation.coco import write_results, write_truth
from mmdefect.evaluation.scores import evaluate
from mmdefect.evaluation.tables import Found
from mmdefect.geometry.detections import Detections

CLASSES = [f"class {number}" for number in range(6)]


def simulate(images: int, per_image: int) -> tuple[list[Sample], list[Detections]]:
    """Return images with 2.3 defects on average, as in NEU-DET, and detections of which half lie near one."""
    random = np.random.default_rng(0)
    samples, detections = [], []
    for number in range(images):
        defects = random.poisson(2.3)
        corners = random.uniform(0, 500, (defects + per_image, 2))
        boxes = np.hstack([corners, corners + random.uniform(20, 140, corners.shape)])
        labels = random.integers(len(CLASSES), size=len(boxes))
        crowd = random.random(defects) < 0.02
        samples.append(Sample(f"{number}.png", (640, 640), boxes[:defects], labels[:defects], crowd))
        rows = np.arange(defects, len(boxes))
        if defects:
            rows[: per_image // 2] = random.integers(defects, size=per_image // 2)
        scores = random.random(per_image) ** np.where(rows < defects, 2, 8)
        detections.append(
            Detections(boxes[rows] + random.uniform(-9, 9, (per_image, 4)), scores, labels[rows])
        )
    return samples, detections


def with_pycocotools(truth: Path, results: Path) -> tuple[float, float, float]:
    """Return mAP50-95, and the seconds of reading and of scoring. It skips the sizes and limits that we lack."""
    with contextlib.redirect_stdout(None):
        start = time.perf_counter()
        labels = COCO(str(truth))
        scorer = COCOeval(labels, labels.loadRes(str(results)), "bbox")
        scorer.params.areaRng, scorer.params.maxDets = scorer.params.areaRng[:1], [100]
        read = time.perf_counter()
        scorer.evaluate()
        scorer.accumulate()
    return scorer.eval["precision"].mean(), read - start, time.perf_counter() - read


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--images", type=int, default=10_000)
    parser.add_argument("--detections", type=int, default=30, help="in each image")
    parser.add_argument("--alone", action="store_true", help="leave out pycocotools")
    arguments = parser.parse_args()
    samples, detections = simulate(arguments.images, arguments.detections)
    with tempfile.TemporaryDirectory() as folder:
        truth, results = Path(folder, "truth.json"), Path(folder, "results.json")
        write_truth(truth, samples, CLASSES)
        write_results(results, Found.of(detections))

        times = [time.perf_counter()]
        ours = evaluate(samples, detections, CLASSES).map50_95
        for report in (False, True):
            times.append(time.perf_counter())
            score(truth, results, report=report, work_dir=Path(folder, "report"))
        memory, files, page = np.diff([*times, time.perf_counter()])
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        print(
            f"mmdefect: in memory {memory:.3f} s, from files {files:.2f} s, with the report {page:.2f} s, {peak:.0f} MB"
        )
        if not arguments.alone:
            theirs, reading, scoring = with_pycocotools(truth, results)
            print(f"pycocotools: in memory {scoring:.2f} s, from files {reading + scoring:.2f} s")
            print(f"ratios: {scoring / memory:.1f} and {(reading + scoring) / files:.1f}")
            print(f"mAP50-95 {theirs:.6f}, difference {abs(theirs - (ours or 0)):.1e}")


if __name__ == "__main__":
    main()
