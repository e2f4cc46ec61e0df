# YOLOv6s as MMYOLO builds it, which is larger than the one in YOLO-RDM's comparison.
_base_ = ["../_base_/prediction.py", "../_base_/recipe.py"]

size = dict(deepen_factor=0.33, widen_factor=0.5)
channels = [128, 256, 512]
model = dict(
    type="YOLODetector",
    use_syncbn=False,
    backbone=dict(type="DefectEfficientRep", **size),
    neck=dict(type="YOLOv6RepPAFPN", in_channels=[256, 512, 1024], out_channels=channels, **size),
    bbox_head=dict(
        type="DefectYOLOv6Head",
        head_module=dict(type="YOLOv6HeadModule", num_classes=6, in_channels=channels, widen_factor=0.5),
    ),
    train_cfg=dict(
        initial_epoch=4,
        initial_assigner=dict(type="BatchATSSAssigner", num_classes=6, topk=9),
        assigner=dict(type="BatchTaskAlignedAssigner", num_classes=6, topk=13, alpha=1, beta=6),
    ),
)
