"""Task-aligned label assignment (TOOD, Feng et al. 2021) that also serves thin and tiny defects.

It works on a flat list of the batch's boxes and returns ``topk`` slots for each. No shape depends
on a tensor's values, so a GPU never has to wait for the host.
"""

from typing import NamedTuple

import torch
from mmyolo.models.losses import bbox_overlaps
from torch import Tensor, nn

from mmdefect.registry import TASK_UTILS


class Assignment(NamedTuple):
    """One entry for each slot. A slot that holds no positive has weight 0."""

    cells: Tensor  # (S,) positions among the batch's N * A grid cells
    owners: Tensor  # (S,) rows of the truth
    weights: Tensor  # (S,) the class score to learn, and the weight of the box loss


def _reduce(values: Tensor, index: Tensor, size: int, how: str, empty: float) -> Tensor:
    """Reduce the rows of ``values`` that share an ``index`` (one for each row) into ``size`` rows."""
    spread = index.view(-1, *[1] * (values.dim() - 1)).expand_as(values)
    return values.new_full((size, *values.shape[1:]), empty).scatter_reduce_(0, spread, values, how)


@TASK_UTILS.register_module()
class TaskAlignedAssigner(nn.Module):
    """Give each box the ``topk`` cells with the highest ``score ** alpha * CIoU ** beta``.

    Args:
        min_target: With 0 this is MMYOLO's assigner, under which a box that holds no cell's centre
            gets no positive, and a small box's weights vanish until the network already fits it.
            Above 0, a box counts as at least one cell wide on each level, and its best cell gets
            at least this weight.
    """

    def __init__(self, topk: int = 10, alpha: float = 0.5, beta: float = 6.0, min_target: float = 0.2):
        super().__init__()
        self.topk, self.alpha, self.beta, self.min_target = topk, alpha, beta, min_target

    @torch.no_grad()
    def forward(self, boxes: Tensor, logits: Tensor, priors: Tensor, truth: Tensor) -> Assignment:
        """Assign cells to the truth.

        Args:
            boxes: (N, A, 4) predicted xyxy.
            logits: (N, A, classes).
            priors: (A, 4) each cell's centre x, y and its strides.
            truth: (T, 6) image, label and xyxy.
        """
        batch, cell_count = logits.shape[:2]
        count, rescue = len(truth), self.min_target > 0
        images, labels, wanted = truth[:, 0].long(), truth[:, 1].long(), truth[:, None, 2:]

        planar = boxes.permute(2, 0, 1).contiguous()[:, images]  # each coordinate contiguous: far faster
        overlaps = bbox_overlaps(planar.permute(1, 2, 0), wanted, "ciou", "xyxy")
        overlaps = overlaps.clamp_(min=1e-3 if rescue else 0)
        fits = logits[images, :, labels].sigmoid().pow(self.alpha) * overlaps.pow(self.beta)

        candidate = self._covers(wanted, priors, 0) & self._covers(wanted, priors, 1)
        ranks, columns = torch.where(candidate, fits, -1).topk(min(self.topk, cell_count))
        claimed = (ranks >= 0).flatten()
        rows = torch.arange(count, device=truth.device)[:, None]
        cells = (images[:, None] * cell_count + columns).flatten()

        # A cell that several boxes claim goes to the box that it overlaps most, and keeps one slot.
        closest = overlaps == _reduce(overlaps, images, batch, "amax", 0)[images]
        favourite = _reduce(torch.where(closest, rows, count - 1), images, batch, "amin", count - 1)
        contested = _reduce(claimed.long(), cells, batch * cell_count, "sum", 0)[cells] > 1
        owners = torch.where(contested, favourite.flatten()[cells], rows.expand_as(columns).flatten())
        slots = torch.arange(len(cells), device=truth.device)
        last = _reduce(torch.where(claimed, slots, -1), cells, batch * cell_count, "amax", -1)
        positive = last[cells] == slots

        fit = fits[owners, columns.flatten()] * positive
        overlap = overlaps[owners, columns.flatten()] * positive
        best_fit = _reduce(fit, owners, count, "amax", 0) + (1e-30 if rescue else 1e-7)
        best_overlap = _reduce(overlap, owners, count, "amax", self.min_target)
        return Assignment(cells, owners, fit / best_fit[owners] * best_overlap[owners])

    def _covers(self, boxes: Tensor, priors: Tensor, axis: int) -> Tensor:
        """Return whether each box (T, 1, 4) spans each cell's centre along one axis, as (T, A)."""
        low, high = boxes[..., axis], boxes[..., axis + 2]
        offset = (priors[:, axis] - (low + high) / 2).abs_()
        inside = offset < (high - low) / 2
        return inside | (offset <= priors[:, axis + 2] / 2) if self.min_target > 0 else inside
