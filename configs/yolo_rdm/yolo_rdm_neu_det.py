# YOLO-RDM on NEU-DET with its paper's protocol: five classes, without crazing.
_base_ = "yolo_rdm_magnetic_tile.py"

data = dict(root="data/neu-det", drop_classes=("crazing",))
