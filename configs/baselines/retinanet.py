# RetinaNet on ResNet-50, from scratch.
_base_ = ["../_base_/prediction.py", "../_base_/recipe.py"]

model = dict(
    type="mmdet.RetinaNet",
    backbone=dict(type="mmdet.ResNet", depth=50, out_indices=(1, 2, 3), norm_eval=False),
    neck=dict(
        type="DefectFPN",
        in_channels=[512, 1024, 2048],
        out_channels=256,
        add_extra_convs="on_output",
        num_outs=5,
    ),
    bbox_head=dict(
        type="DefectRetinaHead",
        num_classes=6,
        in_channels=256,
        anchor_generator=dict(
            type="mmdet.AnchorGenerator",
            octave_base_scale=4,
            scales_per_octave=3,
            ratios=[0.5, 1.0, 2.0],
            strides=[8, 16, 32, 64, 128],
        ),
        bbox_coder=dict(type="mmdet.DeltaXYWHBBoxCoder"),
        loss_cls=dict(type="PlainFocalLoss", use_sigmoid=True),
        loss_bbox=dict(type="mmdet.L1Loss"),
    ),
    train_cfg=dict(
        assigner=dict(
            type="mmdet.MaxIoUAssigner",
            pos_iou_thr=0.5,
            neg_iou_thr=0.4,
            min_pos_iou=0,
            iou_calculator=dict(type="mmdet.BboxOverlaps2D"),
        ),
        allowed_border=-1,
        pos_weight=-1,
    ),
)
