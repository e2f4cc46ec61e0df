# SSD on ResNet-50, from scratch. It takes only 300 px images.
_base_ = ["../_base_/prediction.py", "../_base_/recipe.py"]

fixed_size = 300
channels = (1024, 512, 512, 256, 256, 256)
model = dict(
    type="mmdet.SingleStageDetector",
    backbone=dict(
        type="mmdet.ResNet",
        depth=50,
        num_stages=3,
        strides=(1, 2, 1),
        dilations=(1, 1, 1),
        out_indices=(2,),
        norm_eval=False,
    ),
    neck=dict(
        type="DefectSSDNeck",
        in_channels=channels[:1],
        out_channels=channels,
        level_strides=(2, 2, 2, 1, 1),
        level_paddings=(1, 1, 1, 0, 0),
        l2_norm_scale=None,
        norm_cfg=dict(type="BN"),
        init_cfg=None,
    ),
    bbox_head=dict(
        type="DefectSSDHead",
        num_classes=6,
        in_channels=channels,
        anchor_generator=dict(
            type="mmdet.SSDAnchorGenerator",
            input_size=fixed_size,
            scale_major=False,
            basesize_ratio_range=(0.15, 0.9),
            strides=[8, 16, 32, 64, 100, 300],
            ratios=[[2], [2, 3], [2, 3], [2, 3], [2], [2]],
        ),
        bbox_coder=dict(type="mmdet.DeltaXYWHBBoxCoder", target_stds=[0.1, 0.1, 0.2, 0.2]),
    ),
    train_cfg=dict(
        assigner=dict(
            type="mmdet.MaxIoUAssigner",
            pos_iou_thr=0.5,
            neg_iou_thr=0.5,
            min_pos_iou=0,
            iou_calculator=dict(type="mmdet.BboxOverlaps2D"),
            gt_max_assign_all=False,
        ),
        smoothl1_beta=1.0,
        neg_pos_ratio=3,
        allowed_border=-1,
        pos_weight=-1,
    ),
)
