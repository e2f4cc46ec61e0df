"""Backbones, necks and heads. Importing this package registers them, and the layers that they use."""

import mmdefect.layers  # noqa: F401
from mmdefect.networks import (  # noqa: F401
    baseline_heads,
    baseline_necks,
    head_modules,
    modular,
    moganet,
    one_to_one_head,
    preprocessor,
    summing_neck,
    task_aligned_assigner,
    task_aligned_head,
    timm_backbone,
    yolov6_backbone,
)
