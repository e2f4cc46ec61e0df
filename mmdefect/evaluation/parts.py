"""The engineer's view: a part fails when its image has any detection at or above the threshold."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import betaincinv

from mmdefect.evaluation.matching import Matching

CONFIDENCE = 0.95


@dataclass(frozen=True)
class Rate:
    """``events`` out of ``total`` cases from ``groups`` independent parts, with a 95% interval."""

    events: int
    total: int
    groups: int
    value: float | None  # None, like the bounds, when there is nothing to measure it on
    low: float | None
    high: float | None


def group_numbers(groups: Sequence[str | None]) -> np.ndarray:
    """Number the images' groups from 0. An image without a group is a group of its own."""
    numbers: dict[str | int, int] = {}
    keys = (position if group is None else group for position, group in enumerate(groups))
    return np.array([numbers.setdefault(key, len(numbers)) for key in keys], np.int64)


def grouped_rate(events: np.ndarray, groups: np.ndarray) -> Rate:
    """Return the share of ``events`` (N,) that are true, for cases in ``groups`` (N,).

    The interval is Clopper and Pearson's, as if all cases of a group always went the same way: the sample
    size is Kish's effective number of groups. Estimating how far they agree would narrow it, but a few rare
    events cannot show that, and the interval would then miss too often. Without groups it is the exact
    binomial interval.
    """
    count, total = int(events.sum()), len(events)
    if not total:
        return Rate(0, 0, 0, None, None, None)
    value = count / total
    above, high = upper_bound(
        np.array([1 - value, value]), effective_size(groups), (1 - CONFIDENCE) / 2
    ).tolist()
    return Rate(count, total, len(np.unique(groups)), value, 1 - above, high)


def effective_size(groups: np.ndarray) -> float:
    """Return Kish's effective number of groups, for cases in ``groups`` (N,)."""
    return float(len(groups) ** 2 / (np.unique(groups, return_counts=True)[1] ** 2).sum())


def upper_bound(rates: np.ndarray, size: float, tail: float) -> np.ndarray:
    """Return Clopper and Pearson's upper bounds for rates seen among ``size`` independent cases."""
    return np.where(rates < 1, betaincinv(rates * size + 1, (1 - rates) * size, 1 - tail), 1)


@dataclass(frozen=True, eq=False)
class Parts:
    """What decides each image's verdict. One that has only crowd regions is neither good nor defective."""

    top_scores: np.ndarray  # (images,) the best detection's score, or -inf
    defective: np.ndarray  # (images,) bool
    good: np.ndarray  # (images,) bool
    groups: np.ndarray  # (images,) int64

    @classmethod
    def of(cls, matching: Matching, groups: Sequence[str | None]) -> "Parts":
        """Summarise a matching whose images belong to these groups."""
        truth = matching.truth
        top_scores = np.full(truth.image_count, -np.inf)
        np.maximum.at(top_scores, matching.found.images, matching.found.scores)
        defective = np.bincount(truth.images[~truth.ignored], minlength=truth.image_count) > 0
        good = np.bincount(truth.images, minlength=truth.image_count) == 0
        return cls(top_scores, defective, good, group_numbers(groups))

    def escapes(self, threshold: float) -> Rate:
        """Return the rate at which defective parts pass."""
        return grouped_rate(self.top_scores[self.defective] < threshold, self.groups[self.defective])

    def false_rejects(self, threshold: float) -> Rate:
        """Return the rate at which good parts fail."""
        return grouped_rate(self.top_scores[self.good] >= threshold, self.groups[self.good])

    def trade_off(self, points: int = 500) -> dict[str, list[float]]:
        """Return both rates at each threshold where one changes, thinned to at most ``points`` thresholds.

        There must be good parts and defective ones.
        """
        scores = np.unique(self.top_scores[self.defective | self.good])
        steps = np.append(scores[scores >= 0], np.nextafter(scores.max(initial=0), np.inf))
        steps = steps[np.linspace(0, len(steps) - 1, min(points, len(steps))).round().astype(int)]
        defective, good = np.sort(self.top_scores[self.defective]), np.sort(self.top_scores[self.good])
        return {
            "threshold": steps.tolist(),
            "escape_rate": (np.searchsorted(defective, steps) / len(defective)).tolist(),
            "false_reject_rate": (1 - np.searchsorted(good, steps) / len(good)).tolist(),
        }
