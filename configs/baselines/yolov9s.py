# YOLOv9s, without its auxiliary branch.
_base_ = "yolov8s.py"

gelan = dict(type="C2f", num_blocks=2, unit=dict(type="GELANUnit"))
plain = dict(type="C2f", num_blocks=2, unit=dict(type="GELANUnit", depth=0))
smoothed = dict(type="SmoothedConv")
channels = [256, 384, 512]
model = dict(
    backbone=dict(
        stage_channels=[128, *channels],
        block=[plain, gelan, gelan, gelan],
        downsample=[None, smoothed, smoothed, smoothed],
    ),
    neck=dict(
        in_channels=channels,
        out_channels=channels,
        block=gelan,
        downsample=smoothed,
        downsample_channels=[192, 256],
    ),
    bbox_head=dict(head_module=dict(in_channels=channels)),
)
