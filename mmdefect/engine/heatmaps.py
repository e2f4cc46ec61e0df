"""Heat maps: which places of an image raise a model's scores.

This is LayerCAM (Jiang et al., 2021) on the backbone's output maps, in float32. On the neck's maps it would
show little more than the centre of each box.
"""

import cv2
import numpy as np
import torch

from mmdefect.engine.detector import Detector
from mmdefect.geometry.boxes import box_ious
from mmdefect.geometry.detections import Detections


def heat_map(detector: Detector, image: np.ndarray, of: Detections | int | None = None) -> np.ndarray:
    """Return the evidence (H, W), from 0 to 1, for some detections, for one class, or for any defect.

    ``image`` is as ``read_image`` gives it. The map reaches 1 only if the score that it explains reaches
    the detector's threshold, so a good part stays cold.
    """
    prepared = detector.preprocessing.apply(image)
    letterbox = prepared[1]
    features: list[torch.Tensor] = []
    backbone = detector.network.model.backbone
    with torch.enable_grad(), backbone.register_forward_hook(lambda _, __, maps: features.extend(maps)):
        boxes, scores = (
            output[0] for output in detector.network(detector.inputs([prepared]).requires_grad_())
        )
        chosen = np.zeros(scores.shape, bool)
        if isinstance(of, Detections):  # every location that proposes the detection, not only the survivor
            places, rows = np.nonzero(
                box_ious(letterbox.restore(boxes.detach().cpu().numpy()), of.boxes) >= 0.5
            )
            chosen[places, of.labels[rows]] = True
        else:
            chosen[:, slice(None) if of is None else of] = True
        explained = scores * torch.from_numpy(chosen).to(scores.device)
        gradients = torch.autograd.grad(explained.square().sum(), features)

    heat = np.zeros(letterbox.padded_hw, np.float32)
    for level, gradient in zip(features, gradients, strict=True):
        evidence = (level.detach() * gradient.relu()).sum(1)[0].relu().cpu().numpy()
        density = evidence * evidence.size  # a coarse cell spreads its evidence over more pixels
        heat += cv2.resize(density, letterbox.padded_hw[::-1], interpolation=cv2.INTER_CUBIC).clip(min=0)
    (left, top), (height, width) = letterbox.corner_xy, letterbox.resized_hw
    heat = heat[top : top + height, left : left + width]
    strength = min(1, explained.max().item() / max(detector.threshold, 1e-6))
    return cv2.resize(heat / (heat.max() or 1) * strength, letterbox.original_hw[::-1]).clip(0, 1)
