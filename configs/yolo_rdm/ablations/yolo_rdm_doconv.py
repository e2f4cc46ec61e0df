# YOLO-RDM's ablation: its baseline with DOConv in the neck.
_base_ = "yolo_rdm_baseline.py"

model = dict(neck=dict(downsample=dict(conv_cfg=dict(type="DOConv"))))
