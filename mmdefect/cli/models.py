"""The commands ``models`` and ``profile``."""

import argparse
from dataclasses import asdict

import mmdefect
from mmdefect.cli.common import Commands, add_command, emit, options


def add_commands(commands: Commands) -> None:
    """Add both commands."""
    add_command(commands, "models", _models, "list the models that train and profile accept")
    parser = add_command(commands, "profile", _profile, "count a model's parameters and GFLOPs, and time it")
    parser.add_argument("model", metavar="MODEL", help="a name from `mmdefect models`, or a config file")
    parser.add_argument("--classes", type=int, metavar="N", help="default: the config's own number")
    parser.add_argument("--size", type=int, metavar="PX", help="default: the config's own size, or 640")
    parser.add_argument("--device", help="cpu, cuda or cuda:N (default: a GPU if there is one)")


def _models(arguments: argparse.Namespace) -> None:
    entries = mmdefect.models()
    width = max(len(entry.name) for entry in entries)
    lines = [f"{entry.name:{width}}  {entry.summary}" for entry in entries]
    emit(arguments, [asdict(entry) for entry in entries], "\n".join(lines))


def _profile(arguments: argparse.Namespace) -> None:
    result = mmdefect.profile(**options(arguments))
    text = (
        f"{result.model}, {result.classes} {'class' if result.classes == 1 else 'classes'}, "
        f"{result.size} x {result.size} px\n"
        f"parameters  {result.parameters:,} in training, {result.parameters_folded:,} folded\n"
        f"GFLOPs      {result.gflops:.3f} (twice the multiply-adds of the folded convolutions)\n"
        f"latency     {result.latency_ms:.1f} ms for one image on {result.device}, without suppression"
    )
    emit(arguments, asdict(result), text)
