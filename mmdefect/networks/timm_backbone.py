"""Any of timm's convolutional networks as a backbone."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

import torch
from mmengine.model import BaseModule
from torch import Tensor, nn

from mmdefect.errors import InputError, suggestion
from mmdefect.layers.common import BATCH_NORM, RELU, conv_unit
from mmdefect.layers.kernels import DepthwiseConv
from mmdefect.registry import MODELS


def _create(name: str, features_only: bool = True, **options: Any) -> Any:
    import timm  # takes a second, which other backbones need not wait

    if not timm.is_model(name):  # which also refuses a hub address, so that building reads nothing
        raise InputError(f"timm has no model {name!r}.{suggestion(name, timm.list_models())}")
    return timm.create_model(name, features_only=features_only, **options)


def _weights_in(place: Path) -> Path:
    """Return the file itself, or the one in a folder that was downloaded from the hub."""
    for path in (place, place / "model.safetensors", place / "pytorch_model.bin"):
        if path.is_file():
            return path
    raise InputError(f"{place}: no backbone weights. Give a model.safetensors, or the folder that holds it.")


@MODELS.register_module()
class TimmBackbone(BaseModule):
    """Gives the maps of ``strides`` from any of timm's networks that has them.

    Args:
        pretrained: Let ``init_weights`` load the published weights, and standardise images as they expect.
            Building the model and loading a checkpoint never fetch anything.
        weights: A file or folder that holds those weights, in place of the hub.
        frozen_stride: Keep the pretrained layers up to this stride as they are. Their large maps take most of a
            step's time, and their edge filters suit any surface.
        head_channels: Widen the last map with a 1x1 convolution unit, as MobileNet's classifier does.
        out_channels: Bring the maps to these widths with 1x1 convolution units, so that one neck fits any network.
    """

    def __init__(
        self,
        model_name: str,
        strides: Sequence[int] = (8, 16, 32),
        pretrained: bool = False,
        weights: str | None = None,
        frozen_stride: int = 0,
        head_channels: int | None = None,
        out_channels: Sequence[int] | None = None,
    ) -> None:
        super().__init__()
        self.model_name, self.pretrained, self.weights = model_name, pretrained, weights
        try:
            with torch.device("meta"):
                stages = _create(model_name).feature_info.get_dicts()
            numbers = {stage["reduction"]: number for number, stage in enumerate(stages)}
            self.out_indices = tuple(numbers[stride] for stride in strides)
        except (KeyError, RuntimeError) as error:
            raise InputError(
                f"timm's {model_name} gives no maps at the strides {list(strides)}. Choose a network with a "
                "pyramid of maps, such as resnet18 or convnext_atto."
            ) from error
        self.body = _create(model_name, out_indices=self.out_indices)
        for module in self.body.modules():
            if type(module) is nn.Conv2d and module.groups > 1:
                module.__class__ = DepthwiseConv  # the same state and function, with a faster backward pass

        widths = self.body.feature_info.channels()
        self.head: nn.Module = nn.Identity()
        if head_channels:
            self.head = conv_unit(widths[-1], head_channels, norm_cfg=BATCH_NORM, act_cfg=RELU)
            widths[-1] = head_channels
        self.adapters = nn.ModuleList(
            nn.Identity() if given == wanted else conv_unit(given, wanted, norm_cfg=BATCH_NORM, act_cfg=RELU)
            for given, wanted in zip(widths, out_channels or widths, strict=True)
        )
        for name in ("mean", "std"):
            levels = torch.tensor(self.body.pretrained_cfg[name])[:, None, None]
            self.register_buffer(name, levels, persistent=False)
        early = [stage["module"] for stage in stages if stage["reduction"] <= frozen_stride]
        self._frozen = self._up_to(early[-1]) if early and pretrained else []
        for name in self._frozen:
            self.body.get_submodule(name).requires_grad_(False)

    def _up_to(self, last: str) -> list[str]:
        """Return the names of the innermost modules from the first to the end of the stage ``last``."""
        names = [name for name, module in self.body.named_modules() if [*module.parameters(recurse=False)]]
        prefixes = (f"{last}.", f"{last.replace('.', '_')}.")  # timm flattens some networks' stages
        ends = [number for number, name in enumerate(names) if f"{name}.".startswith(prefixes)]
        return names[: ends[-1] + 1] if ends else []

    def train(self, mode: bool = True) -> Self:
        super().train(mode)
        for name in self._frozen:
            self.body.get_submodule(name).eval()
        return self

    def init_weights(self) -> None:
        if not self.pretrained:
            return
        source = {"file": str(_weights_in(Path(self.weights)))} if self.weights else None
        # timm warns of the classifier's weights, which a backbone has no use for.
        logging.getLogger("timm.models._builder").setLevel(logging.ERROR)
        try:
            if source:  # only a whole network is loaded strictly: a backbone would stay random without a word
                _create(self.model_name, features_only=False, pretrained=True, pretrained_cfg_overlay=source)
            published = _create(
                self.model_name, out_indices=self.out_indices, pretrained=True, pretrained_cfg_overlay=source
            )
        except Exception as error:  # the hub's client has error types of its own
            page = f"huggingface.co/timm/{self.model_name}"
            raise InputError(
                f"{self.weights}: does not hold the weights of {self.model_name}. Give the file from {page}."
                if self.weights
                else f"The pretrained weights of {self.model_name} could not be fetched ({type(error).__name__}). "
                f"Download model.safetensors from {page} elsewhere, and add `--cfg-options "
                "model.backbone.weights=FILE`. Or do without them: `mmdefect train default_scratch`."
            ) from error
        self.body.load_state_dict(published.state_dict())

    def forward(self, x: Tensor) -> tuple[Tensor, ...]:
        *finer, last = self.body((x - self.mean) / self.std if self.pretrained else x)
        return tuple(
            adapt(level) for adapt, level in zip(self.adapters, (*finer, self.head(last)), strict=True)
        )
