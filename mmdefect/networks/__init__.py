"""Backbones, necks and heads. Importing this package registers them, and the layers that they use."""

from mmdefect.networks import (  # noqa: F401
    baseline_heads,
    head_modules,
    modular,
    moganet,
    one_to_one_head,
    preprocessor,
    task_aligned_assigner,
    task_aligned_head,
    timm_backbone,
)
