# YOLO-RDM's rival: YOLOv8n made of ghost convolutions.
_base_ = "../../baselines/yolov8n.py"

ghost = dict(block=dict(type="C3", unit=dict(type="GhostBottleneck")), downsample=dict(type="GhostConv"))
model = dict(backbone=ghost, neck=ghost, bbox_head=dict(head_module=dict(num_classes=5)))
