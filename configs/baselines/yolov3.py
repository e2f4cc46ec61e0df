# YOLOv3 on Darknet-53.
_base_ = ["../_base_/prediction.py", "../_base_/recipe.py"]

summed = dict(type="mmdet.CrossEntropyLoss", use_sigmoid=True, reduction="sum")
model = dict(
    type="mmdet.YOLOV3",
    backbone=dict(type="mmdet.Darknet", depth=53, norm_eval=False, init_cfg=[]),
    neck=dict(
        type="mmdet.YOLOV3Neck", num_scales=3, in_channels=[1024, 512, 256], out_channels=[512, 256, 128]
    ),
    bbox_head=dict(
        type="DefectYOLOv3Head",
        num_classes=6,
        image_size=640,
        in_channels=[512, 256, 128],
        anchor_generator=dict(
            type="mmdet.YOLOAnchorGenerator",
            strides=[32, 16, 8],
            base_sizes=[
                [(116, 90), (156, 198), (373, 326)],
                [(30, 61), (62, 45), (59, 119)],
                [(10, 13), (16, 30), (33, 23)],
            ],
        ),
        bbox_coder=dict(type="mmdet.YOLOBBoxCoder"),
        loss_cls=summed,
        loss_conf=summed,
        loss_xy=dict(summed, loss_weight=2.0),
        loss_wh=dict(type="mmdet.MSELoss", reduction="sum", loss_weight=2.0),
    ),
    train_cfg=dict(
        assigner=dict(
            type="mmdet.GridAssigner",
            pos_iou_thr=0.5,
            neg_iou_thr=0.5,
            min_pos_iou=0,
            iou_calculator=dict(type="mmdet.BboxOverlaps2D"),
        )
    ),
)
