import io

import cv2
import numpy as np
import pytest
from PIL import Image

from mmdefect.data.reading import read_dataset

FIRST, SECOND = (10, 5, 20, 15), (30, 20, 50, 30)


def mask(first=255, second=0, dtype=np.uint8):
    pixels = np.zeros((40, 60, np.size(first)), dtype)
    pixels[5:15, 10:20], pixels[20:30, 30:50] = first, second
    return pixels


def saved(picture):
    stream = io.BytesIO()
    picture.save(stream, "png")
    return stream.getvalue()


@pytest.mark.parametrize(
    ("photo", "name"),
    [
        ("a.jpg", "a.png"),
        ("a.png", "a_mask.png"),
        ("a.jpg", "a_label.bmp"),
        ("images/a.png", "masks/a.png"),
        ("train_images/a.tif", "train_masks/a_GT.tif"),
        ("JPEGImages/a.jpg", "SegmentationClass/a.png"),
    ],
)
@pytest.mark.parametrize(
    "pixels", [mask(), mask(1), mask((128, 0, 0)), mask(65535, 0, np.uint16)], ids=range(4)
)
def test_layouts_and_values(make, contents, photo, name, pixels):
    pixels = (pixels >> 8).astype(np.uint8) if name.endswith("bmp") and pixels.itemsize == 2 else pixels
    assert contents(read_dataset(make({photo: ..., name: pixels}))) == {photo: [("defect", *FIRST)]}


def test_folders_name_the_classes_beside_a_folder_of_good_parts(make, contents):
    files = {f"{folder}/000.png": ... for folder in ("train/good", "test/good", "test/cut", "test/hole")}
    files |= {"ground_truth/cut/000_mask.png": mask(), "ground_truth/hole/000_mask.png": mask(0, 255)}
    assert contents(read_dataset(make(files))) == {
        "test/cut/000.png": [("cut", *FIRST)],
        "test/good/000.png": [],
        "test/hole/000.png": [("hole", *SECOND)],
        "train/good/000.png": [],
    }


def test_folders_of_mostly_good_images_are_parts_not_classes(make, contents):
    files = {f"kos{part}/{n}.jpg": ... for part in (1, 2) for n in range(3)}
    files |= {f"kos{part}/{n}_label.bmp": mask(255 * (n == 0)) for part in (1, 2) for n in range(3)}
    assert list(contents(read_dataset(make(files))).values()) == [[("defect", *FIRST)], [], []] * 2


def test_a_mask_for_each_class(make, contents):
    files = {
        "images/a.png": ...,
        "masks/cut/a.png": mask(),
        "masks/hole/a.png": mask(0, 255),
        "masks/pit/a.png": mask(0),
    }
    assert contents(read_dataset(make(files))) == {"images/a.png": [("cut", *FIRST), ("hole", *SECOND)]}


@pytest.mark.parametrize(
    "names", ["cut\nhole", "_background_\ncut\nhole", "__ignore__\n_background_\ncut\nhole"]
)
def test_values_are_classes(make, contents, names):
    indexed = Image.fromarray(mask(1, 2)[..., 0])
    indexed.putpixel((0, 0), 255)
    indexed.putpalette([0, 0, 0, 128, 0, 0, 0, 128, 0, *[200] * 759])
    for pixels in (mask(1, 2), saved(indexed)):
        dataset = read_dataset(make({"a.jpg": ..., "a.png": pixels, "classes.txt": names}))
        assert contents(dataset) == {"a.jpg": [("cut", *FIRST), ("hole", *SECOND)]}


def test_blurred_compressed_and_transparent_masks(make, contents):
    clear = saved(Image.fromarray(np.dstack([mask(0), mask()])))
    for name, pixels in (
        ("a.png", cv2.GaussianBlur(mask(), (5, 5), 0.7)),
        ("a.jpg", mask()),
        ("a.png", clear),
    ):
        dataset = read_dataset(make({"images/a.png": ..., f"masks/{name}": pixels}))
        assert contents(dataset) == {"images/a.png": [("defect", *FIRST)]}


def test_a_tiny_defect_is_kept_and_a_crumb_beside_a_large_one_is_counted(make, contents, said):
    tiny, crumbly = mask(0), mask()
    tiny[1:3, 1:3] = crumbly[1:3, 1:3] = 255
    dataset = read_dataset(make({"a.jpg": ..., "a.png": tiny, "b.jpg": ..., "b.png": crumbly}))
    assert contents(dataset) == {"a.jpg": [("defect", 1, 1, 3, 3)], "b.jpg": [("defect", *FIRST)]}
    assert "b.png: 1 of its regions" in said(dataset, "info")


def test_an_empty_mask_in_a_folder_of_defects_is_no_good_part(make, contents):
    files = {f"cut/{n}.jpg": ... for n in range(5)} | {f"cut/{n}.png": mask(255 * (n > 0)) for n in range(5)}
    assert contents(read_dataset(make(files), assume_good=True))["cut/0.jpg"] is None


@pytest.mark.parametrize(
    ("pixels", "message"),
    [(mask()[:30], "60 x 30"), (255 - mask(), "invert"), (..., "looks like a photo"), (b"", "empty")],
    ids=range(4),
)
def test_a_wrong_mask_is_an_error(make, said, pixels, message):
    assert message in said(read_dataset(make({"a.jpg": ..., "a.png": pixels})), "error")
