# What `train` uses when no model is named: a pretrained MobileNetV4 under a narrow neck, for a CPU on the line.
_base_ = "../baselines/yolov8n.py"

widths = [64, 64, 64]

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
    neck=dict(_delete_=True, type="SummingNeck", channels=widths[0]),
    bbox_head=dict(
        head_module=dict(
            type="SlimHeadModule",
            in_channels=widths,
            widen_factor=1.0,
            reg_max=12,
            act_cfg=dict(_delete_=True, type="ReLU", inplace=True),
        ),
        loss_cls=dict(loss_weight=1.5),
    ),
    train_cfg=dict(assigner=dict(beta=2.0)),
    test_cfg=dict(nms=dict(iou_threshold=0.5)),
)
preprocessing = dict(defect_pixels=6)
augmentation = dict(mosaic=0.5, scale=0.25, flip_y=0.5, value=0.2)
train_dataloader = dict(good_ratio=1)
optim_wrapper = dict(
    optimizer=dict(type="OrthogonalAdamW", lr=0.008, weight_decay=0.2),
    paramwise_cfg=dict(custom_keys={"backbone.body": dict(lr_mult=0.3)}),
)
default_hooks = dict(param_scheduler=dict(warmup=0.06))
