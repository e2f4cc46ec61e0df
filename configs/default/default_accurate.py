# The default model's larger size: a pretrained ConvNeXt-T that also looks at mirror images. Best trained on a GPU.
_base_ = "default.py"

widths = [128, 128, 128]

model = dict(
    backbone=dict(model_name="convnext_tiny.in12k_ft_in1k", out_channels=widths),
    neck=dict(channels=widths[0]),
    bbox_head=dict(head_module=dict(in_channels=widths, hidden=widths[0])),
    test_cfg=dict(flips=True),
)
optim_wrapper = dict(paramwise_cfg=dict(custom_keys={"backbone.body": dict(lr_mult=0.05)}))
