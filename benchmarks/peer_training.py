"""Train Ultralytics' YOLOv8n at its best and print its epochs' seconds as JSON. ``training.py`` runs this.

It runs in the peer's own environment: Ultralytics is not a dependency of this project.
"""

import json
import os
import sys
import time
from typing import Any

os.environ.update(YOLO_OFFLINE="true", YOLO_AUTOINSTALL="false", YOLO_VERBOSE="false")


def main(data: str, folder: str, size: str, batch: str, epochs: str, device: str) -> None:
    """Train from scratch, with Mosaic throughout, cached images, all cores and no validation or plots."""
    import torch
    from ultralytics import YOLO, settings

    settings.update({"sync": False, "tensorboard": False})
    ends: list[float] = []

    def begin(trainer: Any) -> None:
        torch.set_num_threads(os.cpu_count() or 1)  # it leaves one idle unless told
        ends.append(time.perf_counter())

    def end(trainer: Any) -> None:
        if device != "cpu":
            torch.cuda.synchronize()
        ends[-1] = time.perf_counter() - ends[-1]
        if len(ends) == int(epochs):
            print(json.dumps(ends), flush=True)
            os._exit(0)  # before the validation that it always ends with

    model = YOLO("yolov8n.yaml")
    model.add_callback("on_train_epoch_start", begin)
    model.add_callback("on_train_epoch_end", end)
    options = dict(
        cache="ram", val=False, plots=False, save=False, close_mosaic=0, warmup_epochs=0, pretrained=False
    )
    model.train(
        data=data,
        project=folder,
        imgsz=int(size),
        batch=int(batch),
        epochs=int(epochs),
        device=device,
        **options,
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
