# DSL-YOLO's ablation: D and L, without SADown and SPD-Conv.
_base_ = "../dsl_yolo.py"

model = dict(backbone=dict(downsample=None), neck=dict(downsample=None))
