# What `train` uses when no model is named: a pretrained MobileNetV4 under a narrow neck, for a CPU on the line.
_base_ = "../baselines/yolov8n.py"

act_cfg = dict(_delete_=True, type="ReLU", inplace=True)
widths = [64, 96, 128]

model = dict(
    backbone=dict(
        _delete_=True,
        type="TimmBackbone",
        model_name="mobilenetv4_conv_small.e2400_r224_in1k",
        pretrained=True,
        weights=None,
        frozen_stride=4,
        out_channels=widths,
    ),
    neck=dict(
        in_channels=widths, out_channels=widths, widen_factor=1.0, act_cfg=act_cfg, pooling=dict(type="SPPF")
    ),
    bbox_head=dict(
        head_module=dict(
            type="SlimHeadModule", in_channels=widths, widen_factor=1.0, reg_max=12, act_cfg=act_cfg
        )
    ),
    test_cfg=dict(nms=dict(iou_threshold=0.5)),
)
preprocessing = dict(defect_pixels=6)
augmentation = dict(flip_y=0.5)
train_dataloader = dict(good_ratio=1)
