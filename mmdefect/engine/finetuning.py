"""Starting from an earlier run's weights, whose classes may differ."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from mmengine import Config
from torch import Tensor, nn

from mmdefect.config.catalogue import models
from mmdefect.config.model_binding import bind_model
from mmdefect.engine.checkpoint import read_tensors
from mmdefect.errors import InputError
from mmdefect.networks.building import build_model
from mmdefect.progress import logger


def model_of(weights: Path) -> tuple[str | None, dict[str, Any]]:
    """Return the model that a checkpoint was trained as, if it says so, and the options that changed its network."""
    record = read_tensors(weights).get("record")
    if not record:
        return None, {}
    if record["model"] not in {entry.name for entry in models()}:
        raise InputError(f"{weights}: was trained from your own {record['model']}.py. Name that config too.")
    return record["model"], {
        key: value for key, value in record["options"].items() if key.startswith("model.")
    }


def load_matching(model: nn.Module, config: Config, classes: Sequence[str]) -> None:
    """Load every tensor of ``config.load_from`` that fits. A class keeps its own rows, found by name."""
    path = Path(config.load_from)
    content = read_tensors(path)
    saved = content.get("state_dict", content)
    known = content.get("record", {}).get("classes", [])
    state = model.state_dict()
    # The tensors that have rows for each class are those that grow when a class is added.
    larger = build_model(bind_model(config.model, classes=len(classes) + 1, size=config.preprocessing.size))
    growth = {name: len(each) - len(state[name]) for name, each in larger.state_dict().items() if each.dim()}
    background_last = getattr(model.bbox_head, "use_sigmoid_cls", True) is False

    skipped = []
    for name, tensor in state.items():
        old = saved.get(name)
        if not isinstance(old, Tensor) or old.shape[1:] != tensor.shape[1:]:
            skipped.append(name)
        elif growth.get(name) and known and known != list(classes):
            if not _copy_classes(old, known, tensor, classes, growth[name], background_last):
                skipped.append(name)
        elif old.shape == tensor.shape:
            tensor.copy_(old)
        else:
            skipped.append(name)

    if 2 * sum(state[name].numel() for name in skipped) > sum(each.numel() for each in state.values()):
        raise InputError(
            f"{path}: a checkpoint of another model: most of it does not fit. Train its own model."
        )
    fresh = [name for name in classes if name not in known]
    logger.info("Starting from %s. New classes: %s.", path, ", ".join(fresh) or "none")
    if skipped:
        logger.warning("These do not fit, and start afresh: %s", ", ".join(skipped))


def _copy_classes(
    old: Tensor,
    known: Sequence[str],
    new: Tensor,
    classes: Sequence[str],
    anchors: int,
    background_last: bool,
) -> bool:
    """Copy within rows laid out as (anchor, box terms and classes), or for softmax (anchor, classes and background)."""
    others = len(new) // anchors - len(classes)
    if len(old) != anchors * (others + len(known)):
        return False

    def rows(names: Sequence[str]) -> list[str | int]:
        return [*names, *range(others)] if background_last else [*range(others), *names]

    source, target = old.unflatten(0, (anchors, -1)), new.unflatten(0, (anchors, -1))
    for position, row in enumerate(rows(classes)):
        if row in rows(known):
            target[:, position] = source[:, rows(known).index(row)]
    return True
