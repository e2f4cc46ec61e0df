"""Every detector as one function from images to a box and class scores at each location."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn


def _rows(maps: Sequence[Tensor], width: int) -> Tensor:
    """Turn maps (N, anchors * width, H, W) into float32 (N, A, width), by level, row, column and anchor."""
    return torch.cat(
        [level.permute(0, 2, 3, 1).flatten(1).unflatten(1, (-1, width)) for level in maps], 1
    ).float()


def _priors(head: Any, maps: Sequence[Tensor], **options: bool) -> Tensor:
    sizes = [level.shape[2:] for level in maps]
    return torch.cat(head.prior_generator.grid_priors(sizes, device=maps[0].device, **options))


def _decode_v8(head: Any, features: Sequence[Tensor]) -> tuple[Tensor, Tensor]:
    towers = head.head_module
    logits = [tower(level) for tower, level in zip(towers.cls_preds, features, strict=True)]
    bins = [tower(level) for tower, level in zip(towers.reg_preds, features, strict=True)]
    # Softmax is several times as fast when the bins are not the innermost axis.
    shares = torch.cat([level.flatten(2) for level in bins], 2).float().unflatten(1, (4, -1)).softmax(2)
    sides = (shares * towers.proj[:, None]).sum(2).transpose(1, 2)
    points = _priors(head, features, with_stride=True)
    centres, sides = points[:, :2], sides * points[:, 2:3]
    boxes = torch.cat([centres - sides[..., :2], centres + sides[..., 2:]], -1)
    return boxes, _rows(logits, head.num_classes).sigmoid()


class DenseDetector(nn.Module):
    """A detector without its thresholding and suppression. Put it in evaluation mode before use.

    Attributes:
        needs_suppression: whether the head gives several boxes for one object.
    """

    def __init__(self, model: nn.Module) -> None:
        super().__init__()
        self.model: Any = model
        self.needs_suppression = True
        self.train(model.training)

    def features(self, images: Tensor) -> tuple[Tensor, ...]:
        """Return the neck's maps for RGB images (N, 3, H, W) in [0, 1]."""
        return tuple(self.model.extract_feat(images))

    def decode(self, features: Sequence[Tensor]) -> tuple[Tensor, Tensor]:
        """Return float32 boxes (N, A, 4), xyxy in input pixels and unclipped, and scores (N, A, classes)."""
        return _decode_v8(self.model.bbox_head, features)

    def forward(self, images: Tensor) -> tuple[Tensor, Tensor]:
        return self.decode(self.features(images))
