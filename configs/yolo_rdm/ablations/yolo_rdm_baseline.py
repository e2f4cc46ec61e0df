# YOLO-RDM's baseline: YOLOv8n with the light head.
_base_ = "../../baselines/yolov8n.py"

model = dict(bbox_head=dict(head_module=dict(type="LightHeadModule", num_classes=5)))
