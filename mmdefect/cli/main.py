"""The ``mmdefect`` command."""

import argparse
import io
import sys
from collections.abc import Sequence

from mmdefect.cli import common, data, line, models, scoring, studies, training
from mmdefect.version import __version__


def build_parser() -> argparse.ArgumentParser:
    """Return the parser of all commands."""
    parser = argparse.ArgumentParser("mmdefect", description="Find surface defects on manufactured parts.")
    parser.add_argument("--version", action="version", version=f"mmdefect {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for module in (data, training, scoring, line, studies, models):
        module.add_commands(commands)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command and return its exit status."""
    if isinstance(
        sys.stdout, io.TextIOWrapper
    ):  # a class name must not crash a console that lacks its script
        sys.stdout.reconfigure(errors="backslashreplace")
    arguments = build_parser().parse_args(argv)
    return common.run(arguments.handler, arguments)
