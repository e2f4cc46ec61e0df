"""Painting a batch of augmented scenes, with the same few tensor operations on a CPU and a GPU."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from mmdet.structures import DetDataSample
from mmengine.model import BaseDataPreprocessor
from mmengine.structures import InstanceData
from torch import Tensor

from mmdefect.geometry.letterbox import PAD_LEVEL
from mmdefect.geometry.scene import Scene
from mmdefect.registry import MODELS


@MODELS.register_module()
class ScenePreprocessor(BaseDataPreprocessor):
    """Turn scenes into a detector's ``inputs`` (N, 3, H, W; RGB in 0 to 1) and ``data_samples``.

    Args:
        packed: Give the truth as MMYOLO's heads take it, in one tensor, and not as mmdet's data samples.
    """

    def __init__(self, packed: bool = True) -> None:
        super().__init__(non_blocking=True)
        self.packed = packed

    def forward(self, scenes: Sequence[Scene], training: bool = True) -> dict[str, Any]:
        """Paint one batch."""
        shape = (scenes[0].size, scenes[0].size)
        meta = dict.fromkeys(("batch_input_shape", "img_shape", "pad_shape", "ori_shape"), shape)
        rows = [
            np.column_stack([np.full(len(scene.labels), image), scene.labels, scene.boxes])
            for image, scene in enumerate(scenes)
        ]
        truth = self._upload(np.concatenate(rows))
        samples: Any = {"bboxes_labels": truth, "img_metas": [meta] * len(scenes)}
        if not self.packed:
            samples = [
                DetDataSample(
                    metainfo=meta, gt_instances=InstanceData(bboxes=own[:, 2:], labels=own[:, 1].long())
                )
                for own in truth.split([len(each) for each in rows])
            ]
        return {"inputs": self._paint(scenes), "data_samples": samples}

    def _upload(self, array: np.ndarray) -> Tensor:
        return torch.from_numpy(array.astype(np.float32)).to(self.device, non_blocking=True)

    def _paint(self, scenes: Sequence[Scene]) -> Tensor:
        tiles = [(image, *tile) for image, scene in enumerate(scenes) for tile in scene.tiles]
        channels = max(len(pixels) for _, pixels, _, _ in tiles)  # grey pictures are warped in one channel
        # A grey rim of one pixel, which sampling repeats without end.
        height = max(top + pixels.shape[1] for _, pixels, _, top in tiles) + 2
        width = max(left + pixels.shape[2] for _, pixels, left, _ in tiles) + 2
        canvas = torch.full((len(scenes), channels, height, width), float(PAD_LEVEL), device=self.device)
        for image, pixels, left, top in tiles:
            place = canvas[
                image, :, top + 1 : top + 1 + pixels.shape[1], left + 1 : left + 1 + pixels.shape[2]
            ]
            place.copy_(pixels.to(self.device, non_blocking=True))

        views = np.stack([scene.view for scene in scenes]) + np.array([0, 0, 1])
        views = views * np.array([[2 / width], [2 / height]]) - np.array([0, 0, 1])  # to the range -1 to 1
        across, down, origin = self._upload(views)[..., None, None].unbind(2)
        centres = torch.arange(scenes[0].size, device=self.device) + 0.5
        grid = (across * centres + origin) + down * centres[:, None]
        warped = F.grid_sample(canvas, grid.permute(0, 2, 3, 1), padding_mode="border", align_corners=False)

        colours = self._upload(np.stack([scene.colour for scene in scenes]) / 255)
        if channels == 1:  # grey has no hue or saturation, so every row of the matrix has the same sum
            painted = warped.mul_(colours[:, 0].sum(1)[:, None, None, None])
        else:
            painted = torch.bmm(colours, warped.flatten(2)).view_as(warped)
        return painted.clamp_(0, 1).expand(-1, 3, -1, -1).contiguous(memory_format=torch.channels_last)
