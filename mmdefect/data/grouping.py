"""Deciding which images show one part, and so must stay on one side of a split."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from pathlib import Path

from mmdefect.data.dataset import Dataset, Sample
from mmdefect.data.listing import suffix
from mmdefect.data.lookalikes import group_lookalikes
from mmdefect.data.names import folder_of, stem
from mmdefect.data.scanning import Scan
from mmdefect.data.sets import DisjointSets
from mmdefect.data.split_file import read_groups
from mmdefect.errors import InputError

AUGMENTED = ".aug"  # `convert` calls the copies of part.png part.aug1.png, part.aug2.png and so on
_MOST_VERSIONS = 24  # of one photo in a Roboflow export; more share a name such as "image" by chance


def picture_groups(samples: Sequence[Sample], scans: Mapping[str, Scan]) -> tuple[dict[str, str], bool]:
    """Return each file's group of copies and look-alikes, named by the digest of its first image.

    Also returns whether so many images look alike that they had to be cut into several groups.
    """
    # Later pictures tend to have higher numbers, so one that joins a group leaves its name, and side, alone.
    samples = sorted(samples, key=lambda s: re.sub(r"\d+", lambda digits: digits[0].zfill(20), s.file))
    distinct = {sample.digest: sample for sample in samples}
    signed = {digest: found for digest, s in distinct.items() if (found := scans[s.file].signature)}
    firsts, cut = group_lookalikes(list(signed.values()))
    alike = dict(zip(signed, firsts, strict=True))
    ties = [
        *_sharing(
            {sample.file: alike.get(sample.digest, sample.digest or sample.file) for sample in samples}
        ),
        *_augmented_copies(samples),
        *_roboflow_versions(samples),
    ]
    return _joined({sample.file: sample.digest[:16] or sample.file for sample in samples}, ties), cut


def stated_groups(dataset: Dataset, groups: str) -> dict[str, str]:
    """Return the group that a CSV or a name pattern gives each file that it covers."""
    if suffix(groups) in (".csv", ".tsv") or Path(groups).is_file():
        stated = read_groups(groups, dataset)
    else:
        try:
            pattern = re.compile(groups)
        except re.error as error:
            raise InputError(
                f"--groups {groups!r} is not a CSV file, `none` or a regular expression ({error})."
            ) from error
        matches = {
            sample.file: pattern.search(sample.file.rpartition("/")[2]) or pattern.search(sample.file)
            for sample in dataset.samples
        }
        stated = {file: "/".join(m.groups("")) or m[0] for file, m in matches.items() if m and m[0]}
    if not stated:
        raise InputError(
            f"--groups {groups!r} covers none of the images, such as {dataset.samples[0].file}. Give a CSV "
            r"with the columns file and group, or a regular expression such as '(coil\d+)_'."
        )
    return stated


def combine_groups(
    samples: Sequence[Sample], stated: Mapping[str, str], pictured: Mapping[str, str]
) -> dict[str, str]:
    """Return stated groups, joined where they hold the same bytes. Other images follow their look-alikes."""
    ties = _sharing({s.file: stated[s.file] for s in samples if s.file in stated})
    ties += _sharing({sample.file: sample.digest or sample.file for sample in samples})
    for files in _sharing(pictured):
        ties.append(
            [file for file in files if file not in stated] + [file for file in files if file in stated][:1]
        )
    ordered = sorted((sample.file for sample in samples), key=lambda file: file not in stated)
    return _joined({file: stated.get(file) or pictured[file] for file in ordered}, ties)


def _augmented_copies(samples: Sequence[Sample]) -> list[list[str]]:
    copies = {s.file: re.sub(rf"{re.escape(AUGMENTED)}\d+$", "", stem(s.file)) for s in samples}
    sources = {source for file, source in copies.items() if source != stem(file)}
    return _sharing({file: source for file, source in copies.items() if source in sources})


def _roboflow_versions(samples: Sequence[Sample]) -> list[list[str]]:
    photos = {s.file: (folder_of(s.file), stem(s.file).partition(".rf.")[0]) for s in samples}
    return [files for files in _sharing(photos) if ".rf." in files[0] and len(files) <= _MOST_VERSIONS]


def _sharing(keys: Mapping[str, Hashable]) -> list[list[str]]:
    """Return the lists of files that have one key."""
    files = defaultdict(list)
    for file, key in keys.items():
        files[key].append(file)
    return list(files.values())


def _joined(names: Mapping[str, str], ties: Iterable[list[str]]) -> dict[str, str]:
    """Return for each file the name of the first file that it is tied to."""
    groups = DisjointSets(names)
    for first, *others in ties:
        for other in others:
            groups.join(first, other)
    chosen: dict[str, str] = {}
    return {file: chosen.setdefault(groups[file], name) for file, name in names.items()}
