import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from mmdefect.geometry.letterbox import PAD_LEVEL, Letterbox, resize

sides = st.integers(8, 700)


@given(sides, sides, st.sampled_from([64, 224, 320]), st.booleans())
def test_boxes_come_back_to_the_original_pixels(height, width, size, square):
    letterbox = Letterbox((height, width), size, square)
    boxes = np.array([[0, 0, 1, 1], [0.2, 0.3, 0.7, 0.5]]) * [width, height, width, height]
    placed = boxes * letterbox.scales - letterbox.windows[0, [0, 1, 0, 1]]

    np.testing.assert_allclose(letterbox.restore(placed), boxes, atol=1e-9)
    assert all(side % 32 == 0 and side <= size for side in letterbox.window_hw)


def test_padding_is_grey_in_every_channel_and_the_image_lies_where_the_boxes_do():
    letterbox = Letterbox((40, 128), 64)
    padded = letterbox.cut(resize(np.full((40, 128, 3), 255, np.uint8), 64))

    rows = np.flatnonzero(padded[:, 0, 0] == 255)
    assert letterbox.restore(np.array([[0.0, rows[0], 64, rows[-1] + 1]])).tolist() == [[0, 0, 128, 40]]
    assert padded[0, 0].tolist() == [PAD_LEVEL] * 3


@given(sides, sides, st.sampled_from([64, 256, 300]))
def test_tiles_cover_the_image_and_overlap(height, width, tile):
    letterbox = Letterbox((height, width), max(height, width), tile == 300, tile)
    image = np.random.default_rng(0).integers(256, size=(height, width, 1), dtype=np.uint8)
    rebuilt = np.zeros((height + 2 * tile, width + 2 * tile, 1), np.uint8)
    for window, (left, top, right, bottom) in enumerate(letterbox.windows + tile):
        rebuilt[top:bottom, left:right] = letterbox.cut(image, window)

    assert (rebuilt[tile:-tile, tile:-tile] == image).all()
    for axis, length in enumerate(letterbox.window_hw[::-1]):
        assert length == tile if tile == 300 else length <= tile and length % 32 == 0
        assert (np.diff(np.unique(letterbox.windows[:, axis])) <= length - 32).all()


def test_a_hairline_survives_shrinking_wherever_it_lies():
    for column in range(8):
        image = np.zeros((512, 512, 1), np.uint8)
        image[:, column] = 255
        assert resize(image, 64).max() >= 31
