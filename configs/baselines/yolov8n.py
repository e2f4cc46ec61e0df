# YOLOv8n, the baseline of both papers.
_base_ = ["../_base_/yolov8.py", "../_base_/recipe.py"]
