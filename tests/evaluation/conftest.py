import contextlib
import io

import numpy as np
import pytest
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from mmdefect.data.dataset import Sample
from mmdefect.geometry.detections import Detections


@pytest.fixture(scope="session")
def labelled():
    """Make a sample from rows of ``(label, x1, y1, x2, y2)``. ``crowd`` lists the rows that are ignored."""

    def make(*rows, crowd=(), group=None, file="part.png"):
        table = np.array(rows, float).reshape(-1, 5)
        ignored = np.isin(np.arange(len(table)), crowd)
        return Sample(file, (100, 100), table[:, 1:], table[:, 0].astype(np.int64), ignored, group=group)

    return make


@pytest.fixture(scope="session")
def detected():
    """Make detections from rows of ``(label, x1, y1, x2, y2, score)``."""

    def make(*rows):
        table = np.array(rows, float).reshape(-1, 6)
        return Detections(table[:, 1:5], table[:, 5], table[:, 0].astype(np.int64))

    return make


@pytest.fixture(scope="session")
def pycocotools_aps():
    """Score parsed COCO files with pycocotools: AP (classes, IoU thresholds), -1 for an absent class."""

    def score(truth, results):
        with contextlib.redirect_stdout(io.StringIO()):
            labels = COCO()
            labels.dataset = truth
            labels.createIndex()
            found = labels.loadRes([dict(row) for row in results]) if results else COCO()
            scorer = COCOeval(labels, found, "bbox")
            scorer.evaluate()
            scorer.accumulate()
        return scorer.eval["precision"][:, :, :, 0, -1].mean(axis=1).T

    return score
