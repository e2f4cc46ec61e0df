"""Backbones, necks and heads. Importing this package registers them, and the layers that they use."""

from mmdefect.networks import (  # noqa: F401
    head_modules,
    modular,
    moganet,
    preprocessor,
    task_aligned_assigner,
    task_aligned_head,
)
