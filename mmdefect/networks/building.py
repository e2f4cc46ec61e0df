"""Building a network from its config."""

import copy
from collections.abc import Mapping
from typing import Any

from mmcv.cnn import ConvModule
from mmengine import ConfigDict, DefaultScope
from torch import nn

from mmdefect.errors import InputError
from mmdefect.registry import MODELS


def build_model(model_cfg: Mapping[str, Any]) -> nn.Module:
    """Build the ``model`` of a config. Call ``init_weights()`` or load a checkpoint before using it.

    Every convolution unit with a norm starts from PyTorch's default weights. Upstream gives some of them
    weights 2.4 times as large, so that swapping a block would also change how fast it learns.
    """
    with DefaultScope.overwrite_default_scope("mmdefect"):
        try:
            model = MODELS.build(ConfigDict(copy.deepcopy(model_cfg)))
        except (AssertionError, KeyError, TypeError, ValueError) as error:  # how OpenMMLab refuses a config
            reason = str(error.args[0] if error.args else repr(error)).partition(" Please check")[0]
            raise InputError(f"The config's `model` cannot be built: {reason}") from error
    for unit in model.modules():
        if isinstance(unit, ConvModule) and unit.with_norm:
            unit.conv.reset_parameters()
            unit.is_init = True  # or mmengine would have it draw its own weights again
    return model
