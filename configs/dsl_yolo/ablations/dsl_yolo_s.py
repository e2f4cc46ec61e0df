# DSL-YOLO's ablation: YOLOv8n with SADown and SPD-Conv (S) alone.
_base_ = "../../baselines/yolov8n.py"

model = dict(backbone=dict(downsample=dict(type="SADown")), neck=dict(downsample=dict(type="SPDConv")))
