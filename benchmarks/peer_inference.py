"""Export and time Ultralytics' smallest detectors. ``inspection.py`` runs this in the peer's own environment.

The networks are untrained, which is their best case: they find nothing, so suppression costs them nothing.
Each line of standard input asks for one timing, and each line of standard output gives its seconds.
"""

import json
import os
import shutil
import sys
import time
from functools import cache
from pathlib import Path
from typing import Any

os.environ.update(YOLO_OFFLINE="true", YOLO_AUTOINSTALL="false", YOLO_VERBOSE="false")
os.environ.update(ORT_DISABLE_TELEMETRY="1", NNCF_CI="1", CI="true")  # the last two silence Intel's telemetry

FORMS: dict[str, tuple[str, dict[str, Any]]] = {
    "openvino": ("{}_openvino_model", {"format": "openvino"}),
    "int8": ("{}_int8_openvino_model", {"format": "openvino", "quantize": 8}),
}


@cache
def load(work: str, name: str, form: str, height: int, width: int, images: str) -> Any:
    """Return a model for six classes, exported once for exactly this input."""
    from ultralytics import YOLO, settings
    from ultralytics.nn.tasks import DetectionModel

    settings.update({"sync": False})
    folder = Path(work) / f"{height}x{width}"
    pattern, options = FORMS[form]
    if not (folder / pattern.format(name)).exists():
        (folder / "images").mkdir(parents=True, exist_ok=True)
        for path in sorted(Path(images).iterdir())[:8]:
            shutil.copy(path, folder / "images")
        data = {"path": str(folder), "train": "images", "val": "images", "names": list("abcdef")}
        (folder / "data.yaml").write_text(json.dumps(data), encoding="utf-8")
        model = YOLO(f"{name}.yaml")
        model.model = DetectionModel(f"{name}.yaml", nc=6, verbose=False)
        model.save(folder / f"{name}.pt")
        options = options | ({"data": str(folder / "data.yaml")} if form == "int8" else {})
        YOLO(folder / f"{name}.pt").export(imgsz=(height, width), **options)
    return YOLO(folder / pattern.format(name), task="detect")


def measure(mode: str, **request: Any) -> float:
    """Return the median seconds from one file to its verdict, or the seconds for each image of a folder."""
    import torch

    model, files = load(**request), sorted(Path(request["images"]).iterdir())
    options = {"imgsz": (request["height"], request["width"]), "verbose": False}
    model(files[0], **options)
    torch.set_num_threads(1)  # only OpenVINO's threads have work, and torch's would spin beside them
    if mode == "folder":
        start = time.perf_counter()
        verdicts = [len(each.boxes) > 0 for each in model(request["images"], stream=True, **options)]
        return (time.perf_counter() - start) / len(verdicts)
    seconds = []
    for file in files:
        start = time.perf_counter()
        len(model(file, **options)[0].boxes)
        seconds.append(time.perf_counter() - start)
    return sorted(seconds)[len(seconds) // 2]


if __name__ == "__main__":
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # the exporters print
    for line in sys.stdin:
        print(measure(**json.loads(line)), file=answers, flush=True)
