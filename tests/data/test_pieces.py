import cv2
import numpy as np
import pytest

from mmdefect.data.dataset import Sample
from mmdefect.data.pieces import pieces
from mmdefect.geometry.letterbox import Letterbox

TILES = Letterbox((320, 512), 512, tile=128)


def scratched(start, end, contrast):
    line = cv2.line(np.zeros((320, 512), np.uint8), start, end, 1, 2)
    left, top, width, height = cv2.boundingRect(line)
    image = np.random.default_rng(0).normal(120, 4, line.shape) + contrast * line.astype(float)
    box = np.array([[left, top, left + width, top + height]], float)
    sample = Sample("a.png", line.shape, box, np.array([0]), np.array([False]))
    return sample, image.astype(np.uint8)[..., None], line


def shown(line, piece):
    left, top, right, bottom = piece.window
    return line[top:bottom, left:right]


@pytest.mark.parametrize("contrast", [30, -30])
@pytest.mark.parametrize("ends", [((20, 30), (480, 290)), ((200, 310), (260, 5))])
def test_each_tile_labels_the_stretch_of_a_slanting_scratch_that_it_shows(ends, contrast):
    sample, image, line = scratched(*ends, contrast)
    defective = [piece for piece in pieces(sample, TILES, image) if len(piece.labels)]

    assert len(defective) >= 3
    for piece in defective:
        left, top, width, height = cv2.boundingRect(shown(line, piece))
        np.testing.assert_allclose(piece.boxes, [[left, top, left + width, top + height]], atol=6)


@pytest.mark.parametrize("ends", [((20, 30), (480, 290)), ((20, 290), (480, 30))])
def test_a_defect_that_cannot_be_traced_is_learnt_only_from_tiles_that_surely_show_it(ends):
    sample, image, line = scratched(*ends, contrast=0)
    found = pieces(sample, TILES, image)

    assert found and all(shown(line, piece).any() == bool(len(piece.labels)) for piece in found)


def test_the_rim_of_a_large_stain_is_not_taken_for_a_line():
    sample, image, _ = scratched((100, 10), (400, 310), contrast=0)
    cv2.circle(image, (250, 160), 150, 30, -1)

    middle = [piece for piece in pieces(sample, TILES, image) if piece.window.tolist() == [192, 96, 320, 224]]

    assert middle[0].boxes.tolist() == [[0, 0, 128, 128]]
