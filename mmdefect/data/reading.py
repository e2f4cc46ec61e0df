"""Reading a dataset as its owner saved it."""

from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import cv2
import numpy as np
import yaml
from PIL import Image

from mmdefect.data.dataset import Dataset, Sample
from mmdefect.data.images import read_image
from mmdefect.data.listing import is_image, list_files
from mmdefect.errors import InputError
from mmdefect.files import StrPath


def read_dataset(path: StrPath) -> Dataset:
    """Read a dataset from its folder, its data.yaml or its annotation file."""
    if path == "demo":
        from mmdefect.data.generated import demo_dataset

        path = demo_dataset()
    if not Path(path).exists():
        raise InputError(f"{path}: no such file or folder.")
    root = (Path(path) if Path(path).is_dir() else Path(path).parent).absolute()
    files = list_files(root)
    xml = {Path(f).stem: f for f in files if f.endswith(".xml")}
    kind = "yolo" if "data.yaml" in files else "voc" if xml else "masks"
    names: Any = yaml.safe_load((root / "data.yaml").read_bytes())["names"] if kind == "yolo" else []
    names = list(names.values()) if isinstance(names, dict) else names
    found = []
    for file in filter(is_image, files):
        if kind == "masks" and file.endswith(".png"):
            continue
        with Image.open(root / file) as image:
            w, h = image.size
        marks: Any = []
        split: Any = None
        if kind == "voc":
            for item in ElementTree.parse(root / xml[Path(file).stem]).iter("object"):
                a, b, c, d = (
                    float(item.findtext(f"bndbox/{k}", "")) for k in ("xmin", "ymin", "xmax", "ymax")
                )
                marks.append((item.findtext("name"), [a - 1, b - 1, c, d]))
        elif kind == "masks":
            mask = (read_image((root / file).with_suffix(".png"))[..., 0] > 127).astype(np.uint8)
            for a, b, c, d, area in cv2.connectedComponentsWithStats(mask)[2][1:]:
                if area >= 10:
                    marks.append((file.split("/")[0][3:], [a, b, a + c, b + d]))
        else:
            sides = {"train": "train", "val": "val", "valid": "val", "test": "test"}
            split = next((sides[p] for p in file.split("/") if p in sides), None)
            label = (root / file.replace("images/", "labels/")).with_suffix(".txt")
            if not label.exists():
                continue
            for line in label.read_text().splitlines():
                k, a, b, c, d = map(float, line.split())
                marks.append(
                    (names[int(k)], [(a - c / 2) * w, (b - d / 2) * h, (a + c / 2) * w, (b + d / 2) * h])
                )
        found.append((file, (h, w), marks, split))
    classes = tuple(names or sorted({name for *_, marks, _ in found for name, _ in marks}))
    samples = tuple(
        Sample(
            file,
            size,
            np.array([box for _, box in marks], float).reshape(-1, 4),
            np.array([classes.index(name) for name, _ in marks], np.int64),
            np.zeros(len(marks), bool),
            split=split,
        )
        for file, size, marks, split in found
    )
    return Dataset(root, kind, classes, samples)
