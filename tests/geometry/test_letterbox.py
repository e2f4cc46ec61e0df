import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from mmdefect.geometry.letterbox import PAD_LEVEL, Letterbox, resize, resize_boxes

sides = st.integers(8, 700)


@given(sides, sides, st.sampled_from([64, 224, 320]), st.booleans())
def test_boxes_come_back_to_the_original_pixels(height, width, size, square):
    letterbox = Letterbox((height, width), size, square)
    boxes = np.array([[0, 0, 1, 1], [0.2, 0.3, 0.7, 0.5]]) * [width, height, width, height]
    placed = resize_boxes(boxes, (height, width), size) + np.tile(letterbox.corner_xy, 2)

    np.testing.assert_allclose(letterbox.restore(placed), boxes, atol=1e-9)
    assert all(side % 32 == 0 and side <= size for side in letterbox.padded_hw)


def test_padding_is_grey_in_every_channel_and_the_image_lies_where_the_boxes_do():
    letterbox = Letterbox((40, 128), 64)
    padded = letterbox.pad(resize(np.full((40, 128, 3), 255, np.uint8), 64))

    rows = np.flatnonzero(padded[:, 0, 0] == 255)
    assert letterbox.restore(np.array([[0.0, rows[0], 64, rows[-1] + 1]])).tolist() == [[0, 0, 128, 40]]
    assert padded[0, 0].tolist() == [PAD_LEVEL] * 3


def test_a_hairline_survives_shrinking_wherever_it_lies():
    for column in range(8):
        image = np.zeros((512, 512, 1), np.uint8)
        image[:, column] = 255
        assert resize(image, 64).max() >= 31
