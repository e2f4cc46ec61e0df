"""Train Ultralytics' YOLOv8n at its best, and print its epochs' seconds and any detections as JSON.

``training.py`` and ``accuracy.py`` run this in a folder that holds ``peer.yaml`` and ``request.json``, in the peer's
own environment: Ultralytics is not a dependency of this project.
"""

import json
import os
import time
from pathlib import Path
from typing import Any

os.environ.update(YOLO_OFFLINE="true", YOLO_AUTOINSTALL="false", YOLO_VERBOSE="false")


def detect(weights: Path, files: list[str], iou: float, request: dict[str, Any]) -> list[dict[str, Any]]:
    """Return COCO results, with images and classes counted from 1."""
    from ultralytics import YOLO

    model, results = YOLO(weights), []
    for number, file in enumerate(files, 1):
        (found,) = model(file, conf=0.001, iou=iou, imgsz=request["imgsz"], device=request["device"])
        for left, top, right, bottom, score, label in found.boxes.data.tolist():
            box = [left, top, right - left, bottom - top]
            results.append(dict(image_id=number, category_id=int(label) + 1, bbox=box, score=score))
    return results


def main() -> None:
    """Train from scratch, with cached images, all cores and no validation or plots."""
    import torch
    from ultralytics import YOLO, settings

    settings.update({"sync": False, "tensorboard": False})
    request = json.loads(Path("request.json").read_text(encoding="utf-8"))
    tested = request.pop("tested", [])
    seconds: list[float] = []

    def begin(trainer: Any) -> None:
        torch.set_num_threads(os.cpu_count() or 1)  # it leaves one idle unless told
        seconds.append(time.perf_counter())

    def end(trainer: Any) -> None:
        if request["device"] != "cpu":
            torch.cuda.synchronize()
        seconds[-1] = time.perf_counter() - seconds[-1]
        if len(seconds) == request["epochs"]:
            weights = Path("final.pt").resolve()
            torch.save({"model": trainer.ema.ema, "train_args": vars(trainer.args)}, weights)
            results = [detect(weights, tested, iou, request) for iou in (0.5, 0.7)]
            print(json.dumps({"seconds": seconds, "results": results}), flush=True)
            os._exit(0)  # before the validation that it always ends with

    model = YOLO("yolov8n.yaml")
    model.add_callback("on_train_epoch_start", begin)
    model.add_callback("on_train_epoch_end", end)
    options = dict(cache="ram", val=False, plots=False, save=False, pretrained=False)
    model.train(data="peer.yaml", project=Path("peer").resolve(), **options, **request)


if __name__ == "__main__":
    main()
