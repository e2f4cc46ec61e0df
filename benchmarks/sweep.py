"""Time every command through each of its interfaces, on generated parts and on ten times as many.

    python benchmarks/sweep.py

A command's time includes starting Python. A Python function's leaves out its imports. Training runs for one epoch,
and every other command uses one model, which is trained first. Run it with nothing else running.
"""

import argparse
import json
import re
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from measuring import MMDEFECT, measure

from mmdefect.data.generated import generate_parts

ROOT = Path(__file__).resolve().parents[1]
CALL = """
import json, sys, time, mmdefect
function, (arguments, options) = getattr(mmdefect, sys.argv[1]), json.loads(sys.argv[2])
start = time.perf_counter()
function(*arguments, **options)
print(time.perf_counter() - start)
"""


class Call(NamedTuple):
    """A command. ``OUT`` in an argument stands for a place of its own for each interface."""

    name: str
    arguments: list[str]
    options: dict[str, Any]
    tool: list[str] | None = None  # the positional arguments of its script in tools/


CALLS = [
    Call("models", [], {}),
    Call("profile", ["default"], {"size": 256}),
    Call("check", ["parts"], {}),
    Call("split", ["parts", "OUT.csv"], {}),
    Call("convert", ["parts", "OUT"], {"to": "coco"}),
    Call("train", ["default"], {"data": "parts", "epochs": 1, "work_dir": "OUT"}, ["default"]),
    Call("test", ["run"], {"work_dir": "OUT"}, ["run/config.py", "run/best.pth"]),
    Call("score", ["test-command/truth.json", "test-command/predictions.json"], {"work_dir": "OUT"}),
    Call("predict", ["run", "parts/images"], {}),
    Call("export", ["run", "OUT"], {}),
    Call("inspect", ["export-command", "parts/images"], {}),
    Call("study", ["study.yaml"], {"data_root": ".", "work_dir": "OUT"}),
]


def interfaces(call: Call) -> Iterator[tuple[str, list[object]]]:
    """Yield each interface's name and command line."""
    flags = [word for name, value in call.options.items() for word in (f"--{name.replace('_', '-')}", value)]
    lines: dict[str, list[object]] = {
        "command": [*MMDEFECT, call.name, *call.arguments, *flags],
        "Python": [sys.executable, "-c", CALL, call.name, json.dumps([call.arguments, call.options])],
    }
    if call.tool:
        lines["tools"] = [sys.executable, ROOT / "tools" / f"{call.name}.py", *call.tool, *flags]
    for name, line in lines.items():
        yield name, [re.sub(r"\bOUT\b", f"{call.name}-{name}", str(word)) for word in line]


def sweep(folder: Path, parts: int, model: Path) -> Iterator[tuple[str, str]]:
    """Yield each row's title and its figures for one size."""
    generate_parts(folder / "parts", parts, size=256, seed=parts)
    study = {"models": ["default"], "datasets": [{"path": "parts"}], "seeds": [0], "epochs": 1}
    (folder / "study.yaml").write_text(json.dumps(study), encoding="utf-8")
    start = ["--weights", model, "--epochs", 1] if model.exists() else ["--minutes", 1]
    measure([*MMDEFECT, "train", "--data", "parts", "--work-dir", "run", *start], folder)

    _, seconds, megabytes = measure([*MMDEFECT, "--help"], folder)
    yield "`--help` | command", f"{seconds:.2f} | {megabytes:.0f}"
    for call in CALLS:
        for name, line in interfaces(call):
            output, seconds, megabytes = measure(line, folder)
            seconds = float(output.split()[-1]) if name == "Python" else seconds
            yield f"`{call.name}` | {name}", f"{seconds:.1f} | {megabytes:.0f}"
    serving = [sys.executable, ROOT / "benchmarks" / "serving.py", "export-command", "parts/images"]
    printed = measure([*serving, "--requests", parts], folder).output
    rate, peak = re.findall(r"(\d+)(?: a second|})", printed)
    yield "`serve` | server", f"{parts / int(rate):.1f} | {peak}"


def main() -> None:
    """Run the benchmark."""
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--parts", type=int, default=200)
    parts = parser.parse_args().parts
    with tempfile.TemporaryDirectory() as temporary:
        model = Path(temporary, str(parts), "run")
        small, large = (dict(sweep(Path(temporary, str(n)), n, model)) for n in (parts, 10 * parts))
    print(f"| Command | Through | {parts} parts, s | MB | {10 * parts} parts, s | MB |")
    print("| --- | --- | --: | --: | --: | --: |")
    for title, figures in small.items():
        print(f"| {title} | {figures} | {large[title]} |")


if __name__ == "__main__":
    main()
