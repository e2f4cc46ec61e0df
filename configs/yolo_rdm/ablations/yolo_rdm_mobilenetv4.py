# YOLO-RDM's rival: YOLOv8n on MobileNetV4-small.
_base_ = "../../baselines/yolov8n.py"

model = dict(
    backbone=dict(
        _delete_=True, type="TimmBackbone", model_name="mobilenetv4_conv_small", head_channels=1280
    ),
    neck=dict(
        in_channels=[64, 96, 1280], out_channels=[64, 128, 256], widen_factor=1.0, pooling=dict(type="SPPF")
    ),
    bbox_head=dict(head_module=dict(num_classes=5)),
)
