import numpy as np
import pytest
import torch
from torchvision.ops import batched_nms

from mmdefect.geometry.letterbox import Letterbox
from mmdefect.geometry.suppression import Suppression

UNCHANGED = Letterbox((128, 128), 128)


@pytest.mark.parametrize("seed", range(5))
def test_suppression_equals_torchvisions(seed):
    random = np.random.default_rng(seed)
    corners = random.uniform(0, 80, (200, 2))
    boxes = np.hstack([corners, corners + random.uniform(0.5, 48, (200, 2))]).astype(np.float32)
    scores = random.uniform(0.01, 1, (200, 3)).astype(np.float32)

    found = Suppression(iou=0.5).apply(boxes, scores, UNCHANGED)

    labels = np.tile(np.arange(3), 200)
    kept = batched_nms(*map(torch.from_numpy, (boxes.repeat(3, 0), scores.ravel(), labels)), 0.5)[:300]
    assert found.scores.tolist() == scores.ravel()[kept].tolist()
    assert found.labels.tolist() == labels[kept].tolist()


def test_boxes_in_the_padding_go_and_a_head_without_duplicates_is_not_suppressed():
    boxes = np.array([[0, 0, 9, 5], [10, 10, 20, 20], [10, 10, 20, 20]], np.float32)
    scores = np.array([[0.9], [0.5], [0.6]], np.float32)

    found = Suppression(iou=None).apply(boxes, scores, Letterbox((20, 64), 64))

    assert found.boxes.tolist() == [[10, 4, 20, 14]] * 2
    assert len(Suppression().apply(boxes, scores * 0, UNCHANGED)) == 0
