"""Boxes, detections, resizing and suppression in NumPy, shared by training, testing and prediction."""
