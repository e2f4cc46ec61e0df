# A part fails if a detection scores `fail` or more, and goes to review if one scores `review` or more.
# Detections whose longer side is under `min_size` pixels are ignored.
# Raising `review` or `min_size` lets more parts pass, which voids the calibrated escape rate.
# Restart `inspect` or `serve` after editing.
scratch: {review: 0.001, fail: 0.00133, min_size: 0.0}
pit: {review: 0.001, fail: 0.00133, min_size: 0.0}
stain: {review: 0.001, fail: 0.00133, min_size: 0.0}
