"""From a folder to what training sees: read, audit, group and split."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from mmdefect.data.audit import audit_classes, audit_images, audit_split
from mmdefect.data.counts import count_sides
from mmdefect.data.dataset import Dataset, Finding
from mmdefect.data.editing import edit_classes
from mmdefect.data.findings import summary_lines
from mmdefect.data.grouping import combine_groups, picture_groups, stated_groups
from mmdefect.data.reading import read_dataset
from mmdefect.data.scanning import scan_images
from mmdefect.data.split_file import Placement, read_split
from mmdefect.data.splitting import Fractions, check_fractions, complete_split, place_the_rest
from mmdefect.errors import InputError
from mmdefect.files import StrPath
from mmdefect.progress import logger


def prepare_dataset(
    data: StrPath,
    *,
    split_file: StrPath | None = None,
    seed: int = 0,
    groups: str | None = None,
    fractions: Fractions | None = None,
    drop_classes: Sequence[str] = (),
    assume_good: bool = False,
    quick: bool = False,
) -> Dataset:
    """Return the labelled images that are used, each with its split, group and digest.

    Logs a summary, and raises ``InputError`` if the audit finds errors. ``groups`` is None (from the
    pictures), a CSV, a regular expression for the part's name, or ``"none"``. ``quick`` is for a split that
    was audited before: images are hashed but not decoded, and warnings are not repeated.
    """
    dataset = examine(
        edit_classes(read_dataset(data, assume_good=assume_good), drop_classes),
        split_file=split_file,
        seed=seed,
        groups=groups,
        fractions=fractions,
        decode=not (quick and split_file),
    )
    dataset = accept(dataset, quiet=quick)
    for side, counts in count_sides(dataset).items() if not quick else ():
        logger.info("%s: %s", side, counts)
    return dataset


def examine(
    dataset: Dataset,
    *,
    split_file: StrPath | None = None,
    seed: int = 0,
    groups: str | None = None,
    fractions: Fractions | None = None,
    extend: bool = False,
    decode: bool = True,
) -> Dataset:
    """Return every image with its digest, those that are used with split and group, and all findings.

    With ``extend``, images that the split file omits are given a side instead of being left out.
    """
    check_fractions(fractions)
    faulty = any(finding.level == "error" for finding in dataset.findings)
    # An unreadable image is named by its own error, not by the row that lists it.
    placements = read_split(split_file, dataset) if split_file and not faulty else {}
    stated = stated_groups(dataset, str(groups)) if groups not in (None, "none") and dataset.samples else {}
    dataset, scans = scan_images(dataset, decode=decode)
    findings = [*dataset.findings, *audit_images(dataset.samples, scans)]
    used = [sample for sample in dataset.samples if sample.labelled]
    if placements:
        findings += _unplaced(dataset, placements, extend)
        used = [replace(s, split=placements[s.file].split if s.file in placements else None) for s in used]
        used = [sample for sample in used if sample.split or extend]
    pictured, cut = picture_groups(used, scans)
    listed = {file: placement.group for file, placement in placements.items() if placement.group}
    if groups == "none":
        named = {sample.file: sample.file for sample in used}
    elif stated:
        named = combine_groups(used, stated, pictured)
        message = f"has no group in {groups}, so it is grouped by its picture."
        findings += [
            Finding("warning", s.file, message, kind="no-group") for s in used if s.file not in stated
        ]
    else:
        named = combine_groups(used, listed, pictured) | listed
        if cut and not listed:
            message = (
                "So many images look alike that their groups had to be cut, and one part may be on both "
                "sides. Say which images show one part with --groups."
            )
            findings.append(Finding("warning", ".", message, kind="cut-groups"))
    used = [replace(sample, group=named[sample.file]) for sample in used]
    if placements:
        used = place_the_rest(used, fractions, seed)
    else:
        used, notes = complete_split(used, fractions, seed)
        findings += notes
    placed = {sample.file: sample for sample in used}
    samples = tuple(placed.get(sample.file) or replace(sample, split=None) for sample in dataset.samples)
    dataset = replace(dataset, samples=samples)
    findings += [*audit_classes(dataset), *audit_split(dataset, pictured)]
    if used and not placements and not dataset.subset("test") and (not fractions or fractions[2]):
        message = "There are too few different parts for a test split. Add parts, or pass `--groups none`."
        findings.append(Finding("warning", ".", message, kind="split"))
    return replace(dataset, findings=tuple(findings))


def _unplaced(dataset: Dataset, placements: Mapping[str, Placement], extend: bool) -> list[Finding]:
    omitted = sum(sample.labelled and sample.file not in placements for sample in dataset.samples)
    unusable = sum(not sample.labelled and sample.file in placements for sample in dataset.samples)
    messages = []
    if omitted and not extend:
        messages.append(f"{omitted:,} labelled images are not in the split file, and are left out.")
    if unusable:
        messages.append(f"{unusable:,} images in the split file have no usable labels, and are left out.")
    return [Finding("warning", ".", message, kind=f"split-file-{n}") for n, message in enumerate(messages)]


def accept(dataset: Dataset, *, quiet: bool = False) -> Dataset:
    """Return an examined dataset's used images and log its warnings, or refuse it for its errors."""
    stop_on_errors(dataset)
    used = replace(dataset, samples=tuple(sample for sample in dataset.samples if sample.split))
    if not used.samples:
        raise InputError(f"{dataset.root}: has no labelled images. `mmdefect check` shows what was read.")
    if not quiet:
        log_findings(dataset.findings)
    return used


def stop_on_errors(dataset: Dataset) -> None:
    """Raise one ``InputError`` for the errors among a dataset's findings, if there are any."""
    if errors := [finding for finding in dataset.findings if finding.level == "error"]:
        lines = "".join(f"\n  {line.removeprefix('error: ')}" for line in summary_lines(errors, 3))
        raise InputError(
            f"{dataset.root}: the dataset has errors. `mmdefect check` lists all {len(errors):,}.{lines}"
        )


def log_findings(findings: Iterable[Finding]) -> None:
    """Log a line for each kind of warning, and for each decision that concerns more than one image."""
    shown = [f for f in findings if f.level != "info" or f.file == "." or f.kind == "good-folder"]
    for line in summary_lines(shown, 1):
        logger.warning("%s", line)
