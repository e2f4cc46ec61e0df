# YOLOv5s (release 6.1, with anchors), as in DSL-YOLO's comparison.
_base_ = ["../_base_/prediction.py", "../_base_/recipe.py"]

size = dict(deepen_factor=0.33, widen_factor=0.5)
channels = [256, 512, 1024]
model = dict(
    type="YOLODetector",
    use_syncbn=False,
    backbone=dict(type="YOLOv5CSPDarknet", **size),
    neck=dict(type="YOLOv5PAFPN", in_channels=channels, out_channels=channels, num_csp_blocks=3, **size),
    bbox_head=dict(
        type="DefectYOLOv5Head",
        image_size=640,
        head_module=dict(type="YOLOv5HeadModule", num_classes=6, in_channels=channels, widen_factor=0.5),
        prior_generator=dict(
            type="mmdet.YOLOAnchorGenerator",
            strides=[8, 16, 32],
            base_sizes=[
                [(10, 13), (16, 30), (33, 23)],
                [(30, 61), (62, 45), (59, 119)],
                [(116, 90), (156, 198), (373, 326)],
            ],
        ),
    ),
)
