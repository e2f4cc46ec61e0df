# YOLOv5s with YOLOv8's anchor-free head, as in YOLO-RDM's comparison.
_base_ = "yolov8s.py"

size = dict(deepen_factor=0.33, widen_factor=0.5)
channels = [256, 512, 1024]
model = dict(
    backbone=dict(_delete_=True, type="YOLOv5CSPDarknet", **size),
    neck=dict(
        _delete_=True,
        type="YOLOv5PAFPN",
        in_channels=channels,
        out_channels=channels,
        num_csp_blocks=3,
        **size,
    ),
)
