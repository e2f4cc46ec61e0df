# What `train` uses when no model is named: YOLOv8n, set for surfaces, which have no up or down.
_base_ = "../baselines/yolov8n.py"

model = dict(test_cfg=dict(nms=dict(iou_threshold=0.5)))
augmentation = dict(flip_y=0.5)
