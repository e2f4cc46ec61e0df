# YOLOv7-tiny.
_base_ = "yolov7.py"

leaky = dict(type="LeakyReLU", inplace=True, negative_slope=0.1)
model = dict(
    backbone=dict(arch="Tiny", act_cfg=leaky),
    neck=dict(
        in_channels=[128, 256, 512],
        out_channels=[64, 128, 256],
        block_cfg=dict(type="TinyDownSampleBlock", middle_ratio=0.25),
        is_tiny_version=True,
        use_repconv_outs=False,
        act_cfg=leaky,
    ),
    bbox_head=dict(
        head_module=dict(in_channels=[128, 256, 512]),
        loss_cls=dict(loss_weight=0.5),
        loss_obj=dict(loss_weight=1.0),
    ),
)
