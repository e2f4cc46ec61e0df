"""CSV files that say something of each image: its side of the split, or its group."""

import csv
import io
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from mmdefect.data.dataset import SPLITS, Dataset, Split
from mmdefect.data.documents import DocumentError
from mmdefect.data.index import ImageIndex
from mmdefect.data.names import SIDES, folded, folder_of, telling_parts
from mmdefect.data.table import FILE_COLUMNS, SPLIT_COLUMNS, Row, read_table
from mmdefect.errors import suggestion
from mmdefect.files import StrPath, write_atomically

VERSION = 1
_COLUMNS = {
    "file": FILE_COLUMNS,
    "split": SPLIT_COLUMNS,
    "group": ("group", "groupid", "part", "partid", "serial", "serialnumber"),
    "version": ("version",),
}
_FORMULA = re.compile(r"[=+\-@'\s]")  # how a cell starts that a spreadsheet would run or change


@dataclass(frozen=True)
class Placement:
    """One row of a split file."""

    split: Split
    group: str | None


def write_split(dataset: Dataset, path: StrPath) -> None:
    """Write ``file,split,group,version`` for each labelled image that has a split."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(["file", "split", "group", "version"])
    for sample in dataset.samples:
        if sample.split and sample.labelled:
            file = f"./{sample.file}" if _FORMULA.match(sample.file) else sample.file
            group = f"'{sample.group}" if _FORMULA.match(sample.group or "") else sample.group
            writer.writerow([file, sample.split, group, VERSION])
    write_atomically(Path(path), text.getvalue())


def read_split(path: StrPath, dataset: Dataset) -> dict[str, Placement]:
    """Return where a split file puts each image that it names, by the image's ``Sample.file``."""
    placements: dict[str, Placement] = {}
    try:
        for image, row in _rows(Path(path), dataset, "split"):
            name, side = row.cells["file"], folded(row.cells["split"])
            if row.cells.get("version", "") not in ("", f"{VERSION}", f"{VERSION}.0"):
                raise DocumentError(
                    f"has version {row.cells['version']}; only {VERSION} can be read.", row.line
                )
            if side not in SIDES:
                advice = suggestion(side, SPLITS)
                raise DocumentError(
                    f"the split is {side!r}; it must be train, val or test.{advice}", row.line
                )
            if image is None:
                raise DocumentError(
                    f"{name!r} is not among the images of {dataset.root}. Restore it, or delete the row.",
                    row.line,
                )
            placement = Placement(SIDES[side], row.cells.get("group", "").removeprefix("'") or None)
            if placements.setdefault(image, placement).split != placement.split:
                raise DocumentError(
                    f"{name!r} is also listed for {placements[image].split}. Keep one row.", row.line
                )
    except DocumentError as error:
        raise error.naming(path) from error
    return placements


def read_groups(path: StrPath, dataset: Dataset) -> dict[str, str]:
    """Return the group that a CSV gives each image. Rows for images that are not here do no harm."""
    groups: dict[str, str] = {}
    try:
        for image, row in _rows(Path(path), dataset, "group"):
            group = row.cells["group"].removeprefix("'")
            if image and group and groups.setdefault(image, group) != group:
                raise DocumentError(
                    f"{image} is also in the group {groups[image]!r}. Keep one row.", row.line
                )
    except DocumentError as error:
        raise error.naming(path) from error
    return groups


def _rows(path: Path, dataset: Dataset, column: str) -> Iterable[tuple[str | None, Row]]:
    rows = read_table(path, _COLUMNS, lambda found: {"file", column} <= found)
    if not rows:
        raise DocumentError(f"needs a header with the columns file and {column}, and a row for each image.")
    index = ImageIndex(dataset.root, (sample.file for sample in dataset.samples))
    for row in rows:
        stated = row.cells["file"]
        try:
            image = index.find(stated)
        except DocumentError as error:
            raise DocumentError(str(error), row.line) from error
        yield image if image and _agrees(image, stated) else None, row


def _agrees(image: str, stated: str) -> bool:
    """A row may give fewer folders or more than the image has, but not other ones."""
    ours, theirs = (telling_parts(folder_of(folded(path)))[::-1] for path in (image, stated))
    return all(one == other for one, other in zip(ours, theirs, strict=False))
