"""Putting whole groups on sides: seeded, stratified by class, and stable as a dataset grows."""

import hashlib
import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from mmdefect.data.dataset import SPLITS, Finding, Sample, Split
from mmdefect.errors import InputError

Fractions = tuple[float, float, float]  # train, val, test
DEFAULT_FRACTIONS: Fractions = (0.7, 0.1, 0.2)
_SLACK = 0.05  # how far a class's default shares may drift before groups are moved
_GOOD = -1


def check_fractions(fractions: Sequence[float] | None) -> None:
    """Refuse fractions that do not divide a dataset."""
    if fractions is not None and not (
        len(fractions) == 3
        and min(fractions) >= 0
        and fractions[0] > 0
        and math.isclose(sum(fractions), 1, abs_tol=0.011)
    ):
        raise InputError(
            f"The fractions {list(fractions)} must be the shares of train, val and test, adding up to 1, "
            "such as 0.8 0.1 0.1."
        )


def complete_split(
    samples: Sequence[Sample], fractions: Fractions | None, seed: int
) -> tuple[list[Sample], list[Finding]]:
    """Keep the sides that a dataset came with, and make those that it lacks. Samples must have groups."""
    shares = dict(zip(SPLITS, fractions or DEFAULT_FRACTIONS, strict=True))
    notes = []
    defective = {sample.split for sample in samples if not sample.good}
    if defective and not {"train", None} & defective:
        message = "No defects are in a train split, so a detector could not learn. All images are split anew."
        notes.append(Finding("warning", ".", message, kind="split-anew"))
        samples = [replace(sample, split=None) for sample in samples]
    present = {sample.split for sample in samples}
    if shares["test"] and "val" in present and "test" not in present:
        message = "There is no labelled test split, so the val split is the test split: it chooses nothing."
        notes.append(Finding("info", ".", message, kind="val-as-test"))
        samples = [replace(s, split="test") if s.split == "val" else s for s in samples]
        present = present - {"val"} | {"test"}
    lacking = [side for side in SPLITS[1:] if shares[side] and side not in present]
    if lacking and "train" in present:
        message = f"Images for {' and '.join(lacking)} are taken from the train split."
        notes.append(Finding("info", ".", message, kind="carved"))
        pool = [sample for sample in samples if sample.split == "train"]
        carved = {side: share * (side == "train" or side in lacking) for side, share in shares.items()}
        sides = _sides_of_groups(pool, carved, seed, fractions is None)
        samples = [replace(s, split=sides[s.group]) if s.split == "train" else s for s in samples]
    return place_the_rest(samples, fractions, seed), notes


def place_the_rest(samples: Sequence[Sample], fractions: Fractions | None, seed: int) -> list[Sample]:
    """Give a side to each sample without one: its group's, if that has one already."""
    sides = {s.group: side for side in reversed(SPLITS) for s in samples if s.split == side}
    shares = dict(zip(SPLITS, fractions or DEFAULT_FRACTIONS, strict=True))
    sides |= _sides_of_groups([s for s in samples if s.group not in sides], shares, seed, fractions is None)
    return [sample if sample.split else replace(sample, split=sides[sample.group]) for sample in samples]


def _sides_of_groups(
    samples: Sequence[Sample], shares: dict[Split, float], seed: int, slack: bool
) -> dict[str | None, Split]:
    """Line up each class's groups by a hash, and cut the line into test, val and train.

    With ``slack`` the cuts lie at fixed values of the hash, where new groups leave the others in place, and
    move only as far as the class's shares demand. Val lies between the others, so a cut that moves does not
    bring training images into the test split.
    """
    test, val = (shares[side] / sum(shares.values()) for side in ("test", "val"))
    sides: dict[str | None, Split] = {}
    for weights in _strata(samples).values():
        ranks = {group: _rank(seed, group) for group in weights}
        line = sorted(ranks, key=ranks.__getitem__)
        values = [ranks[group] for group in line]
        reached = np.cumsum([0, *(weights[group] for group in line)]) / sum(weights.values())
        # A rare class goes first to train, then to test, then to val.
        spare = len(line) - 1
        least_test = int(test > 0 and spare > 0)
        least_val = int(val > 0 and spare > least_test)
        first = _cut(reached, test, int(np.searchsorted(values, test)), least_test, spare - least_val, slack)
        natural = int(np.searchsorted(values, test + val))
        second = _cut(reached - reached[first], val, natural, first + least_val, spare, slack)
        for position, group in enumerate(line):
            sides[group] = "test" if position < first else "val" if position < second else "train"
    return sides


def _cut(reached: np.ndarray, share: float, natural: int, lowest: int, highest: int, slack: bool) -> int:
    """Return the cut that gives a share within the slack, or else closest to it, and is nearest ``natural``."""
    cuts = np.arange(lowest, highest + 1)
    excess = (np.abs(reached[cuts] - share) - slack * _SLACK).clip(0).round(9)
    return int(cuts[np.lexsort((np.abs(cuts - natural), excess))[0]])


def _strata(samples: Sequence[Sample]) -> dict[int, dict[str | None, int]]:
    """File each group under its rarest class, with its number of images of that class."""
    contents: dict[str | None, Counter[int]] = defaultdict(Counter)
    for sample in samples:
        contents[sample.group].update(set(sample.labels[~sample.ignored].tolist()) or {_GOOD})
    groups_with = Counter(label for content in contents.values() for label in content)
    strata: dict[int, dict[str | None, int]] = defaultdict(dict)
    for group, content in contents.items():
        rarest = min(content, key=lambda label: (label == _GOOD, groups_with[label], label))
        strata[rarest][group] = content[rarest]
    return strata


def _rank(seed: int, group: str | None) -> float:
    return int.from_bytes(hashlib.sha256(f"{seed}/{group}".encode()).digest()[:6]) / 2**48
