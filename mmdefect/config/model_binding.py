"""Filling in what a network's config takes from the dataset and the image size."""

import copy
from collections.abc import Mapping
from typing import Any

from mmengine import ConfigDict

from mmdefect.config.loading import sections
from mmdefect.errors import InputError


def bind_model(model_cfg: Mapping[str, Any], *, classes: int, size: int) -> ConfigDict:
    """Return a copy of a config's ``model`` for ``classes`` classes and images of ``size`` pixels.

    Binding again gives the same as binding the original.
    """
    bound = ConfigDict(copy.deepcopy(model_cfg))
    for section in sections(bound):
        if "num_classes" in section:
            section["num_classes"] = classes
        if "image_size" in section:  # a head that scales its anchors and loss weights
            section["image_size"] = size
    return bound


def classes_of(model_cfg: Mapping[str, Any]) -> int:
    """Return the number of classes that a config's ``model`` states."""
    for section in sections(model_cfg):
        if "num_classes" in section:
            return int(section["num_classes"])
    raise InputError("The config's `model` states no num_classes. Add it to the head.")
