import csv
from collections import Counter

import cv2
import numpy as np
import pytest

from mmdefect.data import lookalikes
from mmdefect.data.preparation import prepare_dataset
from mmdefect.data.signatures import shrink_factor, sign


def grouped(images):
    factor = shrink_factor([image.shape for image in images])
    resized = len({image.shape for image in images}) > 1
    signatures = [
        sign(np.ascontiguousarray(image, np.uint8)[..., None], factor, resized=resized) for image in images
    ]
    return lookalikes.group_lookalikes(signatures)


@pytest.mark.parametrize(
    "again",
    [
        lambda part: part[17:, :-11] * 0.4,
        lambda part: part * np.linspace(0.5, 1.3, 160),
        lambda part: cv2.warpAffine(part, cv2.getRotationMatrix2D((80, 80), 2, 1), (160, 160)),
        lambda part: cv2.resize(part, (240, 200)),
        np.fliplr,
        np.rot90,
    ],
    ids=["cropped and dark", "lit from one side", "tilted", "resized", "flipped", "turned"],
)
def test_another_picture_of_a_part_joins_it(surface, again):
    parts = [surface(seed, (160, 160)) for seed in range(20)]
    assert grouped(parts + [again(part) for part in parts[:8]]) == ([*range(20), *range(8)], False)


def test_a_shared_fixture_does_not_join_different_parts(surface):
    fixture = np.kron(surface(99, (16, 16)) > 120, np.full((10, 10), 90))
    images = [(fixture + surface(n // 2, (160, 160)) / 3) * (1, 0.6)[n % 2] for n in range(40)]
    assert grouped(images)[0] == [n - n % 2 for n in range(40)]


def test_an_endless_strip_is_cut_and_says_so(surface):
    strip = surface(0, (96, 1700))
    firsts, cut = grouped([strip[:, left : left + 96] for left in range(0, 1600, 16)])
    assert cut
    assert max(Counter(firsts).values()) <= 24


def test_blank_tiny_and_narrow_pictures_do_no_harm(surface):
    images = [np.zeros((50, 50)), np.full((1, 1), 9), surface(0, (2, 4000)), surface(1, (300, 300))]
    assert grouped(images)[0] == [0, 1, 2, 3]


def test_a_dataset_too_large_for_one_search_is_searched_in_blocks(surface, monkeypatch):
    monkeypatch.setattr(lookalikes, "_BLOCK", 20)
    images = [surface(n // 2, (96, 96)) * (1, 0.6)[n % 2] for n in range(60)]
    assert grouped(images)[0] == [n - n % 2 for n in range(60)]


def test_magnetic_tile_does_not_leak_with_its_names_hidden(real_data, tmp_path):
    with (real_data / "magnetic-tile-groups.csv").open() as stream:
        rows = list(csv.DictReader(stream))
    tiles = {}
    for number, row in zip(np.random.default_rng(0).permutation(len(rows)), rows, strict=True):
        (tmp_path / row["class"]).mkdir(exist_ok=True)
        for ending in (".jpg", ".png"):
            source = (real_data / "magnetic-tile" / row["file"]).with_suffix(ending)
            (tmp_path / row["class"] / f"{number}{ending}").symlink_to(source)
        tiles[f"{row['class']}/{number}.jpg"] = row["group"], row["class"]
    dataset = prepare_dataset(tmp_path)

    trained = {tiles[sample.file] for sample in dataset.subset("train")}
    leaked = [tiles[sample.file] in trained for sample in dataset.subset("test") if not sample.good]
    assert len(leaked) > 50
    assert np.mean(leaked) <= 0.05


def test_neu_det_stays_in_small_groups(real_data):
    sizes = Counter(sample.group for sample in prepare_dataset(real_data / "neu-det").samples)
    assert len(sizes) > 600
    assert max(sizes.values()) < 0.04 * 1800
