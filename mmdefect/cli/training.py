"""``train`` and ``demo``."""

import argparse
import time
from dataclasses import asdict
from pathlib import Path
from typing import Any

from mmdefect.cli.common import Commands, add_command, add_config_options, emit, options
from mmdefect.cli.data import add_data_options
from mmdefect.errors import InputError


def add_commands(commands: Commands) -> None:
    """Add this module's commands."""
    _add_train_options(add_command(commands, "train", train, "Train a model on a dataset."))
    parser = add_command(
        commands, "demo", demo, "Train, test, export and give verdicts on generated parts, offline."
    )
    parser.add_argument("--work-dir", metavar="D", help="where to put the run (default: work_dirs/demo)")
    parser.add_argument(
        "--minutes", metavar="M", type=float, default=2.5, help="training time (default: 2.5)"
    )


def _add_train_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("model", metavar="MODEL", nargs="?", help="a name from `mmdefect models`, or a config file")
    add("--data", metavar="DATA", help="a dataset's folder or annotation file, or `demo`")
    add_data_options(parser)
    add(
        "--size",
        metavar="PX",
        type=int,
        help="the longer side of the network's input (default: from the data)",
    )
    add(
        "--scale",
        metavar="F",
        type=float,
        help="scale images by F and cut them into tiles (default: from the data)",
    )
    add("--batch", metavar="N", type=int, help="images in a batch, in each process (default: from the data)")
    length = parser.add_mutually_exclusive_group()
    length.add_argument("--epochs", metavar="N", type=int, help="(default: from the data)")
    length.add_argument("--minutes", metavar="M", type=float, help="fit the whole schedule into this time")
    add("--weights", metavar="RUN", help="fine-tune this run or checkpoint; its classes may differ")
    add("--work-dir", metavar="RUN", help="the run's folder (default: work_dirs/MODEL)")
    add("--resume", nargs="?", const="auto", metavar="RUN", help="continue the run, from its last.pth")
    add("--device", help="cpu, cuda or cuda:N (default: a GPU if there is one)")
    add("--precision", choices=["auto", "float32", "bfloat16", "float16"], help="(default: the fastest)")
    add("--amp", action="store_true", help="mixed precision, which is the default where the device has it")
    add_config_options(parser)
    add("--launcher", choices=["none", "pytorch", "slurm"], default="none", help="what started the processes")
    add("--local_rank", "--local-rank", type=int, help=argparse.SUPPRESS)  # from torch.distributed.launch


def train(arguments: argparse.Namespace) -> None:
    """Run ``train``."""
    given: dict[str, Any] = options(arguments) | {"started": time.monotonic()}  # importing torch counts too
    from mmdefect.engine import training

    del given["local_rank"]
    if given.pop("amp") and not given["precision"]:
        given["precision"] = "auto"
    if given["resume"] not in (None, "auto"):
        place = Path(given["resume"])
        folder = place.parent if place.suffix == ".pth" else place
        if Path(given["work_dir"] or folder).resolve() != folder.resolve():
            raise InputError(
                f"{folder}: a run is resumed in its own folder. Move it, or leave out --work-dir."
            )
        given["work_dir"] = folder
    given["resume"] = given["resume"] is not None
    result = training.train(**given)
    if result.main_process:
        score = "" if result.val_map50 is None else f", validation mAP50 {result.val_map50:.3f}"
        text = f"Kept epoch {result.best_epoch} of {result.epochs}{score}.\nNext: mmdefect test {result.work_dir}"
        emit(arguments, asdict(result), text)


def demo(arguments: argparse.Namespace) -> None:
    """Run ``demo``."""
    from mmdefect.engine import demonstration

    result = demonstration.demo(**options(arguments))
    lines = [
        f"On {result.test_images} generated parts that training never saw: mAP50 {result.map50:.3f}.",
        *(
            f"{kind} parts: {', '.join(f'{count} {verdict}' for verdict, count in counts.items())}"
            for kind, counts in (("Defective", result.defective), ("Good", result.good))
        ),
        f"Verdicts: {result.picture}",
        f"Report:   {result.report}",
        f"Try it:   mmdefect serve {result.bundle}",
        "Next, your own parts: mmdefect train --data FOLDER",
    ]
    emit(arguments, asdict(result), "\n".join(lines))
