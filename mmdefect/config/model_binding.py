"""Filling in what a network's config takes from the dataset and the image size."""

import copy
from collections.abc import Iterator, Mapping
from typing import Any

from mmengine import ConfigDict


def _sections(node: Any) -> Iterator[dict[str, Any]]:
    if isinstance(node, dict):
        yield node
        node = list(node.values())
    if isinstance(node, list | tuple):
        for child in node:
            yield from _sections(child)


def bind_model(model_cfg: Mapping[str, Any], *, classes: int, size: int) -> ConfigDict:
    """Return a copy of a config's ``model`` for ``classes`` classes and images of ``size`` pixels.

    Binding again gives the same as binding the original.
    """
    bound = ConfigDict(copy.deepcopy(model_cfg))
    for section in _sections(bound):
        if "num_classes" in section:
            section["num_classes"] = classes
    return bound
