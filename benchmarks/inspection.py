"""Time the way from a file to its verdict, ours and Ultralytics' by turns. Run it with nothing else running.

    python -m venv peer && peer/bin/pip install ultralytics openvino nncf onnx onnxslim
    python benchmarks/inspection.py BUNDLE IMAGES --peer peer/bin/python --peer-input 224 224

The peer is the fastest of YOLOv8n and YOLO26n, each exported to OpenVINO as it comes and in INT8, for exactly
--peer-input. Each figure is the best round's: the median for single images, and the mean for a folder.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from itertools import product
from pathlib import Path

import mmdefect
from mmdefect.data.images import find_images

OURS = "mmdefect"


def time_ours(mode: str, inspector: "mmdefect.Inspector", files: list[Path]) -> float:
    """Return the seconds for one image."""
    inspector.inspect(files[0], crowded=mode == "folder")
    if mode == "folder":
        start = time.perf_counter()
        assert all(each.verdict != "error" for each in inspector.inspect_each(files))
        return (time.perf_counter() - start) / len(files)
    seconds = []
    for file in files:
        start = time.perf_counter()
        assert inspector.inspect(file).verdict != "error"
        seconds.append(time.perf_counter() - start)
    return statistics.median(seconds)


def first_verdict(bundle: str, file: Path) -> float:
    """Return the seconds from starting the command to its first line."""
    start = time.perf_counter()
    command = [sys.executable, "-m", "mmdefect", "inspect", bundle, str(file)]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        assert process.stdout and process.stdout.readline()
        return time.perf_counter() - start


def main() -> None:
    """Run the benchmark."""
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("bundle")
    parser.add_argument("images", type=Path, help="a folder that holds only images")
    parser.add_argument("--peer", required=True, help="the Python of an environment that has Ultralytics")
    parser.add_argument("--peer-input", nargs=2, type=int, metavar=("HEIGHT", "WIDTH"), required=True)
    parser.add_argument("--work-dir", help="keeps the peer's exports for the next time")
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()

    inspector, files = mmdefect.Inspector(arguments.bundle), find_images([arguments.images])
    times: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    command = [arguments.peer, str(Path(__file__).with_name("peer_inference.py"))]
    with (
        tempfile.TemporaryDirectory() as temporary,
        subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as peer,
    ):
        assert peer.stdin and peer.stdout
        request = dict(zip(("height", "width"), arguments.peer_input, strict=True))
        request |= dict(work=arguments.work_dir or temporary, images=str(arguments.images.resolve()))
        for _, mode in product(range(arguments.rounds), ("single", "folder")):
            for name, form in product(("yolov8n", "yolo26n"), ("openvino", "int8")):
                print(json.dumps(dict(request, mode=mode, name=name, form=form)), file=peer.stdin, flush=True)
                times[f"{name}, {form}"][mode].append(float(peer.stdout.readline()))
            times[OURS][mode].append(time_ours(mode, inspector, files))

    print("| Detector | One image, ms | Ours is | In a folder, ms | Ours is |\n|---|---|---|---|---|")
    for name, modes in times.items():
        best = [(min(seconds), min(times[OURS][mode])) for mode, seconds in modes.items()]
        print(f"| {name} | {' | '.join(f'{1000 * own:.2f} | {own / ours:.2f}x' for own, ours in best)} |")
    first = statistics.median(first_verdict(arguments.bundle, files[0]) for _ in range(3))
    print(f"\n{inspector.engine.name}. First verdict after {first:.2f} s.")


if __name__ == "__main__":
    main()
