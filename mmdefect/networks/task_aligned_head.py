"""YOLOv8's head, with the same loss computed only where it is not zero."""

from collections.abc import Sequence
from typing import Any

import torch
from mmengine.dist import get_world_size
from mmyolo.models.dense_heads import YOLOv8Head
from torch import Tensor

from mmdefect.registry import MODELS


def _cells(maps: Sequence[Tensor]) -> Tensor:
    """Join maps (N, C, H, W) into (N, A, C)."""
    return torch.cat([level.flatten(2).transpose(1, 2) for level in maps], dim=1)


def _corners(centres: Tensor, sides: Tensor) -> Tensor:
    """Turn distances (..., 4) to the left, top, right and bottom of centres (..., 2) into xyxy."""
    return torch.cat([centres - sides[..., :2], centres + sides[..., 2:]], dim=-1)


@MODELS.register_module()
class TaskAlignedHead(YOLOv8Head):
    """``YOLOv8Head`` for use with our ``TaskAlignedAssigner``.

    Only the assigner's slots enter the box losses and their backward pass, all in float32, and
    nothing makes the host wait for the device.
    """

    def loss(self, x: Sequence[Tensor], batch_data_samples: list | dict) -> dict[str, Tensor]:
        """Return the losses for the neck's maps, given MMYOLO's packed truth or a list of data samples."""
        if isinstance(batch_data_samples, dict):
            truth = batch_data_samples["bboxes_labels"]
        else:
            instances = [sample.gt_instances for sample in batch_data_samples]
            truth = torch.cat(
                [
                    torch.column_stack([torch.full_like(each.labels, image), each.labels, each.bboxes])
                    for image, each in enumerate(instances)
                ]
            )
        logits = [tower(level) for tower, level in zip(self.head_module.cls_preds, x, strict=True)]
        bins = [tower(level) for tower, level in zip(self.head_module.reg_preds, x, strict=True)]
        return self.loss_by_feat(logits, None, bins, truth)

    def loss_by_feat(
        self,
        cls_scores: Sequence[Tensor],
        bbox_preds: Sequence[Tensor] | None,
        bbox_dist_preds: Sequence[Tensor],
        batch_gt_instances: Tensor,
        *unused: Any,
    ) -> dict[str, Tensor]:
        """Return the class, box and distribution losses, each summed over the batch.

        Args:
            cls_scores: Logits (N, classes, H, W) of each level.
            bbox_preds: Not read.
            bbox_dist_preds: Distance bins of each level, as the tower gives them (N, 4 * bins, H, W) or
                as the head module does (N, H * W, 4, bins).
            batch_gt_instances: (T, 6) image, label and xyxy.
        """
        sizes = [level.shape[2:] for level in cls_scores]
        if bbox_dist_preds[0].shape[2:] == sizes[0]:
            bins = _cells(bbox_dist_preds).unflatten(2, (4, -1))
        else:
            bins = torch.cat(list(bbox_dist_preds), dim=1)
        if sizes != self.featmap_sizes_train:  # type: ignore[has-type]
            self.featmap_sizes_train = sizes
            grids = self.prior_generator.grid_priors(sizes, device=bins.device, with_stride=True)
            self.flatten_priors_train = torch.cat(grids)
        with torch.autocast("cuda" if bins.is_cuda else "cpu", enabled=False):
            return self._losses(_cells(cls_scores).float(), bins, batch_gt_instances.float())

    def _losses(self, logits: Tensor, bins: Tensor, truth: Tensor) -> dict[str, Tensor]:
        priors, steps = self.flatten_priors_train, self.head_module.proj.float()
        with torch.no_grad():
            # Softmax is several times as fast when the bins are not the innermost axis.
            shares = (
                bins.permute(0, 2, 3, 1).to(torch.float32, memory_format=torch.contiguous_format).softmax(2)
            )
            boxes = _corners(priors[:, :2], (shares * steps[:, None]).sum(2).mT * priors[:, 2:3])
        cells, owners, weights = self.assigner(boxes, logits, priors, truth)

        targets = torch.zeros_like(logits)
        targets.view(-1).index_add_(0, cells * logits.shape[2] + truth[owners, 1].long(), weights)

        prior = priors[cells % len(priors)]
        centres, wanted = prior[:, :2] / prior[:, 2:3], truth[owners, 2:] / prior[:, 2:3]
        chosen = bins.flatten(0, 1).index_select(0, cells).float()
        misfit = self.loss_bbox(
            _corners(centres, chosen.softmax(2) @ steps), wanted, reduction_override="none"
        )
        sides = torch.cat([centres - wanted[:, :2], wanted[:, 2:] - centres], dim=1)
        sides = (sides - steps[0]).clamp(0, len(steps) - 1.01)
        spread = self.loss_dfl(chosen.flatten(0, 1), sides.flatten(), reduction_override="none")

        # Times the number of processes, because DDP averages their gradients and the recipe sums.
        scale = len(logits) * get_world_size() / weights.sum().clamp(min=1)
        return {
            "loss_cls": self.loss_cls(logits, targets).sum() * scale,
            "loss_bbox": (misfit * weights).sum() * scale,
            "loss_dfl": (spread.view(-1, 4).sum(1) * weights).sum() * scale,
        }
