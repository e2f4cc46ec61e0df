"""Faults that show only in a dataset as a whole: in its images, its classes and its split."""

import difflib
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence

from mmdefect.data.dataset import SPLITS, Dataset, Finding, Sample
from mmdefect.data.names import folded, means_good
from mmdefect.data.scanning import Scan

FEWEST_PARTS = 10  # of a class; with fewer, its test score rests on one or two parts


def audit_images(samples: Sequence[Sample], scans: Mapping[str, Scan]) -> Iterator[Finding]:
    """Yield unreadable images, copies, and images of another bit depth than the rest."""
    depths = Counter(scans[s.file].bits for s in samples if s.labelled and scans[s.file].bits)
    usual = max(depths, key=depths.__getitem__, default=None)
    firsts: dict[str, Sample] = {}
    for sample in samples:
        scan = scans[sample.file]
        if scan.fault:
            yield Finding("error", sample.file, scan.fault, kind="bad-image")
            continue
        if sample.labelled and scan.bits != usual:
            message = f"has {scan.bits}-bit levels, and most images have {usual}. Save all at one depth."
            yield Finding("error", sample.file, message, kind="bit-depth")
        first = firsts.setdefault(scan.digest, sample)
        if first is not sample:
            differ = first.labelled and sample.labelled and _boxes(first) != _boxes(sample)
            message = f"is a duplicate of {first.file}{', with other labels' if differ else ''}."
            yield Finding("warning", sample.file, message, kind="duplicate")


def _boxes(sample: Sample) -> list[tuple[int, list[float]]]:
    return sorted(zip(sample.labels.tolist(), sample.boxes.round(2).tolist(), strict=True))


def audit_classes(dataset: Dataset) -> Iterator[Finding]:
    """Yield classes that are rare or unused, that look misspelt, or that are no defects."""
    parts: dict[str, set[str]] = defaultdict(set)
    example: dict[str, str] = {}
    for sample in dataset.samples:
        for label in set(sample.labels[~sample.ignored].tolist()):
            parts[dataset.classes[label]].add(sample.group or sample.file)
            example.setdefault(dataset.classes[label], sample.file)
    strays = {dataset.classes[label] for label in dataset.stray_labels}
    for name in dataset.classes:
        if name not in parts and name not in strays:
            yield Finding("warning", ".", f"The class {name!r} has no boxes.", kind="rare-class")
        elif name not in strays and len(parts[name]) < FEWEST_PARTS:
            message = (
                f"the class {name!r} is too rare to score: it is on {len(parts[name])} of the parts, "
                f"and needs {FEWEST_PARTS} or more."
            )
            yield Finding("warning", example[name], message, kind="rare-class")
        if name in parts and means_good(name):
            message = (
                f"boxes of the class {name!r} count as defects, like all boxes. "
                "A good part needs a label file with no boxes."
            )
            yield Finding("warning", example[name], message, kind="good-class")
    for rarer, commoner in _misspellings(sorted(example, key=lambda name: (-len(parts[name]), name))):
        message = (
            f"the class {rarer!r} looks like a misspelling of {commoner!r}. "
            "If they are one class, correct the labels, or join them with `convert --rename`."
        )
        yield Finding("warning", example[rarer], message, kind="misspelt-class")


def _misspellings(names: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Yield each name that is close to an earlier one. ``type1`` and ``type2`` are not."""
    earlier: dict[tuple[str, ...], dict[str, str]] = defaultdict(dict)
    for name in names:
        known, plain = (
            earlier[tuple(re.findall(r"\d+", name))],
            re.sub(r"[\W_]", "", folded(unicodedata.normalize("NFKC", name))),
        )
        for close in difflib.get_close_matches(plain, known, n=1, cutoff=0.75):
            apart = (
                len(plain)
                + len(close)
                - 2 * sum(b.size for b in difflib.SequenceMatcher(None, plain, close).get_matching_blocks())
            )
            if apart <= 2:  # a letter added, dropped, changed or swapped with its neighbour
                yield name, known[close]
        known.setdefault(plain, name)


def audit_split(dataset: Dataset, pictured: Mapping[str, str]) -> Iterator[Finding]:
    """Yield held-out images whose part is also on an earlier side, and classes that a side lacks."""
    firsts: dict[tuple[str, str | None], Sample] = {}
    for side in SPLITS:
        for sample in dataset.subset(side):
            alike = firsts.setdefault(("picture", pictured[sample.file]), sample)
            grouped = firsts.setdefault(("group", sample.group or sample.file), sample)
            if alike.split != side or grouped.split != side:
                other, how = (alike, "a look-alike of") if alike.split != side else (grouped, "grouped with")
                message = f"is in {side}, but is {how} {other.file} in {other.split}, so scores may flatter."
                yield Finding("warning", sample.file, message, kind="leak")
    held = {side: {n for s in dataset.subset(side) for n in s.labels.tolist()} for side in SPLITS}
    for side, cannot in zip(SPLITS[::2], ("learnt", "scored"), strict=True):
        lacking = sorted(set().union(*held.values()) - held[side])
        if lacking and dataset.subset(side):
            names = ", ".join(dataset.classes[label] for label in lacking)
            message = f"The {side} split has no boxes of {names}, which therefore cannot be {cannot}."
            yield Finding("warning", ".", message, kind="split")
