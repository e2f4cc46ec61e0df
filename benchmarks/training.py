"""Time training epochs, ours and Ultralytics' by turns, and print the ratios. Run it with nothing else running.

    python -m venv peer && peer/bin/pip install ultralytics
    python benchmarks/training.py --peer peer/bin/python --data data/neu-det --size 224

Both train from scratch on the same images, with the same batch and strength of augmentation, Mosaic throughout.
An epoch's time leaves out validation and saving. The first epoch warms up; the fastest of the others counts.
"""

import argparse
import json
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil

import mmdefect
from mmdefect.data.reading import read_dataset


def write_subset(data: str, count: int, folder: Path) -> Path:
    """Write ``count`` images, evenly spread over the dataset, in the layout that both programs read."""
    dataset = read_dataset(data)
    samples = [sample for sample in dataset.samples if sample.labelled]
    rows = ["file,split"]
    for name in ("images", "labels"):
        (folder / name).mkdir(parents=True)
    for number in range(count):
        sample = samples[number * len(samples) // count]
        image = f"images/{number}{dataset.path(sample).suffix}"
        (folder / image).write_bytes(dataset.path(sample).read_bytes())
        corners = sample.boxes.reshape(-1, 2, 2) / sample.size_hw[::-1]
        labels = np.column_stack([sample.labels, corners.mean(axis=1), corners[:, 1] - corners[:, 0]])
        np.savetxt(folder / "labels" / f"{number}.txt", labels, "%d %.6f %.6f %.6f %.6f")
        rows.append(f"{image},train")
    (folder.parent / "split.csv").write_text("\n".join(rows), encoding="utf-8")
    description = {"path": str(folder), "train": "images", "val": "images", "names": dataset.classes}
    (folder.parent / "peer.yaml").write_text(json.dumps(description), encoding="utf-8")
    return folder


def watch(command: list[object], folder: Path) -> tuple[str, int]:
    """Run a command, and return its output and its peak memory in bytes."""
    output, log, peak = folder / "output", folder / "log", 0
    with output.open("w") as stdout, log.open("w") as stderr:
        process = psutil.Popen(list(map(str, command)), stdout=stdout, stderr=stderr, cwd=folder)
        while process.poll() is None:
            with suppress(psutil.NoSuchProcess):
                peak = max(peak, process.memory_info().rss)
            time.sleep(0.25)
    if process.returncode:
        sys.exit(log.read_text(encoding="utf-8"))
    return output.read_text(encoding="utf-8"), peak


def time_ours(model: str, arguments: argparse.Namespace, folder: Path) -> tuple[list[float], int]:
    """Return the seconds of each epoch, and the peak memory."""
    run = Path(tempfile.mkdtemp(dir=folder))
    command: list[object] = [sys.executable, "-m", mmdefect.__name__, "train", model, "--work-dir", run]
    command += ["--data", folder / "data", "--split-file", folder / "split.csv", "--groups", "none"]
    for name in ("size", "batch", "epochs", "device", "precision"):
        command += [f"--{name}", getattr(arguments, name)]
    command += ["--cfg-options", "default_hooks.param_scheduler.plain_tail=0", "train_cfg.val_interval=1000"]
    peak = watch(command, folder)[1]
    history = json.loads((run / "run.json").read_text(encoding="utf-8"))["history"]
    return np.diff([0, *(row["seconds"] for row in history)]).tolist(), peak


def time_peer(arguments: argparse.Namespace, folder: Path) -> tuple[list[float], int]:
    """Return the seconds of each of the peer's epochs, and its peak memory."""
    script = Path(__file__).resolve().with_name("peer_training.py")
    settings = [getattr(arguments, name) for name in ("size", "batch", "epochs", "device")]
    output, peak = watch(
        [arguments.peer.absolute(), script, folder / "peer.yaml", folder / "peer", *settings], folder
    )
    return json.loads(output.splitlines()[-1]), peak


def main() -> None:
    """Run the benchmark."""
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--peer", type=Path, help="the Python of an environment that has Ultralytics")
    parser.add_argument("--data", default="demo")
    parser.add_argument("--models", nargs="+", default=["yolov8n"])
    for name, default in {"images": 320, "size": 224, "batch": 16, "epochs": 3, "rounds": 2}.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--precision", default="auto", help="ours; float32 stands for a CPU without bfloat16")
    arguments = parser.parse_args()

    names = ["Ultralytics"] * bool(arguments.peer) + arguments.models
    epochs: dict[str, list[float]] = {name: [] for name in names}
    peaks = {}
    with tempfile.TemporaryDirectory() as temporary:
        folder = write_subset(arguments.data, arguments.images, Path(temporary) / "data").parent
        for name in names * arguments.rounds:
            seconds, peaks[name] = (
                time_peer(arguments, folder) if name == "Ultralytics" else time_ours(name, arguments, folder)
            )
            epochs[name] += seconds[1:]
    print(
        f"| Model | ms a batch, fastest epoch | slowest | Speed against {names[0]} | Peak MB |\n|---|---|---|---|---|"
    )
    for name, seconds in epochs.items():
        fastest, slowest = (1000 * pick(seconds) * arguments.batch / arguments.images for pick in (min, max))
        ratio = min(epochs[names[0]]) / min(seconds)
        print(f"| {name} | {fastest:.0f} | {slowest:.0f} | {ratio:.2f}x | {peaks[name] / 2**20:.0f} |")


if __name__ == "__main__":
    main()
