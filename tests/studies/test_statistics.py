import numpy as np
import pytest
from scipy import stats

from mmdefect.evaluation.comparison import weighted_map50
from mmdefect.evaluation.matching import match
from mmdefect.evaluation.tables import Found, Truth
from mmdefect.studies.results import Spread
from mmdefect.studies.statistics import effect_size, paired_interval, paper_test, resampled_map50

STEADY = np.zeros((3, 400))


def detector(random, skill):
    """A matching of one defect an image, which is found with the chance that `skill` (images,) gives."""
    count = len(skill)
    images, labels, boxes = np.arange(count), np.zeros(count, int), np.tile([0.0, 0, 10, 10], (count, 1))
    hit = random.random(count) < skill
    found = Found(images, labels, boxes + 50 * ~hit[:, None], random.random(count) + 0.5 * hit)
    return match(Truth(images, labels, boxes, np.zeros(count, bool), count), found, 1)


def false_claims(trials, group_count, seed_noise, group_noise):
    """The share of studies that call two equally good detectors different, with six images in a group."""
    random, groups, wrong = np.random.default_rng(0), np.arange(group_count).repeat(6), 0
    for _ in range(trials):
        finals, draws = [], []
        for _ in range(2):
            knack = random.normal(0, group_noise, group_count)[groups]
            runs = [detector(random, 0.7 + knack + random.normal(0, seed_noise)) for _ in range(3)]
            finals.append([weighted_map50(run, None) for run in runs])
            draws.append([resampled_map50(run, groups, 100) for run in runs])
        wrong += (
            paired_interval(np.subtract(*finals), np.subtract(*draws), group_count).verdict != "within noise"
        )
    return wrong / trials


def test_with_steady_test_groups_it_is_the_paired_t_interval():
    differences = np.array([0.03, 0.05, 0.04])
    expected = stats.ttest_1samp(differences, 0)

    interval = paired_interval(differences, STEADY, 50)

    assert (interval.low, interval.high) == pytest.approx(expected.confidence_interval())
    assert (interval.p, interval.verdict) == (pytest.approx(expected.pvalue), "better")
    assert paired_interval(-differences, STEADY, 50).verdict == "worse"


def test_seeds_that_agree_do_not_outweigh_a_noisy_test_set():
    shared = np.random.default_rng(0).normal(0.02, 0.03, 400)

    interval = paired_interval(np.array([0.02, 0.0201, 0.0199]), STEADY + shared, 50)

    assert interval.verdict == "within noise"
    assert interval.high - 0.02 == pytest.approx(2.03 * shared.std(), rel=0.01)


@pytest.mark.parametrize(
    ("seeds", "groups", "verdict"),
    [
        (0, 50, "too few seeds to tell"),
        (2, 50, "too few seeds to tell"),
        (3, 9, "too few test groups to tell"),
    ],
)
def test_too_little_evidence_gives_no_interval_however_large_the_difference(seeds, groups, verdict):
    interval = paired_interval(np.full(seeds, 0.5), STEADY[:seeds], groups)

    assert (interval.verdict, interval.low, interval.p) == (verdict, None, None)


def test_models_that_find_nothing_are_within_noise():
    assert paired_interval(np.zeros(3), STEADY, 50).verdict == "within noise"


def test_pictures_of_one_part_are_resampled_together():
    run = detector(np.random.default_rng(0), (np.arange(30) % 2).repeat(9))

    grouped, loose = (
        resampled_map50(run, groups).std() for groups in (np.arange(30).repeat(9), np.arange(270))
    )

    assert 2.3 < grouped / loose < 3.7


def test_equal_detectors_are_seldom_called_different():
    assert false_claims(20, 20, 0.03, 0.15) <= 0.1


@pytest.mark.slow
@pytest.mark.parametrize("noise", [(15, 0.03, 0.15), (60, 0.03, 0.15), (60, 0.1, 0), (15, 0, 0.3)])
def test_the_interval_covers_whichever_noise_dominates(noise):

    assert false_claims(300, *noise) <= 0.075


def test_the_papers_test_agrees_with_a_worked_example():
    test = paper_test([2, 4, 6, 8, 10, 12], [1, 2, 3, 4, 5, 6])

    assert test.p == pytest.approx(2 / 2**6)
    assert test.d == pytest.approx(3.5 / np.sqrt((14 + 3.5) / 2))
    assert [effect_size(d) for d in (0.49, -0.5, 0.8)] == ["small", "medium", "large"]


def test_the_papers_test_survives_one_pair_and_equal_scores():
    assert paper_test([1], [0]).p is None
    assert (paper_test([0, 0], [0, 0]).p, paper_test([0, 0], [0, 0]).d) == (1, None)


def test_a_spread_needs_two_seeds_and_hides_no_unknown():
    assert Spread.of([1, 2, 3]) == Spread(2, 1)
    assert Spread.of([1]) == Spread(1, None)
    assert Spread.of([1, None]) == Spread.of([]) == Spread(None, None)
