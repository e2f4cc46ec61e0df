import numpy as np
import pytest
from scipy.stats import binomtest

from mmdefect.evaluation.matching import match
from mmdefect.evaluation.parts import Parts, group_numbers, grouped_rate
from mmdefect.evaluation.tables import Found, Truth


@pytest.mark.parametrize(("events", "total"), [(0, 50), (3, 50), (50, 50), (1, 1)])
def test_without_groups_the_interval_is_the_exact_binomial_one(events, total):
    rate = grouped_rate(np.arange(total) < events, np.arange(total))

    assert (rate.low, rate.high) == pytest.approx(tuple(binomtest(events, total).proportion_ci()))


@pytest.mark.parametrize("events", [0, 4])
def test_more_pictures_of_the_same_parts_do_not_narrow_the_interval(events):
    once = grouped_rate(np.arange(20) < events, np.arange(20))
    six_times = grouped_rate((np.arange(20) < events).repeat(6), np.arange(20).repeat(6))

    assert (six_times.total, six_times.groups) == (120, 20)
    assert (six_times.value, six_times.low, six_times.high) == pytest.approx(
        (once.value, once.low, once.high)
    )


@pytest.mark.parametrize(("whole_parts", "single_pictures"), [(0.05, 0.01), (0.3, 0), (0, 0.1)])
def test_the_interval_holds_the_true_rate_95_times_in_100(whole_parts, single_pictures):
    random = np.random.default_rng(0)
    true_rate = 1 - (1 - whole_parts) * (1 - single_pictures)
    held = []
    for _ in range(1000):
        groups = np.arange(25).repeat(random.integers(1, 13, 25))
        events = (random.random(25) < whole_parts)[groups] | (random.random(len(groups)) < single_pictures)
        rate = grouped_rate(events, groups)
        held.append(rate.low <= true_rate <= rate.high)

    assert np.mean(held) >= 0.95


def test_images_without_a_group_are_different_parts():
    assert group_numbers([None, "1", None, "1", "0"]).tolist() == [0, 1, 2, 1, 3]


def test_the_trade_off_passes_through_the_rates_at_every_threshold(labelled, detected):
    samples = [labelled((0, 0, 0, 9, 9))] * 3 + [labelled()] * 3
    detections = [
        detected(*((0, 0, 0, 9, 9, score) for score in each))
        for each in ([0.9, 0.1], [0.4], [], [0.6], [0.4], [])
    ]
    parts = Parts.of(match(Truth.of(samples), Found.of(detections), 1), [None] * 6)

    curve = parts.trade_off()

    assert curve["escape_rate"] == pytest.approx([1 / 3, 2 / 3, 2 / 3, 1])
    assert curve["escape_rate"] == pytest.approx([parts.escapes(each).value for each in curve["threshold"]])
    assert curve["false_reject_rate"] == pytest.approx(
        [parts.false_rejects(each).value for each in curve["threshold"]]
    )
