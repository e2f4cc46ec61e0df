# The YOLOv8n network, from which both papers' models derive. Binding fills in every `num_classes`.
_base_ = "prediction.py"

norm_cfg = dict(type="BN", momentum=0.03, eps=0.001)
act_cfg = dict(type="SiLU", inplace=True)
strides = [8, 16, 32]

model = dict(
    type="YOLODetector",
    use_syncbn=False,
    backbone=dict(
        type="ModularCSPDarknet",
        arch="P5",
        last_stage_out_channels=1024,
        deepen_factor=0.33,
        widen_factor=0.25,
        norm_cfg=norm_cfg,
        act_cfg=act_cfg,
    ),
    neck=dict(
        type="ModularPAFPN",
        deepen_factor=0.33,
        widen_factor=0.25,
        in_channels=[256, 512, 1024],
        out_channels=[256, 512, 1024],
        num_csp_blocks=3,
        norm_cfg=norm_cfg,
        act_cfg=act_cfg,
    ),
    bbox_head=dict(
        type="TaskAlignedHead",
        head_module=dict(
            type="StandardHeadModule",
            num_classes=6,
            in_channels=[256, 512, 1024],
            widen_factor=0.25,
            reg_max=16,
            norm_cfg=norm_cfg,
            act_cfg=act_cfg,
            featmap_strides=strides,
        ),
        prior_generator=dict(type="mmdet.MlvlPointGenerator", offset=0.5, strides=strides),
        bbox_coder=dict(type="DistancePointBBoxCoder"),
        loss_cls=dict(type="mmdet.CrossEntropyLoss", use_sigmoid=True, reduction="none", loss_weight=0.5),
        loss_bbox=dict(
            type="IoULoss",
            iou_mode="ciou",
            bbox_format="xyxy",
            reduction="sum",
            loss_weight=7.5,
            return_iou=False,
        ),
        loss_dfl=dict(type="mmdet.DistributionFocalLoss", reduction="mean", loss_weight=1.5 / 4),
    ),
    train_cfg=dict(assigner=dict(type="TaskAlignedAssigner", topk=10, alpha=0.5, beta=6.0)),
)
