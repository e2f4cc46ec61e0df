# DSL-YOLO's ablation: D and S, without LASPPF.
_base_ = "../dsl_yolo.py"

model = dict(backbone=dict(pooling=None))
