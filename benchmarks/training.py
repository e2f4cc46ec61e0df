"""Time training epochs, ours and Ultralytics' by turns, and print the ratios. Run it with nothing else running.

    python -m venv peer && peer/bin/pip install ultralytics
    python benchmarks/training.py --peer peer/bin/python --data data/neu-det --size 224

Both train from scratch on the same images, with the same batch and strength of augmentation, Mosaic throughout.
An epoch's time leaves out validation and saving. The first epoch warms up; the fastest of the others counts.
"""

import argparse
import json
import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from measuring import MMDEFECT, measure

from mmdefect.data.dataset import Dataset, Sample
from mmdefect.data.reading import read_dataset


def write_for_peer(dataset: Dataset, samples: Sequence[Sample], folder: Path) -> None:
    """Write training images in the layout that both programs read, with ``peer.yaml`` and ``all.csv`` beside it."""
    rows = ["file,split"]
    for name in ("images", "labels"):
        (folder / name).mkdir(parents=True)
    for number, sample in enumerate(samples):
        image = f"images/{number}{dataset.path(sample).suffix}"
        (folder / image).write_bytes(dataset.path(sample).read_bytes())
        corners = sample.boxes.reshape(-1, 2, 2) / sample.size_hw[::-1]
        labels = np.column_stack([sample.labels, corners.mean(axis=1), corners[:, 1] - corners[:, 0]])
        np.savetxt(folder / "labels" / f"{number}.txt", labels, "%d %.6f %.6f %.6f %.6f")
        rows.append(f"{image},train")
    (folder.parent / "all.csv").write_text("\n".join(rows), encoding="utf-8")
    description = {"path": str(folder), "train": "images", "val": "images", "names": dataset.classes}
    (folder.parent / "peer.yaml").write_text(json.dumps(description), encoding="utf-8")


def time_ours(model: str, arguments: argparse.Namespace, folder: Path) -> tuple[list[float], float]:
    """Return the seconds of each epoch, and the peak memory."""
    run = Path(tempfile.mkdtemp(dir=folder))
    command: list[object] = [*MMDEFECT, "train", model, "--work-dir", run]
    command += ["--data", folder / "data", "--split-file", folder / "all.csv", "--groups", "none"]
    for name in ("size", "batch", "epochs", "device", "precision"):
        command += [f"--{name}", getattr(arguments, name)]
    command += ["--cfg-options", "default_hooks.param_scheduler.plain_tail=0", "train_cfg.val_interval=1000"]
    peak = measure(command, folder).megabytes
    history = json.loads((run / "run.json").read_text(encoding="utf-8"))["history"]
    return np.diff([0, *(row["seconds"] for row in history)]).tolist(), peak


def time_peer(arguments: argparse.Namespace, folder: Path) -> tuple[list[float], float]:
    """Return the seconds of each of the peer's epochs, and its peak memory."""
    script = Path(__file__).resolve().with_name("peer_training.py")
    request = {name: getattr(arguments, name) for name in ("batch", "epochs", "device")}
    request |= dict(imgsz=arguments.size, close_mosaic=0, warmup_epochs=0)
    (folder / "request.json").write_text(json.dumps(request), encoding="utf-8")
    output, _, peak = measure([arguments.peer.absolute(), script], folder)
    return json.loads(output.splitlines()[-1])["seconds"], peak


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
        folder, dataset, count = Path(temporary), read_dataset(arguments.data), arguments.images
        samples = [sample for sample in dataset.samples if sample.labelled]
        write_for_peer(dataset, [samples[n * len(samples) // count] for n in range(count)], folder / "data")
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
        print(f"| {name} | {fastest:.0f} | {slowest:.0f} | {ratio:.2f}x | {peaks[name]:.0f} |")


if __name__ == "__main__":
    main()
