# YOLO-RDM (Niu et al., 2025): MogaNet, a neck with RPA and DOConv, and the light head.
_base_ = "../baselines/yolov8n.py"

model = dict(
    backbone=dict(_delete_=True, type="MogaNet"),
    neck=dict(
        in_channels=[64, 96, 192],
        out_channels=[64, 128, 256],
        widen_factor=1.0,
        pooling=dict(type="SPPF"),
        block=dict(type="C2f_RPA"),
        downsample=dict(type="StridedConv", conv_cfg=dict(type="DOConv")),
    ),
    bbox_head=dict(head_module=dict(type="LightHeadModule", num_classes=5)),
)
