import numpy as np
import pytest
from scipy.stats import binomtest, norm

from mmdefect.evaluation.calibration import calibrate, escape_threshold


@pytest.mark.parametrize(
    ("parts", "pictures", "likeness", "asked"),
    [(150, 1, 0, 0.02), (400, 1, 0, 0.05), (20, 1, 0, 0.02), (120, 6, 0.5, 0.05), (120, 6, 1, 0.05)],
)
def test_the_promise_holds_as_often_as_its_confidence_in_1000_calibrations(parts, pictures, likeness, asked):
    random, held = np.random.default_rng(0), 0
    for _ in range(1000):
        groups = np.repeat(np.arange(parts), random.integers(1, pictures + 1, parts))
        shared, own = random.normal(size=parts)[groups], random.normal(size=len(groups))
        evenly = norm.cdf(likeness**0.5 * shared + (1 - likeness) ** 0.5 * own)
        threshold, promise = escape_threshold(0.2 + 0.8 * evenly, groups, asked)
        held += (threshold - 0.2) / 0.8 <= promise.promised
        assert promise.kept == (promise.promised <= asked) == (parts > 20)
    assert binomtest(held, 1000, 0.95, alternative="less").pvalue > 0.05
    assert held < 985 or pictures > 1  # without groups it is exact, not just safe


def test_too_few_parts_give_a_weaker_promise_and_the_number_needed():
    def promise(count):
        return escape_threshold(np.linspace(0.3, 0.9, count), np.arange(count), 0.02)[1]

    assert (promise(148).kept, promise(149).kept, promise(20).parts_needed) == (False, True, 149)
    assert promise(20).promised == pytest.approx(1 - 0.05 ** (1 / 20))
    assert promise(0).promised is None


def test_defects_that_the_model_cannot_see_count_against_the_promise():
    scores = np.append(np.full(10, -np.inf), np.full(190, 0.8))
    threshold, promise = escape_threshold(scores, np.arange(200), 0.02)
    assert (threshold, promise.kept, promise.undetected) == (0.001, False, 10)
    assert promise.promised == pytest.approx(binomtest(10, 200, alternative="less").proportion_ci().high)


def test_each_class_gets_its_own_threshold_and_review_catches_the_weakest_defect(labelled, detected):
    box, elsewhere = (10, 10, 30, 30), (60, 60, 80, 80)
    samples = [labelled((label, *box)) for label in (0, 1) * 10] + [labelled((2, *box))]
    found = [
        detected((0, *box, 0.9), (0, *elsewhere, 0.7)),
        detected((1, *box, 0.4), (1, *elsewhere, 0.2)),
    ] * 10

    rules, _ = calibrate(samples, [*found, detected((2, *box, 0.12345))], 3, 0.5, 0.02)

    assert rules.fail == pytest.approx([0.8, 0.3, 0.5], abs=0.002)
    assert rules.review.tolist() == [0.123] * 3
