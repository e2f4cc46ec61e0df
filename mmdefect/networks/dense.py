"""Every detector as one function from images to a box and class scores at each location."""

import math
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import torch
from mmdet.models import AnchorHead, YOLOV3Head
from mmyolo.models import YOLOv5Head, YOLOv6Head, YOLOv8Head
from torch import Tensor, nn

from mmdefect.errors import InputError

Decoded: TypeAlias = tuple[Tensor, Tensor]
Axes: TypeAlias = tuple[int, ...]

_LARGEST_LOG_SCALE = math.log(1000 / 16)  # mmdet's limit on how far a box grows from its anchor
_LEAST_WEIGHT = 1e-4  # of a mirror image's box, so that scores of 0 divide nothing by 0


def _rows(maps: Sequence[Tensor], width: int) -> Tensor:
    """Turn maps (N, anchors * width, H, W) into float32 (N, A, width), by level, row, column and anchor."""
    return torch.cat(
        [level.permute(0, 2, 3, 1).reshape(level.shape[0], -1, width) for level in maps], 1
    ).float()


def _priors(head: Any, maps: Sequence[Tensor], **options: bool) -> list[Tensor]:
    sizes = [level.shape[2:] for level in maps]
    return head.prior_generator.grid_priors(sizes, device=maps[0].device, **options)


def _anchors(head: Any, maps: Sequence[Tensor]) -> tuple[Tensor, Tensor, Tensor]:
    """Return the centre (A, 2), size (A, 2) and stride (A, 1) of each anchor."""
    levels = _priors(head, maps)
    steps = head.prior_generator.strides
    strides = [torch.full_like(level[:, :1], step[0]) for level, step in zip(levels, steps, strict=True)]
    low, high = torch.cat(levels).chunk(2, 1)
    return (low + high) / 2, high - low, torch.cat(strides)


def _around(centres: Tensor, sizes: Tensor) -> Tensor:
    return torch.cat([centres - sizes / 2, centres + sizes / 2], -1)


def _from_sides(head: Any, maps: Sequence[Tensor], sides: Tensor) -> Tensor:
    """Turn each cell's distances (N, A, 4) to the left, top, right and bottom, in strides, into xyxy."""
    points = torch.cat(_priors(head, maps, with_stride=True))
    centres, sides = points[:, :2], sides * points[:, 2:3]
    return torch.cat([centres - sides[..., :2], centres + sides[..., 2:]], -1)


def _decode_v8(head: Any, features: Sequence[Tensor]) -> Decoded:
    towers = head.head_module
    logits = [tower(level) for tower, level in zip(towers.cls_preds, features, strict=True)]
    bins = [tower(level) for tower, level in zip(towers.reg_preds, features, strict=True)]
    # Softmax is several times as fast when the bins are not the innermost axis.
    shares = torch.cat([level.flatten(2) for level in bins], 2).float().unflatten(1, (4, -1)).softmax(2)
    sides = (shares * towers.proj[:, None]).sum(2).transpose(1, 2)
    return _from_sides(head, features, sides), _rows(logits, head.num_classes).sigmoid()


def _decode_v6(head: Any, features: Sequence[Tensor]) -> Decoded:
    logits, sides, *_ = head(features)
    return _from_sides(head, features, _rows(sides, 4)), _rows(logits, head.num_classes).sigmoid()


def _decode_v5(head: Any, features: Sequence[Tensor]) -> Decoded:
    maps = [conv(level) for conv, level in zip(head.head_module.convs_pred, features, strict=True)]
    shift, scale, presence, classes = (
        _rows(maps, 5 + head.num_classes).sigmoid().split([2, 2, 1, head.num_classes], 2)
    )
    centres, sizes, strides = _anchors(head, features)
    return _around(centres + (2 * shift - 1) * strides, sizes * (2 * scale) ** 2), presence * classes


def _decode_v3(head: Any, features: Sequence[Tensor]) -> Decoded:
    (maps,) = head(features)
    shift, scale, presence, classes = _rows(maps, 5 + head.num_classes).split([2, 2, 1, head.num_classes], 2)
    centres, sizes, strides = _anchors(head, features)
    growth = scale.clamp(max=2 * _LARGEST_LOG_SCALE).exp()  # a background anchor's size is never trained
    boxes = _around(centres + (shift.sigmoid() - 0.5) * strides, sizes * growth)
    return boxes, presence.sigmoid() * classes.sigmoid()


def _decode_deltas(head: Any, features: Sequence[Tensor]) -> Decoded:
    logit_maps, delta_maps = head(features)
    logits, deltas = _rows(logit_maps, head.cls_out_channels), _rows(delta_maps, 4)
    deltas = deltas * deltas.new_tensor(head.bbox_coder.stds) + deltas.new_tensor(head.bbox_coder.means)
    centres, sizes, _ = _anchors(head, features)
    growth = deltas[..., 2:].clamp(-_LARGEST_LOG_SCALE, _LARGEST_LOG_SCALE).exp()
    scores = logits.sigmoid() if head.use_sigmoid_cls else logits.softmax(2)[..., :-1]
    return _around(centres + deltas[..., :2] * sizes, sizes * growth), scores


def _decoder_for(head: Any) -> Callable[[Any, Sequence[Tensor]], Decoded]:
    """Choose by the head and its box coder: most of MMYOLO's heads derive from YOLOv5's, yet decode otherwise."""
    coder = type(getattr(head, "bbox_coder", None)).__name__
    for family, family_coder, decoder in (
        (YOLOv8Head, "DistancePointBBoxCoder", _decode_v8),
        (YOLOv6Head, "DistancePointBBoxCoder", _decode_v6),
        (YOLOv5Head, "YOLOv5BBoxCoder", _decode_v5),
        (YOLOV3Head, "YOLOBBoxCoder", _decode_v3),
        (AnchorHead, "DeltaXYWHBBoxCoder", _decode_deltas),
    ):
        if isinstance(head, family) and coder == family_coder:
            return decoder
    raise InputError(
        f"mmdefect cannot decode the boxes of a {type(head).__name__}. "
        "Use the head of YOLOv3, v5, v6, v7, v8, v10, RetinaNet or SSD, or a subclass of one."
    )


def _mirrored_back(decoded: Decoded, features: Sequence[Tensor], images: Tensor, axes: Axes) -> Decoded:
    """Return what was decoded from images flipped along ``axes`` as it lies on the originals, cell for cell."""
    order, start = [], 0
    for level in features:
        count = level.shape[2] * level.shape[3]
        cells = torch.arange(count, device=level.device).view(level.shape[2], -1)
        order.append(start + cells.flip(axes).flatten())
        start = start + count
    boxes, scores = (each.index_select(1, torch.cat(order)) for each in decoded)
    left, top, right, bottom = boxes.unbind(2)
    if -1 in axes:
        left, right = images.shape[3] - right, images.shape[3] - left
    if -2 in axes:
        top, bottom = images.shape[2] - bottom, images.shape[2] - top
    return torch.stack([left, top, right, bottom], 2), scores


class DenseDetector(nn.Module):
    """A detector without its thresholding and suppression. Put it in evaluation mode before use.

    Attributes:
        needs_suppression: whether the head gives several boxes for one object.
        mirrors: with ``test_cfg.flips``, the axes of the mirror images that also count in each cell's answer.
    """

    def __init__(self, model: nn.Module) -> None:
        super().__init__()
        self.model: Any = model
        self.training = model.training
        self._decoder = _decoder_for(getattr(model, "bbox_head", model))
        self.needs_suppression: bool = getattr(model.bbox_head, "needs_suppression", True)
        settings: Any = model.test_cfg or {}
        flips = settings.get("flips")
        self.mirrors: list[Axes] = [(-1,), (-2,), (-2, -1)] if flips else []
        if flips and not (self._decoder is _decode_v8 and self.needs_suppression):
            raise InputError("model.test_cfg.flips needs YOLOv8's kind of head. Leave it out for this model.")

    def features(self, images: Tensor) -> tuple[Tensor, ...]:
        """Return the neck's maps for RGB images (N, 3, H, W) in [0, 1]."""
        return tuple(self.model.extract_feat(images))

    def decode(self, features: Sequence[Tensor]) -> Decoded:
        """Return float32 boxes (N, A, 4), xyxy in input pixels and unclipped, and scores (N, A, classes)."""
        return self._decoder(self.model.bbox_head, features)

    def forward(self, images: Tensor) -> Decoded:
        views = [self.decode(self.features(images))]
        if not self.mirrors:
            return views[0]
        for axes in self.mirrors:
            features = self.features(images.flip(axes))
            views.append(_mirrored_back(self.decode(features), features, images, axes))
        boxes, scores = map(torch.stack, zip(*views, strict=True))
        weights = scores.amax(3, keepdim=True) + _LEAST_WEIGHT
        return (boxes * weights).sum(0) / weights.sum(0), scores.mean(0)
