"""Train, export and judge on each of five grouped folds, and pool the verdicts, so that every part counts once.

    python benchmarks/verdicts.py data/magnetic-tile --groups data/magnetic-tile-groups.csv --work-dir folds

Each fold trains on seven tenths of the parts, calibrates on one and is judged on two. Finished runs are reused.
"""

import argparse
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np

import mmdefect
from mmdefect.data.dataset import Dataset, Split
from mmdefect.data.preparation import prepare_dataset
from mmdefect.data.split_file import write_split
from mmdefect.evaluation.parts import group_numbers, grouped_rate

FOLDS = 5
SIDES: list[Split] = ["test", "val", *["train"] * 3, "test", *["train"] * 4]  # type: ignore[list-item]


def fold(dataset: Dataset, number: int) -> Dataset:
    """Return the dataset split for one fold. Groups are dealt out in the order of their rarest class."""
    counts = Counter(label for sample in dataset.samples for label in set(sample.labels.tolist()))
    rarest: dict[str | None, float] = {}
    for sample in dataset.samples:
        rarity = min((counts[label] for label in sample.labels.tolist()), default=np.inf)
        rarest[sample.group] = min(rarity, rarest.get(sample.group, np.inf))
    places = {group: place for place, group in enumerate(sorted(rarest, key=rarest.__getitem__))}
    samples = (replace(each, split=SIDES[(places[each.group] - number) % 10]) for each in dataset.samples)
    return replace(dataset, samples=tuple(samples))


def main() -> None:
    """Run the benchmark."""
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data")
    parser.add_argument("--groups")
    parser.add_argument("--work-dir", type=Path, required=True)
    parser.add_argument("--model", default="default")
    settings = {"epochs": int, "size": int, "scale": float, "batch": int}
    for name, parse in settings.items():
        parser.add_argument(f"--{name}", type=parse, help="as for train")
    parser.add_argument("--max-escape", type=float, default=0.05)
    arguments = parser.parse_args()

    dataset = prepare_dataset(arguments.data, groups=arguments.groups)
    folders = [arguments.work_dir / f"fold-{number}" for number in range(FOLDS)]
    for number, folder in enumerate(folders):
        if not (folder / "run").exists():
            write_split(fold(dataset, number), folder / "split.csv")
            options = {name: getattr(arguments, name) for name in settings}
            options |= dict(split_file=folder / "split.csv", work_dir=folder / "run")
            mmdefect.train(arguments.model, arguments.data, **options)

    samples, answers = [], []
    for number, folder in enumerate(folders):
        bundle = folder / f"bundle-{arguments.max_escape}"
        if not bundle.exists():
            mmdefect.export(folder / "run", bundle, max_escape=arguments.max_escape)
        tested = fold(dataset, number).subset("test")
        samples += tested
        answers += mmdefect.Inspector(bundle).inspect_each(dataset.path(sample) for sample in tested)
        print(f"Fold {number}: mAP50 {mmdefect.test(folder / 'run', report=False).map50:.3f}")

    verdicts, good = np.array([each.verdict for each in answers]), np.array([each.good for each in samples])
    groups = group_numbers([sample.group for sample in samples])
    print("| Parts | Verdict | Images | Rate | 95% interval |\n|---|---|---|---|---|")
    for kind, among in (("defective", ~good), ("good", good)):
        for verdict in ("pass", "review", "fail"):
            rate = grouped_rate(verdicts[among] == verdict, groups[among])
            if rate.total:
                print(
                    f"| {kind} | {verdict} | {rate.events} of {rate.total} | {rate.value:.1%} "
                    f"| {rate.low:.1%} to {rate.high:.1%} |"
                )


if __name__ == "__main__":
    main()
