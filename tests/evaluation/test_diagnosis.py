import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mmdefect.evaluation.assessment import ImageSet, Model, assess
from mmdefect.evaluation.comparison import map50_difference
from mmdefect.evaluation.diagnosis import Outcome
from mmdefect.evaluation.examples import false_alarms, misses, varied
from mmdefect.evaluation.results import gather
from mmdefect.evaluation.suspects import find_suspects
from mmdefect.evaluation.tables import Found, Truth

BOX = (10, 10, 30, 30)
ELSEWHERE = (60, 60, 80, 80)


def assessed(samples, detections):
    groups = [sample.group for sample in samples]
    images = ImageSet(
        "set",
        "test",
        ["crack", "pit"],
        [each.file for each in samples],
        groups,
        Truth.of(samples),
        lambda _: None,
    )
    return images, assess(images, Model("model", Found.of(detections), 0.5, "set by the user"))


@pytest.mark.parametrize(
    ("rows", "defect", "detections"),
    [
        ([(0, *BOX, 0.9)], "CORRECT", ["CORRECT"]),
        ([(0, *BOX, 0.4)], "MISSED", ["UNCOUNTED"]),
        ([(1, *BOX, 0.9)], "WRONG_CLASS", ["WRONG_CLASS"]),
        ([(0, 20, 10, 40, 30, 0.9)], "BADLY_PLACED", ["BADLY_PLACED"]),
        ([(0, 12, 12, 14, 14, 0.9)], "BADLY_PLACED", ["BADLY_PLACED"]),
        ([(0, *BOX, 0.9), (0, *BOX, 0.8)], "CORRECT", ["CORRECT", "DUPLICATE"]),
        ([(1, *BOX, 0.9), (0, *BOX, 0.8)], "CORRECT", ["DUPLICATE", "CORRECT"]),
        ([(0, *ELSEWHERE, 0.9)], "MISSED", ["BACKGROUND"]),
    ],
)
def test_each_kind_of_error_gets_its_name(labelled, detected, rows, defect, detections):
    diagnosis = assessed([labelled((0, *BOX))], [detected(*rows)])[1].diagnosis

    assert [Outcome(each).name for each in (*diagnosis.defects, *diagnosis.detections)] == [
        defect,
        *detections,
    ]


@given(st.integers(0, 2**32))
def test_table_matrix_outcomes_and_bins_all_agree(labelled, detected, seed):
    random = np.random.default_rng(seed)

    def rows(most):
        corners = random.integers(0, 12, (random.integers(most), 2))
        return [(random.integers(2), *corner, *(corner + random.integers(1, 30, 2))) for corner in corners]

    samples = [labelled(*rows(5), crowd=[3]) for _ in range(8)]
    result = gather(
        *assessed(samples, [detected(*((*row, random.random()) for row in rows(12))) for _ in samples]),
        None,
        [],
    )

    matrix, table = np.array(result.confusion), list(result.per_class.values())
    assert matrix.diagonal().tolist() == [*(row.found for row in table), 0]
    assert matrix.sum(axis=1)[:-1].tolist() == [row.defects for row in table]
    assert matrix.sum(axis=0)[:-1].tolist() == [row.detections for row in table]
    for outcomes, total in (
        (result.defect_outcomes, matrix[:-1].sum()),
        (result.detection_outcomes, matrix[:, :-1].sum()),
    ):
        assert sum(outcomes.values()) == total
        assert (outcomes["correct"], outcomes["wrong_class"]) == (matrix.trace(), matrix[0, 1] + matrix[1, 0])
    for bins in (result.recall_by_size, result.recall_by_thinness):
        assert np.sum([(rate.events, rate.total) for rate in bins.values()], axis=0).tolist() == [
            matrix.trace(),
            matrix[:-1].sum(),
        ]


def test_recall_by_shape_shows_that_thin_small_defects_are_lost(labelled, detected):
    result = gather(
        *assessed([labelled((0, *BOX), (0, 0, 90, 50, 91))], [detected((0, *BOX, 0.9))]), None, []
    )

    assert {name: rate.value for name, rate in result.recall_by_size.items() if rate.total} == {
        "<8": 0,
        "16-32": 1,
    }
    assert {name: rate.value for name, rate in result.recall_by_thinness.items() if rate.total} == {
        "<2": 1,
        "16+": 0,
    }
    assert result.recall_by_size["256+"].value is None


def test_a_part_that_fails_on_a_false_alarm_alone_is_counted_as_caught_by_chance(labelled, detected):
    detections = [detected((0, *ELSEWHERE, 0.9), (0, *BOX, 0.1)), detected((1, *BOX, 0.9))]

    result = gather(*assessed([labelled((0, *BOX))] * 2, detections), None, [])

    assert (result.escape_rate, result.caught_by_chance) == (0, 1)


def test_planted_label_faults_are_the_suspects(labelled, detected):
    samples = [labelled((i % 2, *BOX)) for i in range(40)]
    detections = [detected((i % 2, *BOX, 0.6 + i / 200)) for i in range(40)]
    samples[37], samples[38] = labelled(), labelled((1, *BOX))
    samples[0], samples[1] = labelled((0, *BOX), (0, *BOX)), labelled((1, *BOX), (1, *ELSEWHERE))
    detections[2] = detected((0, *BOX, 0.61), (0, *ELSEWHERE, 0.55))  # an ordinary false alarm

    suspects = find_suspects(assessed(samples, detections)[1].diagnosis)

    assert {each.image: each.kind for each in suspects} == {
        0: "repeated",
        1: "nothing_there",
        37: "unlabelled",
        38: "other_class",
    }


def test_galleries_start_with_wrong_verdicts_and_show_each_part_once(labelled, detected):
    samples = [
        labelled((0, *BOX)),
        labelled((0, *BOX), group="a"),
        labelled((0, *BOX), group="a"),
        labelled(),
    ]
    detections = [
        detected((0, *ELSEWHERE, 0.99)),
        detected((0, *BOX, 0.3)),
        detected((0, *BOX, 0.1)),
        detected((0, *BOX, 0.6)),
    ]
    images, assessment = assessed(samples, detections)

    shown = [varied(choose(images, assessment), assessment.parts.groups) for choose in (misses, false_alarms)]

    assert [[(each.image, each.alarm) for each in gallery] for gallery in shown] == [
        [(2, "Escaped"), (0, "")],
        [(3, "Good part failed"), (0, "")],
    ]


def test_a_difference_is_told_from_noise_only_with_enough_evidence(labelled, detected):
    def difference(parts, lost):
        samples, hit = [labelled((0, *BOX))] * parts, detected((0, *BOX, 0.9))
        first, second = (
            assessed(samples, [detected()] * count + [hit] * (parts - count))[1] for count in (0, lost)
        )
        return map50_difference(first.matching, second.matching, first.parts.groups, resamples=200)

    clear, slight, few = difference(40, 20), difference(40, 1), difference(5, 3)

    assert 0 < clear.low < clear.value < clear.high
    assert slight.low <= 0 < slight.value
    assert few.value > 0
    assert few.low is None
