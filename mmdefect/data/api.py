"""``check``, ``split`` and ``convert``."""

import os
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from mmdefect.data.copies import augment_after_split, augment_before_split
from mmdefect.data.counts import Counts, count, count_sides
from mmdefect.data.dataset import Finding
from mmdefect.data.editing import edit_classes
from mmdefect.data.findings import LEVELS
from mmdefect.data.preparation import accept, examine, log_findings, stop_on_errors
from mmdefect.data.reading import read_dataset
from mmdefect.data.split_file import write_split
from mmdefect.data.splitting import Fractions
from mmdefect.data.writing import WRITERS, Copy, write_dataset
from mmdefect.errors import InputError, suggestion
from mmdefect.files import StrPath, write_atomically
from mmdefect.progress import logger

_PAPER_FRACTIONS: Fractions = (0.8, 0.2, 0)


@dataclass(frozen=True)
class CheckResult:
    """What a dataset holds and what is wrong with it."""

    format: str
    images: int
    good_images: int
    defective_images: int
    unlabelled_images: int
    groups: int
    boxes: dict[str, int]  # with those whose image is missing
    existing_splits: dict[str, Counts]
    splits: dict[str, Counts]  # as `train` would use them
    findings: tuple[Finding, ...]  # errors first
    page: Path

    @property
    def ok(self) -> bool:
        """Whether training would accept the dataset."""
        return all(finding.level != "error" for finding in self.findings)


@dataclass(frozen=True)
class SplitResult:
    """A written split file."""

    file: Path
    splits: dict[str, Counts]


@dataclass(frozen=True)
class ConvertResult:
    """A written dataset."""

    folder: Path
    format: str
    images: int
    boxes: dict[str, int]
    splits: dict[str, Counts]
    augmented_images: int
    leaks: bool  # copies of one image were put on different sides


def check(
    data: StrPath,
    *,
    page: StrPath | None = None,
    split_file: StrPath | None = None,
    seed: int = 0,
    groups: str | None = None,
    fractions: Fractions | None = None,
    drop_classes: Sequence[str] = (),
    assume_good: bool = False,
) -> CheckResult:
    """Read and audit a dataset as ``train`` would, and write a page about it.

    The page goes to ``work_dirs/check-NAME.html``, or to a temporary folder if it cannot go there.
    """
    from mmdefect.data.page import audit_page  # brings Matplotlib, which the other commands do without

    read = edit_classes(read_dataset(data, assume_good=assume_good), drop_classes)
    path = read.outside(page) if page else Path("work_dirs", f"check-{read.root.name}.html").absolute()
    if not page and (read.holds(path) or not os.access(".", os.W_OK)):
        path = Path(tempfile.mkdtemp(prefix="mmdefect-")) / path.name
    dataset = examine(read, split_file=split_file, seed=seed, groups=groups, fractions=fractions)
    counts = count(dataset.classes, dataset.samples)
    for label in dataset.stray_labels:
        counts.boxes[dataset.classes[label]] += 1
    unreadable = {finding.file for finding in dataset.findings if finding.kind == "bad-image"}
    result = CheckResult(
        dataset.format,
        len(unreadable | {sample.file for sample in dataset.samples}),
        counts.good_images,
        counts.defective_images,
        sum(not sample.labelled for sample in dataset.samples),
        counts.groups,
        counts.boxes,
        count_sides(read),
        count_sides(dataset),
        tuple(sorted(dataset.findings, key=lambda finding: LEVELS.index(finding.level))),
        path,
    )
    write_atomically(path, audit_page(dataset, vars(result)))
    return result


def split(
    data: StrPath,
    out: StrPath,
    *,
    seed: int = 0,
    groups: str | None = None,
    fractions: Fractions | None = None,
    drop_classes: Sequence[str] = (),
    assume_good: bool = False,
    extend: StrPath | None = None,
    anew: bool = False,
) -> SplitResult:
    """Write the split that ``train`` would use with the same arguments.

    ``extend`` is an earlier split file, whose images all keep their sides. ``anew`` disregards the sides
    that the dataset came with.
    """
    read = edit_classes(read_dataset(data, assume_good=assume_good), drop_classes)
    path = read.outside(out)
    if path.is_dir() or (groups and Path(groups).absolute() == path):
        raise InputError(f"{out}: is a folder or the file of groups. Name a new file, such as split.csv.")
    if anew:
        read = replace(read, samples=tuple(replace(sample, split=None) for sample in read.samples))
    dataset = accept(
        examine(read, split_file=extend, extend=True, seed=seed, groups=groups, fractions=fractions)
    )
    write_split(dataset, path)
    return SplitResult(path, count_sides(dataset))


def convert(
    data: StrPath,
    out: StrPath,
    *,
    to: str,
    split_file: StrPath | None = None,
    seed: int = 0,
    groups: str | None = None,
    fractions: Fractions | None = None,
    drop_classes: Sequence[str] = (),
    assume_good: bool = False,
    rename: Mapping[str, str] | None = None,
    drop_good: bool = False,
    augment: int | None = None,
    leaky: bool = False,
) -> ConvertResult:
    """Rewrite a dataset as ``coco``, ``yolo`` or ``voc`` into the new folder ``out``.

    Its sides stay as they are, unless ``split_file``, ``groups``, ``fractions`` or ``augment`` asks for a
    split. ``augment`` multiplies the defective training images by what would bring all defective images to
    that number. With ``leaky``, all are multiplied and then split at random, as in YOLO-RDM's paper.
    """
    if to not in WRITERS:
        raise InputError(f"Cannot write {to!r}: choose coco, yolo or voc.{suggestion(to, WRITERS)}")
    if leaky and (augment is None or split_file or groups):
        raise InputError(
            "--leaky splits at random after augmenting: give --augment, and no split file or groups."
        )
    if seed < 0:
        raise InputError(f"The seed must be at least 0, not {seed}.")
    read = edit_classes(read_dataset(data, assume_good=assume_good), drop_classes, rename)
    folder = read.outside(out)
    if folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise InputError(f"{out}: already exists. Name a new or empty folder.")
    dataset = examine(read, split_file=split_file, seed=seed, groups=groups, fractions=fractions)
    if split_file or groups or fractions or augment is not None:
        samples = accept(dataset, quiet=leaky).samples
    else:
        stop_on_errors(dataset)
        log_findings(read.findings)
        sided = any(sample.split for sample in read.samples if sample.labelled)
        samples = tuple(
            replace(now, split=(before.split or now.split) if sided else None)
            for before, now in zip(read.samples, dataset.samples, strict=True)
        )
    samples = tuple(sample for sample in samples if not (drop_good and sample.good))
    if not any(sample.labelled for sample in samples):
        raise InputError(f"{data}: has no labelled images to write.")
    if augment is None:
        copies = [*map(Copy, samples)]
    elif leaky:
        log_findings(read.findings)
        logger.warning(
            "warning: this split leaks: copies of one image lie on both sides, so its scores flatter."
        )
        copies = augment_before_split(samples, augment, fractions or _PAPER_FRACTIONS, seed)
    else:
        copies = augment_after_split(samples, augment, seed)
    written = write_dataset(dataset, copies, folder, to, seed)
    boxes = count(written.classes, written.samples).boxes
    augmented = sum(copy.version > 0 for copy in copies)
    return ConvertResult(folder, to, len(copies), boxes, count_sides(written), augmented, leaky)
