# YOLOv10s, which needs no suppression.
_base_ = "yolov8s.py"

blocks = [None, None, None, dict(type="C2f", unit=dict(type="CIB"))]
down = dict(type="SCDown")
model = dict(
    backbone=dict(block=blocks, downsample=[None, None, down, down], attention=dict(type="PSA")),
    neck=dict(block=blocks, downsample=[None, down]),
    bbox_head=dict(type="OneToOneHead", head_module=dict(type="LightHeadModule")),
)
