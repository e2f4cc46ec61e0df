# YOLOv7.
_base_ = ["../_base_/prediction.py", "../_base_/recipe.py"]

cross_entropy = dict(type="mmdet.CrossEntropyLoss", use_sigmoid=True)
model = dict(
    type="YOLODetector",
    use_syncbn=False,
    backbone=dict(type="YOLOv7Backbone", arch="L"),
    neck=dict(
        type="YOLOv7PAFPN",
        in_channels=[512, 1024, 1024],
        out_channels=[128, 256, 512],
        upsample_feats_cat_first=False,
    ),
    bbox_head=dict(
        type="DefectYOLOv7Head",
        image_size=640,
        head_module=dict(type="YOLOv7HeadModule", num_classes=6, in_channels=[256, 512, 1024]),
        prior_generator=dict(
            type="mmdet.YOLOAnchorGenerator",
            strides=[8, 16, 32],
            base_sizes=[
                [(12, 16), (19, 36), (40, 28)],
                [(36, 75), (76, 55), (72, 146)],
                [(142, 110), (192, 243), (459, 401)],
            ],
        ),
        loss_cls=dict(cross_entropy, loss_weight=0.3),
        loss_obj=dict(cross_entropy, loss_weight=0.7),
        simota_candidate_topk=10,
    ),
)
