# YOLO-RDM's rival: YOLOv8n with switchable atrous convolutions.
_base_ = "../../baselines/yolov8n.py"

block = dict(unit=dict(conv_cfg=dict(type="SAConv")))
model = dict(
    backbone=dict(block=block), neck=dict(block=block), bbox_head=dict(head_module=dict(num_classes=5))
)
