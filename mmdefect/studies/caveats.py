"""What a reader must know about how a study's scores came about."""

from collections.abc import Mapping
from typing import Any

from mmengine import Config

from mmdefect.pages.wording import counted
from mmdefect.studies.spec import DatasetSpec, Overrides
from mmdefect.studies.splits import SharedSplit

_LEAKING_SHARE = 0.05  # of the scored images. A few look-alikes are counted, without the label.
_SIDES = {"train": "training", "val": "validation", "test": "test"}


def of_dataset(spec: DatasetSpec, overrides: Overrides, result: Mapping[str, Any], missing: int) -> list[str]:
    """Return the reasons not to take a dataset's scores at face value. ``result`` is a run's, from ``test``."""
    caveats, overlap = [], len(result["overlap"] or ())
    if spec.leaks:
        caveats.append("Leaking split: copies of the scored images were trained on.")
    elif overlap > _LEAKING_SHARE * result["images"]:
        caveats.append(
            f"Leaking split: {overlap / result['images']:.0%} of the scored images look like training images."
        )
    if result["split"] == "val":
        caveats.append("No test split: the scored images also chose the checkpoint and the threshold.")
    if changes := describe_overrides(overrides):
        caveats.append(f"Not the study's own settings: run with {' and '.join(changes)}.")
    if missing:
        caveats.append(f"Incomplete: without {counted(missing, 'unfinished run')}.")
    return caveats


def describe_overrides(overrides: Overrides) -> list[str]:
    """Return what the command changed, such as ``128 px``."""
    size, epochs, seeds = overrides.size, overrides.epochs, overrides.seeds or []
    changes = {
        f"{size} px": size,
        counted(epochs or 0, "epoch"): epochs,
        f"seed{'s' * (len(seeds) > 1)} {', '.join(map(str, seeds))}": seeds,
    }
    return [text for text, given in changes.items() if given]


def describe_split(spec: DatasetSpec, split: SharedSplit, result: Mapping[str, Any]) -> str:
    """Return a few sentences on the images, and on what was chosen with them."""
    sides = {name: len(split.dataset.subset(side)) for side, name in _SIDES.items()}  # type: ignore[arg-type]
    scored = split.dataset.subset(result["split"])
    good, groups = sum(each.good for each in scored), len({each.group for each in scored})
    origin = f"named by {split.groups}" if split.groups not in (None, "none") else "found from the pictures"
    sentences = [
        f"All runs share one split: {', '.join(f'{count:,} {name}' for name, count in sides.items() if count)} images.",
        f"The scored images show {counted(good, 'good part') if good else 'no good parts'}"
        + ("." if split.groups == "none" else f" and fall into {counted(groups, 'group')}, {origin}."),
    ]
    if spec.augment:
        order = "before the split was drawn" if spec.leaks else "of the training images only"
        sentences.append(f"Augmented copies were made {order}.")
    if result["overlap"]:
        sentences.append(
            f"Training saw a copy or a look-alike of {counted(len(result['overlap']), 'scored image')}."
        )
    sentences.append(
        "The validation images chose each run's checkpoint and confidence threshold."
        if any(not each.good for each in split.dataset.subset("val"))
        else "Each run is scored with its final weights, at a confidence threshold chosen on training images."
    )
    return " ".join(sentences)


def describe_setup(config: Config) -> str:
    """Return the settings of a bound config that a table's reader asks for first."""
    loop = config.train_cfg
    length = counted(loop.max_epochs, "epoch") if loop.max_epochs else f"{loop.max_minutes:g} minutes"
    batch, optimizer = config.train_dataloader.batch_size, config.optim_wrapper.optimizer.type
    return f"{config.preprocessing.size} px, {length}, batch {batch}, {optimizer}"
