"""Whether two models differ by more than seeds and the choice of test images explain."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy import optimize, stats

from mmdefect.evaluation.comparison import MIN_GROUPS, weighted_map50
from mmdefect.evaluation.matching import Matching
from mmdefect.evaluation.parts import CONFIDENCE

MIN_SEEDS = 3  # two give a spread with one degree of freedom, which is often near zero by chance
RESAMPLES = 400  # enough for a standard error to within 4%
ALPHA = round(1 - CONFIDENCE, 6)
_LEAST_P = 1e-9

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

    Seeds and resamples each give a Student's t margin, and these add in quadrature, as in Banerjee's interval.
    With three seeds, Welch's pooled degrees of freedom or resampling the seeds would claim too many differences.
    ``groups`` counts those that hold a defect.
    """
    seeds = len(differences)
    mean = float(differences.mean()) if seeds else None
    if mean is None:
        return Interval(seeds, mean, "too few seeds to tell")
    if groups < MIN_GROUPS:
        return Interval(seeds, mean, "too few test groups to tell")
    from_test = float(np.nanvar(resampled.mean(axis=0), ddof=1)) * groups / (groups - 1)
    noise = _margin(from_test, groups, ALPHA)
    if seeds < MIN_SEEDS:
        return Interval(seeds, mean, "too few seeds to tell", test_noise=noise)
    from_seeds = float(differences.var(ddof=1)) / seeds

    def margin(alpha: float) -> float:
        return math.hypot(_margin(from_seeds, seeds, alpha), _margin(from_test, groups, alpha))

    p = _LEAST_P if mean else 1.0
    if margin(_LEAST_P) > abs(mean) > 0:  # the level at which the interval just reaches zero
        p = optimize.brentq(lambda alpha: margin(alpha) - abs(mean), _LEAST_P, 1)
    low, high = mean - margin(ALPHA), mean + margin(ALPHA)
    verdict: Verdict = "better" if low > 0 else "worse" if high < 0 else "within noise"
    return Interval(seeds, mean, verdict, low, high, p, noise)


def _margin(variance: float, count: int, alpha: float) -> float:
    return float(stats.t.isf(alpha / 2, count - 1)) * math.sqrt(variance) if alpha < 1 else 0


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
