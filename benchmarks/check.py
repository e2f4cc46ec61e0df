"""Measure the audit's speed and the default split's leaks and stability.

python benchmarks/check.py speed DATASETS WORK
python benchmarks/check.py splits DATASETS

DATASETS holds neu-det/, magnetic-tile/ and magnetic-tile-groups.csv. WORK keeps the enlarged NEU-DET.
"""

import argparse
import csv
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from mmdefect.data.dataset import Dataset, Sample
from mmdefect.data.images import encode_image, read_image
from mmdefect.data.preparation import examine
from mmdefect.data.reading import read_dataset
from mmdefect.data.splitting import complete_split

SEEDS = range(20)


def enlarge(source: Path, folder: Path) -> Path:
    """Write ten versions of each NEU-DET image, 9 degrees apart so that they are not look-alikes."""
    if not folder.exists():
        folder.mkdir(parents=True)
        for path in sorted((source / "IMAGES").iterdir()):
            image = read_image(path)
            for step in range(10):
                turn = cv2.getRotationMatrix2D((100, 100), 9 * step, 1 + step / 20)
                turned = cv2.warpAffine(image, turn, (200, 200), borderMode=cv2.BORDER_REFLECT)
                (folder / f"{path.stem}_{step}.jpg").write_bytes(encode_image(turned, ".jpg"))
                shutil.copyfile(
                    source / "ANNOTATIONS" / f"{path.stem}.xml", folder / f"{path.stem}_{step}.xml"
                )
    return folder


def speed(datasets: Path, work: Path) -> None:
    """Time the whole command, from starting Python to the written page."""
    for data in (datasets / "neu-det", enlarge(datasets / "neu-det", work / "neu-det-x10")):
        command = [sys.executable, "-m", "mmdefect", "check", str(data), "--page", str(work / "check.html")]
        start = time.perf_counter()
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        print(f"{data.name}: {seconds:.1f} s, {usage.ru_maxrss / 1024:.0f} MiB, status {status}")


def resplit(samples: Sequence[Sample], seed: int) -> list[Sample]:
    """Return the default split for a seed. Groups do not depend on the seed, so they are found once."""
    return complete_split([replace(sample, split=None) for sample in samples if sample.group], None, seed)[0]


def leaks(datasets: Path) -> None:
    """Count Magnetic Tile's defective test images whose group is in training, with file names hidden."""
    with (datasets / "magnetic-tile-groups.csv").open(encoding="utf-8") as stream:
        rows = list(csv.DictReader(stream))
    truth = {}
    with tempfile.TemporaryDirectory() as folder:
        for number, row in zip(np.random.default_rng(0).permutation(len(rows)), rows, strict=True):
            Path(folder, row["class"]).mkdir(exist_ok=True)
            for ending in (".jpg", ".png"):
                source = (datasets / "magnetic-tile" / row["file"]).with_suffix(ending)
                shutil.copyfile(source, Path(folder, row["class"], f"{number}{ending}"))
            truth[f"{row['class']}/{number}.jpg"] = row["group"], row["class"]
        found = examine(read_dataset(folder))
    alone = [replace(sample, group=sample.file) for sample in found.samples if sample.group]
    describe_groups("Magnetic Tile", found)
    for title, samples in (("from the pictures", found.samples), ("none", alone)):
        shares = []
        for seed in SEEDS:
            placed = resplit(samples, seed)
            trained = {truth[sample.file] for sample in placed if sample.split == "train"}
            defective = {group for group, name in trained if name != "Free"}
            groups = {group for group, _ in trained}
            tested = [truth[sample.file] for sample in placed if sample.split == "test" and not sample.good]
            shares.append(
                np.mean([(t in trained, t[0] in defective, t[0] in groups) for t in tested], axis=0)
            )
        for kind, share in zip(("same class", "any defect", "any image"), np.transpose(shares), strict=True):
            print(
                f"  groups {title}, {kind}: mean {share.mean():.1%}, seed 0 {share[0]:.1%}, most {share.max():.1%}"
            )


def describe_groups(name: str, dataset: Dataset) -> None:
    """Print how many groups there are, and the size of the largest."""
    sizes = Counter(sample.group for sample in dataset.samples if sample.group)
    print(f"{name}: {len(sizes)} groups, the largest of {max(sizes.values())} images")


def stability(datasets: Path) -> None:
    """Split NEU-DET without the last tenth of each class, then with it, and count the images that moved."""
    whole = read_dataset(datasets / "neu-det")
    earlier = tuple(s for s in whole.samples if int(Path(s.file).stem.rpartition("_")[2]) <= 270)
    before, after = examine(replace(whole, samples=earlier)), examine(whole)
    describe_groups("NEU-DET", after)
    moves = []
    for seed in SEEDS:
        sides = {sample.file: sample.split for sample in resplit(after.samples, seed)}
        moves += [(sample.split, sides[sample.file]) for sample in resplit(before.samples, seed)]
    moved = np.mean([old != new for old, new in moves])
    print(f"  moved: {moved:.1%}; from train to test: {moves.count(('train', 'test')) / len(moves):.2%}")


def main() -> None:
    """Run one measurement."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("measure", choices=["speed", "splits"])
    parser.add_argument("datasets", type=Path)
    parser.add_argument("work", type=Path, nargs="?", default=Path("work_dirs"))
    arguments = parser.parse_args()
    if arguments.measure == "speed":
        speed(arguments.datasets, arguments.work)
    else:
        leaks(arguments.datasets)
        stability(arguments.datasets)


if __name__ == "__main__":
    main()
