# DSL-YOLO on NEU-DET with its paper's protocol.
_base_ = "dsl_yolo.py"

data = dict(root="data/neu-det", fractions=(0.8, 0.1, 0.1))
preprocessing = dict(size=640)
model = dict(train_cfg=dict(assigner=dict(min_target=0)))
train_dataloader = dict(batch_size=8)
train_cfg = dict(max_epochs=200)
optim_wrapper = dict(
    optimizer=dict(type="SGD", lr=0.01, momentum=0.937, nesterov=True, weight_decay=0.0005),
    effective_batch=64,
)
