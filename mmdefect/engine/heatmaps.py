"""Heat maps: which places of an image raise a model's scores.

This is LayerCAM (Jiang et al., 2021) on the backbone's output maps, in float32. On the neck's maps it would
show little more than the centre of each box.
"""

from dataclasses import replace

import cv2
import numpy as np
import torch

from mmdefect.engine.detector import Detector
from mmdefect.geometry.boxes import box_ious, crop_boxes
from mmdefect.geometry.detections import Detections
from mmdefect.geometry.letterbox import Letterbox


def heat_map(detector: Detector, image: np.ndarray, of: Detections | int | None = None) -> np.ndarray:
    """Return the evidence (H, W), from 0 to 1, for some detections, for one class, or for any defect.

    ``image`` is as ``read_image`` gives it. The map reaches 1 only if the score that it explains reaches
    the detector's threshold, so a good part stays cold.
    """
    resized, letterbox = detector.preprocessing.apply(image)
    heat, best = np.zeros(letterbox.resized_hw, np.float32), 0.0
    for window, (left, top, right, bottom) in enumerate(letterbox.windows.tolist()):
        part = of
        if isinstance(of, Detections):
            shown = letterbox.restore(np.array([[0, 0, right - left, bottom - top]]), window)[0]
            boxes, visible = crop_boxes(of.boxes, shown)
            part = replace(of, boxes=boxes + shown[[0, 1, 0, 1]])[visible]
            if not len(part):
                continue
        evidence, score = _evidence(detector, resized, letterbox, window, part)
        place = heat[max(top, 0) : bottom, max(left, 0) : right]
        np.maximum(
            place, evidence[max(-top, 0) :, max(-left, 0) :][: len(place), : place.shape[1]], out=place
        )
        best = max(best, score)
    strength = min(1, best / max(detector.threshold, 1e-6))
    return cv2.resize(heat / (heat.max() or 1) * strength, letterbox.original_hw[::-1]).clip(0, 1)


def _evidence(
    detector: Detector, resized: np.ndarray, letterbox: Letterbox, window: int, of: Detections | int | None
) -> tuple[np.ndarray, float]:
    """Return the evidence in one of the network's inputs, and the best score that it explains."""
    features: list[torch.Tensor] = []
    backbone, inputs = detector.network.model.backbone, detector.inputs([letterbox.cut(resized, window)])
    with torch.enable_grad(), backbone.register_forward_hook(lambda _, __, maps: features.extend(maps)):
        boxes, scores = (output[0] for output in detector.network(inputs.requires_grad_()))
        chosen = np.zeros(scores.shape, bool)
        if isinstance(of, Detections):  # every location that proposes the detection, not only the survivor
            proposed = letterbox.restore(boxes.detach().cpu().numpy(), window)
            places, rows = np.nonzero(box_ious(proposed, of.boxes) >= 0.5)
            chosen[places, of.labels[rows]] = True
        else:
            chosen[:, slice(None) if of is None else of] = True
        explained = scores * torch.from_numpy(chosen).to(scores.device)
        gradients = torch.autograd.grad(explained.square().sum(), features)

    heat = np.zeros(letterbox.window_hw, np.float32)
    views = [(), *detector.network.mirrors]
    flips = [axes for axes in views for _ in range(len(features) // len(views))]
    for level, gradient, axes in zip(features, gradients, flips, strict=True):
        evidence = (level.detach() * gradient.relu()).sum(1)[0].relu().flip(axes).cpu().numpy()
        density = evidence * evidence.size  # a coarse cell spreads its evidence over more pixels
        heat += cv2.resize(density, letterbox.window_hw[::-1], interpolation=cv2.INTER_CUBIC).clip(min=0)
    return heat, explained.max().item()
