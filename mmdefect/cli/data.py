"""``check``, ``split`` and ``convert``."""

import argparse
from collections.abc import Mapping
from dataclasses import asdict
from typing import TYPE_CHECKING

from mmdefect.cli.common import Commands, add_command, emit, options

if TYPE_CHECKING:
    from mmdefect.data.counts import Counts

_DATA = "a dataset's folder, data.yaml or annotation file, or `demo`"


def add_commands(commands: Commands) -> None:
    """Add this module's commands."""
    parser = add_command(commands, "check", check, "Read and audit a dataset, and write a page about it.")
    parser.add_argument("data", metavar="DATA", help=_DATA)
    parser.add_argument("--page", metavar="HTML", help="(default: work_dirs/check-NAME.html)")
    _add_split_options(parser)

    parser = add_command(commands, "split", split, "Write the split that `train` would use.")
    parser.add_argument("data", metavar="DATA", help=_DATA)
    parser.add_argument("out", metavar="OUT.csv")
    _add_split_options(parser, split_file=False)
    parser.add_argument(
        "--extend", metavar="CSV", help="keep this earlier split, and add the new images to it"
    )
    parser.add_argument("--anew", action="store_true", help="disregard the split that the dataset came with")

    parser = add_command(commands, "convert", convert, "Rewrite a dataset as COCO, YOLO or Pascal VOC.")
    add = parser.add_argument
    add("data", metavar="DATA", help=_DATA)
    add("out", metavar="OUT", help="a new or empty folder")
    add("--to", required=True, choices=["coco", "yolo", "voc"])
    _add_split_options(parser)
    add("--rename", metavar="OLD=NEW", nargs="+", type=_pair, default=[], help="rename or join classes")
    add("--drop-good", action="store_true", help="leave out the good parts")
    add(
        "--augment",
        metavar="N",
        type=int,
        help="multiply the defective training images as if to reach N in all",
    )
    add(
        "--leaky",
        action="store_true",
        help="augment first and then split at random, as YOLO-RDM's paper does",
    )


def add_data_options(parser: argparse.ArgumentParser, *, split_file: bool = True) -> None:
    """Add the options that say how a dataset is read and split. Each is None unless given."""
    add = parser.add_argument
    if split_file:
        add("--split-file", metavar="CSV", help="a file with the columns file and split, followed exactly")
    add("--seed", metavar="S", type=int, help="(default: 0)")
    add(
        "--groups",
        metavar="CSV|REGEX|none",
        help="which images show one part and stay on one side (default: found from the pictures)",
    )
    add(
        "--fractions",
        metavar=("TRAIN", "VAL", "TEST"),
        nargs=3,
        type=float,
        help="(default: about 0.7 0.1 0.2)",
    )
    add("--drop-classes", metavar="NAME", nargs="+", help="leave these out, and images that show only them")
    add(
        "--assume-good",
        action="store_true",
        default=None,
        help="count images without a label file as good parts",
    )


def _add_split_options(parser: argparse.ArgumentParser, *, split_file: bool = True) -> None:
    add_data_options(parser, split_file=split_file)
    parser.set_defaults(seed=0, drop_classes=(), assume_good=False)


def _pair(text: str) -> tuple[str, str]:
    old, _, new = text.partition("=")
    if not old or not new:
        raise argparse.ArgumentTypeError(f"write {text!r} as OLD=NEW")
    return old, new


def check(arguments: argparse.Namespace) -> int:
    """Run ``check``."""
    from mmdefect.data import api
    from mmdefect.data.findings import summary_lines

    result = api.check(**options(arguments))
    value = asdict(result)
    for finding in value["findings"]:
        if finding["line"] is not None:
            finding["message"] = f"line {finding['line']}: {finding['message']}"
    errors, warnings = (sum(f.level == level for f in result.findings) for level in ("error", "warning"))
    lines = [
        f"{result.images:,} images ({result.format}): {result.defective_images:,} defective, "
        f"{result.good_images:,} good, {result.unlabelled_images:,} unlabelled; {result.groups:,} groups",
        *(f"{count:>9,}  {name}" for name, count in result.boxes.items()),
        *_side_lines(result.splits),
        *summary_lines(result.findings, 5),
        f"Errors: {errors:,}. Warnings: {warnings:,}. Page: {result.page}",
    ]
    emit(arguments, value, "\n".join(lines))
    return 0 if result.ok else 1


def split(arguments: argparse.Namespace) -> None:
    """Run ``split``."""
    from mmdefect.data import api

    result = api.split(**options(arguments))
    emit(arguments, asdict(result), "\n".join([*_side_lines(result.splits), f"Wrote {result.file}"]))


def convert(arguments: argparse.Namespace) -> None:
    """Run ``convert``."""
    from mmdefect.data import api

    arguments.rename = dict(arguments.rename)
    result = api.convert(**options(arguments))
    wrote = f"Wrote {result.images:,} images and {sum(result.boxes.values()):,} boxes to {result.folder}"
    emit(arguments, asdict(result), "\n".join([*_side_lines(result.splits), wrote]))


def _side_lines(splits: Mapping[str, "Counts"]) -> list[str]:
    return [f"{side + ':':6} {counts}" for side, counts in splits.items()]
