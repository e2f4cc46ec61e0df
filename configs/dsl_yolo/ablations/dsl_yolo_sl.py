# DSL-YOLO's ablation: S and L, without C2f_DWRB.
_base_ = "../dsl_yolo.py"

model = dict(backbone=dict(block=None), neck=dict(block=None))
