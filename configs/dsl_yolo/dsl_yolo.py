# DSL-YOLO (Wang et al., 2024): YOLOv8n with DWRB, SADown and LASPPF.
_base_ = "../baselines/yolov8n.py"

dwrb = dict(type="C2f_DWRB")
model = dict(
    backbone=dict(
        block=[None, None, dwrb, dwrb], downsample=dict(type="SADown"), pooling=dict(type="LASPPF")
    ),
    neck=dict(block=[None, None, dwrb, dwrb], downsample=dict(type="SPDConv")),
)
