import itertools
import json
import zlib

import cv2
import numpy as np
import pytest

from mmdefect.data.images import encode_image


def _surface(seed, size_hw=(40, 60)):
    grain = cv2.GaussianBlur(np.random.default_rng(seed).normal(size=size_hw), (0, 0), 1)
    return (120 + 20 * grain / grain.std()).clip(0, 255).astype(np.uint8)


@pytest.fixture(scope="session")
def surface():
    """Returns a grey picture of a surface that is different for each seed."""
    return _surface


@pytest.fixture(scope="session")
def make(tmp_path_factory):
    """Writes a folder from names and contents. `...` is a 60 x 40 photo, and a dict is JSON."""

    def write(files, root=None):
        root = root or tmp_path_factory.mktemp("data") / "parts"
        for name, content in files.items():
            path = root / name
            path.parent.mkdir(parents=True, exist_ok=True)
            if content is ...:
                content = _surface(zlib.crc32(name.encode()))
            if isinstance(content, np.ndarray):
                content = encode_image(content, path.suffix)
            elif isinstance(content, dict | list):
                content = json.dumps(content, ensure_ascii=False)
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        return root

    return write


@pytest.fixture(scope="session")
def parts():
    """Returns the files of a YOLO dataset from each image's name and class numbers."""

    def files(labels, names="[scratch, dent, pit]"):
        rows = {name: "".join(f"{n} .5 .5 .2 .2\n" for n in numbers) for name, numbers in labels.items()}
        pairs = (((f"{name}.png", ...), (f"{name}.txt", text)) for name, text in rows.items())
        return {"data.yaml": f"names: {names}", **dict(itertools.chain(*pairs))}

    return files


@pytest.fixture(scope="session")
def contents():
    """Returns each image's boxes as (class, x1, y1, x2, y2), or None if it is unlabelled."""

    def describe(dataset):
        return {
            s.file: [
                (dataset.classes[n], *box) for n, box in zip(s.labels, s.boxes.round(3).tolist(), strict=True)
            ]
            if s.labelled
            else None
            for s in dataset.samples
        }

    return describe


@pytest.fixture(scope="session")
def said():
    """Returns the findings of one level as text."""
    return lambda dataset, level: "\n".join(str(f) for f in dataset.findings if f.level == level)


@pytest.fixture(scope="session")
def voc():
    """Returns a VOC file for a 60 x 40 image with these (class, xmin, ymin, xmax, ymax)."""

    def text(*objects, name="", size=(60, 40)):
        box = "<xmin>{}</xmin><ymin>{}</ymin><xmax>{}</xmax><ymax>{}</ymax>"
        items = "".join(
            f"<object><name>{n}</name><bndbox>{box.format(*b)}</bndbox></object>\n" for n, *b in objects
        )
        sides = "<width>{}</width><height>{}</height>".format(*size)
        return f"<annotation><filename>{name}</filename><size>{sides}</size>\n{items}</annotation>"

    return text
