"""Whether two models differ by more than seeds and the choice of test images explain."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy import stats

from mmdefect.evaluation.comparison import MIN_GROUPS, weighted_map50
from mmdefect.evaluation.matching import Matching
from mmdefect.evaluation.parts import CONFIDENCE

MIN_SEEDS = 3  # two give a spread with one degree of freedom, which is often near zero by chance
RESAMPLES = 400  # enough for a standard error to within 4%
ALPHA = round(1 - CONFIDENCE, 6)

Verdict = Literal["better", "worse", "within noise", "too few seeds to tell", "too few test groups to tell"]


@dataclass(frozen=True)
class Interval:
    """A model's mAP50 minus the reference's, over the seeds that both have."""

    seeds: int
    difference: float | None
    verdict: Verdict
    low: float | None = None
    high: float | None = None
    p: float | None = None
    test_noise: float | None = None  # half the interval's width, were there no noise from seeds


@dataclass(frozen=True)
class PaperTest:
    """Wilcoxon's signed-rank test and Cohen's d, on pairs of scores."""

    pairs: int
    p: float | None
    d: float | None  # the mean difference in pooled standard deviations


def resampled_map50(matching: Matching, groups: np.ndarray, resamples: int = RESAMPLES) -> np.ndarray:
    """Return mAP50 (resamples,) on bootstrap resamples of ``groups`` (images,), the same for every run.

    A resample that holds no defect gives NaN.
    """
    random, count = np.random.default_rng(0), groups.max() + 1
    weights = (np.bincount(random.integers(count, size=count), minlength=count) for _ in range(resamples))
    return np.array([weighted_map50(matching, each[groups]) for each in weights], float)


def paired_interval(differences: np.ndarray, resampled: np.ndarray, groups: int) -> Interval:
    """Judge the differences (seeds,), given the same on resamples (seeds, resamples) of the test groups.

    The variance between seeds and that between resamples are added, and Student's t is used with Welch and
    Satterthwaite's degrees of freedom. Resampling the seeds as well would be far too sure of itself with
    three of them. ``groups`` counts those that hold a defect.
    """
    seeds = len(differences)
    mean = float(differences.mean()) if seeds else None
    if mean is None:
        return Interval(seeds, mean, "too few seeds to tell")
    if groups < MIN_GROUPS:
        return Interval(seeds, mean, "too few test groups to tell")
    from_test = float(np.nanvar(resampled.mean(axis=0), ddof=1)) * groups / (groups - 1)
    noise = _reach(from_test, groups - 1)
    if seeds < MIN_SEEDS:
        return Interval(seeds, mean, "too few seeds to tell", test_noise=noise)
    from_seeds = float(differences.var(ddof=1)) / seeds
    variance = from_seeds + from_test
    if variance == 0:  # as when neither model finds anything
        return Interval(seeds, mean, _verdict(mean, mean), mean, mean, float(mean == 0), noise)
    freedom = variance**2 / (from_seeds**2 / (seeds - 1) + from_test**2 / (groups - 1))
    low, high = mean - _reach(variance, freedom), mean + _reach(variance, freedom)
    p = float(2 * stats.t.sf(abs(mean) / math.sqrt(variance), freedom))
    return Interval(seeds, mean, _verdict(low, high), low, high, p, noise)


def _reach(variance: float, freedom: float) -> float:
    return float(stats.t.isf(ALPHA / 2, freedom)) * math.sqrt(variance)


def _verdict(low: float, high: float) -> Verdict:
    return "better" if low > 0 else "worse" if high < 0 else "within noise"


def paper_test(scores: Sequence[float], reference: Sequence[float]) -> PaperTest:
    """Test paired scores as YOLO-RDM's paper does."""
    if len(scores) < 2:
        return PaperTest(len(scores), None, None)
    differences = np.subtract(scores, reference)
    p = float(stats.wilcoxon(differences).pvalue) if differences.any() else 1.0
    pooled = math.sqrt((np.var(scores, ddof=1) + np.var(reference, ddof=1)) / 2)
    return PaperTest(len(scores), p, float(differences.mean() / pooled) if pooled else None)


def effect_size(d: float) -> str:
    """Name the size of Cohen's d as the paper does."""
    return "large" if abs(d) >= 0.8 else "medium" if abs(d) >= 0.5 else "small"
