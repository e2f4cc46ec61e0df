# The default model without pretrained weights, for a machine that is offline. It needs longer to learn.
_base_ = "default.py"

model = dict(backbone=dict(pretrained=False))
optim_wrapper = dict(paramwise_cfg=dict(custom_keys={"backbone.body": dict(lr_mult=1.0)}))
