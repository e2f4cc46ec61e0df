# The default model, averaged over an image and its three mirror images: more accurate, at four times the cost.
_base_ = "default.py"

model = dict(test_cfg=dict(flips=True))
