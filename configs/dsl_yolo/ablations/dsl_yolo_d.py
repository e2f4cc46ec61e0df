# DSL-YOLO's ablation: YOLOv8n with C2f_DWRB (D) alone.
_base_ = "../../baselines/yolov8n.py"

blocks = [None, None, dict(type="C2f_DWRB"), dict(type="C2f_DWRB")]
model = dict(backbone=dict(block=blocks), neck=dict(block=blocks))
