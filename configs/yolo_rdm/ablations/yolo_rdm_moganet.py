# YOLO-RDM's ablation: its baseline with MogaNet, without DOConv and RPA.
_base_ = "../yolo_rdm.py"

model = dict(neck=dict(block=None, downsample=None))
