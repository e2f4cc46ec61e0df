"""``study``."""

import argparse
from dataclasses import asdict, replace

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
    add("--jobs", metavar="N", type=int, help="runs at a time (default: as GPUs, or cores and memory, allow)")
    add("--device", help="cpu, cuda or cuda:N (default: every GPU, if there is one)")
    add("--ray", metavar="ADDRESS", nargs="?", const="auto", help="train on this running Ray cluster")
    add("--no-train", dest="train", action="store_false", help="only report on the runs that have finished")


def study(arguments: argparse.Namespace) -> int:
    """Run ``study``."""
    from mmdefect.studies import api
    from mmdefect.studies.formats import as_markdown
    from mmdefect.studies.tables import tables_of

    result = api.study(**options(arguments))
    lines = [
        as_markdown(replace(table, notes=[]))
        for dataset in result.datasets
        for name, table in tables_of(dataset).items()
        if name in ("scores", "differences")
    ]
    lines += [f"Failed: {each.run}. {each.reason} Its log: {each.log}" for each in result.failures]
    lines.append(
        f"{result.runs - len(result.unfinished)} of {result.runs} runs finished. Report: {result.report}"
    )
    emit(arguments, asdict(result), "\n".join(lines))
    return int(bool(result.failures))
