"""``study``."""

import argparse

from mmdefect.cli.common import Commands, add_command, emit, options


def add_commands(commands: Commands) -> None:
    """Add this module's commands."""
    summary = "Train models on datasets with several seeds, and write tables, figures and statistics."
    add = add_command(commands, "study", study, summary).add_argument
    add("study", metavar="STUDY", help="a study file, or a shipped study's name such as cpu/neu_det")
    add("--work-dir", metavar="D", help="studies with one folder share runs (default: work_dirs/studies)")
    add("--data-root", metavar="DIR", default="data", help="the folder with the datasets (default: data)")
    add("--size", metavar="PX", type=int, help="in place of the study's image size")
    add("--epochs", metavar="N", type=int, help="in place of the study's epochs")
    add("--seeds", metavar="S", type=int, nargs="+", help="in place of the study's seeds, such as 0 1 2")
    add("--jobs", metavar="N", type=int, help="runs at a time (default: one for each GPU, or each core)")
    add("--device", help="cpu, cuda or cuda:N (default: every GPU, if there is one)")


def study(arguments: argparse.Namespace) -> int:
    """Run ``study``."""
    from mmdefect.studies import api

    failures = api.study(**options(arguments))
    emit(arguments, failures, "\n".join(failures))
    return int(bool(failures))
