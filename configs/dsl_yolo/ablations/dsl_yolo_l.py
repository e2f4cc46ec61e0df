# DSL-YOLO's ablation: YOLOv8n with LASPPF (L) alone.
_base_ = "../../baselines/yolov8n.py"

model = dict(backbone=dict(pooling=dict(type="LASPPF")))
