import json
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mmdefect.evaluation.coco import write_results, write_truth
from mmdefect.evaluation.comparison import weighted_map50
from mmdefect.evaluation.curves import FALLBACK_THRESHOLD
from mmdefect.evaluation.matching import match
from mmdefect.evaluation.scores import evaluate
from mmdefect.evaluation.tables import Found, Truth

CLASSES = ("crack", "pit", "stain")
BOX = (10, 10, 30, 30)
ELSEWHERE = (60, 60, 80, 80)

# A coarse grid and few scores make equal overlaps, overlaps exactly on a threshold and equal scores common.
boxes = st.builds(
    lambda x, y, width, height: (x, y, x + width, y + height),
    *[st.integers(0, 2)] * 2,
    *[st.integers(0, 5)] * 2,
)
labels = st.lists(st.tuples(st.integers(0, 1), boxes, st.sampled_from([False] * 3 + [True])), max_size=5)
answers = st.lists(
    st.tuples(st.integers(0, 2), boxes, st.sampled_from([0.1, 0.5, 0.5, 0.7, 1.0])), max_size=10
)
cases = st.lists(st.tuples(labels, answers), min_size=1, max_size=4)


@pytest.fixture(scope="module")
def build(labelled, detected):
    def make(case):
        samples = [
            labelled(
                *((label, *box) for label, box, _ in rows), crowd=[i for i, row in enumerate(rows) if row[2]]
            )
            for rows, _ in case
        ]
        return samples, [detected(*((label, *box, score) for label, box, score in rows)) for _, rows in case]

    return make


@pytest.fixture(scope="module")
def assert_equals_pycocotools(tmp_path_factory, pycocotools_aps):
    folder = tmp_path_factory.mktemp("coco")

    def check(samples, detections):
        write_truth(folder / "truth.json", samples, CLASSES)
        write_results(folder / "results.json", Found.of(detections))
        aps = pycocotools_aps(
            *(json.loads((folder / f"{name}.json").read_bytes()) for name in ("truth", "results"))
        )
        scores = evaluate(samples, detections, CLASSES)
        present = aps[aps[:, 0] >= 0]
        expected = (present[:, 0].mean(), present.mean()) if len(present) else (None, None)
        assert (scores.map50, scores.map50_95) == pytest.approx(expected, abs=1e-9)
        for row, ap in zip(scores.per_class.values(), aps, strict=True):
            assert (row.ap50, row.ap50_95) == pytest.approx(
                (ap[0], ap.mean()) if ap[0] >= 0 else (None, None), abs=1e-9
            )
        return scores

    return check


@settings(max_examples=120)
@given(cases)
def test_map_equals_pycocotools_with_crowds_ties_and_absent_classes(build, assert_equals_pycocotools, case):
    assert_equals_pycocotools(*build(case))


def test_map_equals_pycocotools_beyond_a_hundred_detections_of_a_class(
    labelled, detected, assert_equals_pycocotools
):
    random = np.random.default_rng(0)
    corners = random.uniform(0, 300, (3, 130, 2))
    truth = np.concatenate([corners, corners + random.uniform(5, 40, corners.shape)], axis=2)
    samples = [labelled(*((0, *box) for box in each), crowd=[0]) for each in truth]
    detections = [
        detected(*((0, *(box + random.normal(0, 1, 4)), random.random()) for box in each)) for each in truth
    ]

    scores = assert_equals_pycocotools(samples, detections)

    assert scores.per_class["crack"].found > 300  # AP stops at a hundred in each image, but counts do not


def test_nothing_found_scores_zero_and_every_part_escapes(labelled, detected, assert_equals_pycocotools):
    scores = assert_equals_pycocotools([labelled((0, *BOX)), labelled()], [detected(), detected()])

    assert (scores.map50, scores.recall, scores.f1, scores.escape_rate, scores.false_reject_rate) == (
        0,
        0,
        0,
        1,
        0,
    )
    assert scores.precision is None
    assert scores.threshold == FALLBACK_THRESHOLD


def test_only_good_images_leave_map_and_escapes_unknown(labelled, detected, assert_equals_pycocotools):
    scores = assert_equals_pycocotools([labelled(), labelled()], [detected((0, *BOX, 0.9)), detected()])

    assert (scores.map50, scores.recall, scores.f1, scores.escape_rate) == (None,) * 4
    assert (scores.precision, scores.false_reject_rate) == (0, 0.5)


def test_without_good_images_the_false_reject_rate_is_unknown(labelled, detected):
    scores = evaluate([labelled((0, *BOX))], [detected((0, *BOX, 0.9))], CLASSES)

    assert (scores.escape_rate, scores.false_reject_rate, scores.false_rejects.high) == (0, None, None)


def test_a_crowd_region_is_neither_defect_nor_background(labelled, detected):
    samples = [labelled((0, *BOX), (0, 50, 50, 100, 100), crowd=[1]), labelled((0, *BOX), crowd=[0])]

    scores = evaluate(samples, [detected((0, *ELSEWHERE, 0.9), (0, *BOX, 0.8)), detected()], CLASSES, 0.5)

    assert (scores.map50, scores.precision, scores.recall) == (1, 1, 1)
    assert (scores.escapes.total, scores.false_rejects.total) == (1, 0)


def test_the_threshold_lies_midway_in_the_gap_below_the_last_useful_score(labelled, detected):
    detections = [detected((0, *BOX, 0.9)), detected((0, *BOX, 0.8), (0, *ELSEWHERE, 0.2))]

    scores = evaluate([labelled((0, *BOX))] * 2, detections, CLASSES)

    assert (scores.threshold, scores.f1) == (0.5, 1)


def test_a_score_equal_to_the_threshold_counts_everywhere(labelled, detected):
    scores = evaluate([labelled((0, *BOX)), labelled()], [detected((0, *BOX, 0.5))] * 2, CLASSES, 0.5)

    assert (scores.recall, scores.escape_rate, scores.false_reject_rate) == (1, 0, 1)


@given(cases)
def test_no_threshold_has_a_better_f1_than_the_chosen_one(build, case):
    samples, detections = build(case)

    best = max(evaluate(samples, detections, CLASSES, each).f1 or 0 for each in (0.1, 0.5, 0.7, 1.0))

    assert (evaluate(samples, detections, CLASSES).f1 or 0) == pytest.approx(best)


@given(cases, st.lists(st.integers(0, 3), min_size=4, max_size=4))
def test_weights_give_the_map_of_a_resample_without_matching_again(build, case, counts):
    samples, detections = build(case)
    ranks = iter(range(1000))  # without ties, whose order a resample is free to change
    for each in detections:
        each.scores[:] -= [next(ranks) * 1e-4 for _ in each.scores]
    weights = np.array(counts[: len(samples)])
    drawn = np.repeat(np.arange(len(samples)), weights)

    expected = evaluate([samples[i] for i in drawn], [detections[i] for i in drawn], CLASSES).map50

    assert weighted_map50(match(Truth.of(samples), Found.of(detections), 3), weights) == pytest.approx(
        expected
    )


def test_scoring_loads_neither_torch_nor_matplotlib_and_reports_need_no_torch():
    code = """
import sys
import mmdefect.evaluation.api, mmdefect.evaluation.scores
assert "matplotlib" not in sys.modules
import mmdefect.evaluation.figures, mmdefect.evaluation.overlap, mmdefect.pages.html
assert not {"torch", "mmengine", "mmcv", "mmdet", "mmyolo"} & set(sys.modules)
"""
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
