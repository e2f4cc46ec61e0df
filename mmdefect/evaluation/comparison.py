"""Whether two models differ by more than the choice of test images explains."""

from dataclasses import dataclass

import numpy as np

from mmdefect.evaluation.curves import precision_curves
from mmdefect.evaluation.matching import Matching
from mmdefect.evaluation.parts import CONFIDENCE
from mmdefect.progress import progress

MIN_GROUPS = 10  # with defects. Resampling fewer gives intervals that are far too narrow.


@dataclass(frozen=True)
class Difference:
    """The first model's mAP50 minus the second's, with a 95% interval if there are enough groups for one."""

    value: float | None
    low: float | None = None
    high: float | None = None


def weighted_map50(matching: Matching, weights: np.ndarray | None) -> float | None:
    """Return mAP50 with each image counted ``weights`` (images,) times, or None if that leaves no defect."""
    curves = precision_curves(matching, levels=1, weights=weights)
    return None if np.isnan(curves).all() else float(np.nanmean(curves))


def map50_difference(
    first: Matching, second: Matching, groups: np.ndarray, *, resamples: int = 1000, seed: int = 0
) -> Difference:
    """Compare two matchings of the same images on the same bootstrap resamples of ``groups`` (images,)."""

    def difference(weights: np.ndarray | None) -> float | None:
        ours, theirs = weighted_map50(first, weights), weighted_map50(second, weights)
        return None if ours is None or theirs is None else ours - theirs

    if len(np.unique(groups[first.truth.images[~first.truth.ignored]])) < MIN_GROUPS:
        return Difference(difference(None))
    random, count = np.random.default_rng(seed), groups.max() + 1
    draws = [
        difference(np.bincount(random.integers(count, size=count), minlength=count)[groups])
        for _ in progress(range(resamples), "Resampling")
    ]
    tail = (1 - CONFIDENCE) / 2
    low, high = np.quantile([draw for draw in draws if draw is not None], (tail, 1 - tail))
    return Difference(difference(None), float(low), float(high))
