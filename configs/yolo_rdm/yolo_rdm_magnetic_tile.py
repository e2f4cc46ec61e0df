# YOLO-RDM on Magnetic Tile with its paper's protocol, but with each tile on one side of the 8:2 split.
_base_ = "yolo_rdm.py"

data = dict(root="data/magnetic-tile", fractions=(0.8, 0, 0.2))
preprocessing = dict(size=640, brightness=dict(mean=128, std=48, max_gain=4))
augmentation = dict(flip_y=0.5)
model = dict(train_cfg=dict(assigner=dict(min_target=0)))
train_dataloader = dict(batch_size=16)
train_cfg = dict(max_epochs=100)
optim_wrapper = dict(
    optimizer=dict(type="SGD", lr=0.01, momentum=0.937, nesterov=True, weight_decay=0.0005),
    effective_batch=64,
)
randomness = dict(seed=42)
