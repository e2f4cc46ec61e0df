"""Upstream's heads for the baselines, made fit for mixed precision, small images and good parts."""

from collections.abc import Sequence
from typing import Any

import torch
import torch.nn.functional as F
from mmdet.models import FocalLoss, RetinaHead, SSDHead, YOLOV3Head
from mmengine import MessageHub
from mmyolo.models import YOLOv5Head, YOLOv6Head, YOLOv7Head
from torch import Tensor

from mmdefect.layers.common import Config, reset_convolutions
from mmdefect.registry import MODELS

COCO_SIZE, COCO_CLASSES = 640, 80  # for which the configs state anchors and loss weights


def _in_float32(value: Any) -> Any:
    if isinstance(value, Tensor):  # a copy, because YOLOv5's loss overwrites the truth that it is given
        return value.to(torch.float32, memory_format=torch.contiguous_format, copy=True)
    return [_in_float32(each) for each in value] if isinstance(value, list | tuple) else value


def _scale_anchors(generator: Config, image_size: int) -> Config:
    sizes = torch.tensor(generator["base_sizes"], dtype=torch.float64) * image_size / COCO_SIZE
    return {**generator, "base_sizes": sizes.tolist()}


class _Float32Loss:
    """Upstream builds its grids in the maps' type, and bfloat16 cannot count past 256."""

    def loss_by_feat(self, *arguments: Any) -> dict[str, Any]:
        with torch.autocast(arguments[0][0].device.type, enabled=False):
            return super().loss_by_feat(*_in_float32(arguments))  # type: ignore[misc]


def _within_reach(truth: Tensor, anchors: Tensor, reach: float) -> Tensor:
    """Resize each box of (T, 6) as little as brings both its sides within a factor ``reach`` of an anchor's."""
    centres, sizes = (truth[:, 2:4] + truth[:, 4:]) / 2, truth[:, 4:] - truth[:, 2:4]
    options = sizes[:, None].clamp(anchors / reach, anchors * reach)
    change = (options / sizes[:, None]).log().abs().sum(2)
    sizes = options.take_along_dim(change.argmin(1)[:, None, None], 1)[:, 0]
    return torch.cat([truth[:, :2], centres - sizes / 2, centres + sizes / 2], 1)


class _ScaledAnchorHead(_Float32Loss):
    """Scales the anchors and the loss weights with ``image_size`` and the classes, by YOLOv5's rule.

    Upstream learns a box that is far from every anchor's shape, such as a scratch, as background. Here it
    is learnt in the nearest shape that an anchor accepts.
    """

    loss_cls: Any
    loss_obj: Any
    num_classes: int
    prior_generator: Any
    prior_match_thr: float

    def __init__(self, image_size: int, prior_generator: Config, **arguments: Any) -> None:
        head: Any = super()
        head.__init__(prior_generator=_scale_anchors(prior_generator, image_size), **arguments)
        self.loss_cls.loss_weight *= self.num_classes / COCO_CLASSES
        self.loss_obj.loss_weight *= (image_size / COCO_SIZE) ** 2

    def loss_by_feat(self, *arguments: Any) -> dict[str, Any]:
        if not isinstance(arguments[3], Tensor):  # a list of instances, from MMYOLO's slower data path
            return super().loss_by_feat(*arguments)
        *maps, truth, metas = arguments
        anchors = truth.new_tensor(self.prior_generator.base_sizes).flatten(0, 1)
        return super().loss_by_feat(*maps, _within_reach(truth, anchors, 0.99 * self.prior_match_thr), metas)


@MODELS.register_module()
class DefectYOLOv5Head(_ScaledAnchorHead, YOLOv5Head):
    """``YOLOv5Head`` for images of ``image_size`` pixels."""


@MODELS.register_module()
class DefectYOLOv7Head(_ScaledAnchorHead, YOLOv7Head):
    """``YOLOv7Head`` for images of ``image_size`` pixels."""

    def init_weights(self) -> None:
        """Start each box at its anchor.

        A defect on a plain surface gives features so large that random weights saturate the box's sigmoids.
        The assigner then stays with that cell, which has no gradient left.
        """
        super().init_weights()
        for _, conv, _ in self.head_module.convs_pred:
            conv.weight.data.mul_(0.01)


@MODELS.register_module()
class DefectYOLOv6Head(_Float32Loss, YOLOv6Head):
    """``YOLOv6Head``, which outside a training loop takes the epoch to be the first."""

    def loss_by_feat(self, *arguments: Any) -> dict[str, Any]:
        MessageHub.get_current_instance().runtime_info.setdefault("epoch", 0)
        coarsest = arguments[0][-1].shape[2:].numel()  # the first assigner fails if it wants more cells
        self.initial_assigner.topk = min(self.train_cfg["initial_assigner"]["topk"], coarsest)
        return super().loss_by_feat(*arguments)


@MODELS.register_module()
class DefectYOLOv3Head(_Float32Loss, YOLOV3Head):
    """``YOLOV3Head`` with anchors for ``image_size``. Like mmdet's other heads, it averages over the batch."""

    def __init__(self, image_size: int, anchor_generator: Config, **arguments: Any) -> None:
        super().__init__(anchor_generator=_scale_anchors(anchor_generator, image_size), **arguments)

    def init_weights(self) -> None:
        super().init_weights()
        reset_convolutions(self.convs_bridge)

    def loss_by_feat(self, *arguments: Any) -> dict[str, Any]:
        images = len(arguments[0][0])
        return {name: sum(levels) / images for name, levels in super().loss_by_feat(*arguments).items()}


@MODELS.register_module()
class DefectRetinaHead(_Float32Loss, RetinaHead):
    """``RetinaHead`` with its loss in float32."""


@MODELS.register_module()
class PlainFocalLoss(FocalLoss):
    """mmdet's ``FocalLoss``, which on CUDA calls a compiled op unless its targets are one-hot."""

    def forward(self, pred: Tensor, target: Tensor, *arguments: Any, **options: Any) -> Tensor:
        one_hot = F.one_hot(target, pred.shape[1] + 1)[:, :-1]  # the last label is the background
        return super().forward(pred, one_hot, *arguments, **options)


@MODELS.register_module()
class DefectSSDHead(_Float32Loss, SSDHead):
    """``SSDHead`` that also learns from good parts.

    Upstream mines a few negatives for each positive, so none in an image without a box. Here such an image
    gives as many as an image with one positive.
    """

    loss_cls = None  # upstream's prediction reads it, but never sets it

    def loss_by_feat_single(
        self,
        cls_score: Tensor,
        bbox_pred: Tensor,
        anchor: Tensor,
        labels: Tensor,
        *targets: Tensor,
        avg_factor: int,
    ) -> Sequence[Tensor]:
        loss_cls, loss_bbox = super().loss_by_feat_single(
            cls_score, bbox_pred, anchor, labels, *targets, avg_factor
        )
        hardest = F.cross_entropy(cls_score, labels, reduction="none").topk(self.train_cfg["neg_pos_ratio"])
        is_good = (labels == self.num_classes).all()
        return loss_cls + is_good * hardest.values.sum() / avg_factor, loss_bbox
