# YOLO-RDM's ablation: its baseline with DOConv and RPA, without MogaNet.
_base_ = "yolo_rdm_doconv.py"

model = dict(neck=dict(block=dict(type="C2f_RPA")))
