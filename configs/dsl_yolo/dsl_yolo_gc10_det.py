# DSL-YOLO on GC10-DET with its paper's protocol.
_base_ = "dsl_yolo_neu_det.py"

data = dict(root="data/gc10-det")
