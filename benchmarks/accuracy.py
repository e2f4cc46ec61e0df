"""Train Ultralytics' YOLOv8n, then our model for a share of its time, and score both with pycocotools.

    python benchmarks/accuracy.py data/neu-det --split-file neu.csv --peer peer/bin/python --share 0.25
    python benchmarks/accuracy.py data/neu-det --split-file neu.csv --minutes 10

The peer's time counts only its epochs; ours is the whole command. Validation images count as test images, so that
they choose nothing for either. The peer gets the better of two suppression thresholds.
Run it with nothing else running.
"""

import argparse
import io
import json
import statistics
import tempfile
from contextlib import redirect_stdout
from dataclasses import replace
from pathlib import Path
from typing import Any

from measuring import MMDEFECT, measure
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval
from training import write_for_peer

from mmdefect.data.dataset import Dataset
from mmdefect.data.preparation import prepare_dataset
from mmdefect.data.split_file import write_split
from mmdefect.evaluation.coco import write_truth


def coco_scores(truth: Path, results: list[dict[str, Any]]) -> tuple[float, float]:
    """Return mAP50 and mAP50-95 in percent."""
    if not results:
        return 0, 0
    with redirect_stdout(io.StringIO()):
        labels = COCO(truth)
        scorer = COCOeval(labels, labels.loadRes(results), "bbox")
        scorer.evaluate()
        scorer.accumulate()
        scorer.summarize()
    return 100 * scorer.stats[1], 100 * scorer.stats[0]


def run_peer(dataset: Dataset, arguments: argparse.Namespace, folder: Path) -> float:
    """Print the peer's row, and return its seconds."""
    tested = dataset.subset("test")
    write_for_peer(dataset, dataset.subset("train"), folder / "data")
    write_truth(folder / "truth.json", tested, dataset.classes)
    request = dict(imgsz=arguments.peer_size, epochs=arguments.peer_epochs, batch=16, device=arguments.device)
    request["tested"] = [str(dataset.path(sample)) for sample in tested]
    (folder / "request.json").write_text(json.dumps(request), encoding="utf-8")
    script = Path(__file__).resolve().with_name("peer_training.py")
    answer = json.loads(measure([arguments.peer.absolute(), script], folder).output.splitlines()[-1])
    seconds = sum(answer["seconds"])
    map50, map50_95 = max(coco_scores(folder / "truth.json", each) for each in answer["results"])
    print(f"| Ultralytics | {seconds:.0f} | {arguments.peer_epochs} | {map50:.1f} | {map50_95:.1f} |")
    return seconds


def main() -> None:
    """Run the benchmark."""
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path)
    parser.add_argument("--split-file", help="default: the split that `train` would make")
    parser.add_argument("--assume-good", action="store_true")
    parser.add_argument("--model", default="default")
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--peer", type=Path, help="the Python of an environment that has Ultralytics")
    parser.add_argument("--peer-size", type=int, default=224)
    parser.add_argument("--peer-epochs", type=int, default=30)
    parser.add_argument("--share", type=float, default=1, help="of the peer's time")
    parser.add_argument("--minutes", type=float, help="without a peer (default: the model's own schedule)")
    parser.add_argument("--work-dir", type=Path, help="keeps the runs")
    arguments = parser.parse_args()

    given = prepare_dataset(
        arguments.data, split_file=arguments.split_file, assume_good=arguments.assume_good
    )
    samples = (replace(each, split="test") if each.split == "val" else each for each in given.samples)
    dataset = replace(given, samples=tuple(samples))
    print("| Run | Seconds | Epochs | mAP50 | mAP50-95 |\n| --- | --: | --: | --: | --: |")
    with tempfile.TemporaryDirectory() as temporary:
        folder = (arguments.work_dir or Path(temporary)).resolve()
        write_split(dataset, folder / "split.csv")
        minutes = arguments.minutes
        if arguments.peer:
            minutes = arguments.share * run_peer(dataset, arguments, folder) / 60
        train = [*MMDEFECT, "train", arguments.model, "--data", dataset.root.resolve(), "--json"]
        train += ["--split-file", "split.csv", "--device", arguments.device]
        train += ["--minutes", minutes] * bool(minutes) + ["--assume-good"] * arguments.assume_good
        rows = []
        for seed in arguments.seeds:
            run = folder / f"seed-{seed}"
            output, seconds, _ = measure([*train, "--seed", seed, "--work-dir", run], folder)
            measure([*MMDEFECT, "test", run, "--device", arguments.device], folder)
            results = json.loads((run / "test" / "predictions.json").read_text(encoding="utf-8"))
            scores = coco_scores(run / "test" / "truth.json", results)
            rows.append((seconds, json.loads(output)["epochs"], *scores))
            print("| Seed {} | {:.0f} | {:.0f} | {:.1f} | {:.1f} |".format(seed, *rows[-1]), flush=True)
    print(
        "| Mean | {:.0f} | {:.0f} | {:.1f} | {:.1f} |".format(*map(statistics.mean, zip(*rows, strict=True)))
    )


if __name__ == "__main__":
    main()
