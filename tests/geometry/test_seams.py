import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mmdefect.geometry.boxes import crop_boxes
from mmdefect.geometry.letterbox import Letterbox
from mmdefect.geometry.suppression import Suppression

STRIP = Letterbox((512, 2048), 2048, tile=256)


def detect(see, letterbox=STRIP):
    """Return the joined detections of a perfect network, where `see` gives a window's boxes and scores."""
    suppression, found = Suppression(), []
    for number, window in enumerate(letterbox.windows):
        boxes, scores = see(window)
        found.append(suppression.apply(boxes, scores, letterbox, number))
    return suppression.join(found, letterbox)


def seeing(truth, scores=None):
    truth = np.array(truth, float)
    scores = np.full((len(truth), 1), 0.9) if scores is None else np.array(scores)

    def see(window):
        boxes, visible = crop_boxes(truth, window)
        return boxes[visible], scores[visible]

    return see


@given(st.integers(0, 1000), st.integers(0, 250), st.integers(3, 1000), st.integers(3, 250))
def test_a_defect_comes_back_as_one_box_wherever_it_lies(left, top, width, height):
    box = [left, top, left + width, top + height]
    np.testing.assert_allclose(detect(seeing([box])).boxes, [box], atol=2)


@pytest.mark.parametrize(
    "pair",
    [
        [[100, 50, 900, 53], [150, 56, 1100, 59]],
        [[100, 50, 235, 53], [241, 50, 700, 53]],
        [[228, 100, 235, 107], [237, 100, 244, 107]],
    ],
    ids=["side by side", "end to end", "pits on a seam"],
)
def test_two_neighbours_stay_two(pair):
    np.testing.assert_allclose(sorted(detect(seeing(pair)).boxes.tolist()), pair)


def test_a_slanting_scratch_is_joined_though_its_pieces_only_touch():
    points = np.linspace([100, 20], [1000, 480], 2000)

    def see(window):
        inside = points[((points >= window[:2]) & (points <= window[2:])).all(1)] - window[:2]
        if len(inside) < 40:
            return np.empty((0, 4)), np.empty((0, 1))
        return np.hstack([inside.min(0), inside.max(0)])[None], np.array([[0.8]])

    np.testing.assert_allclose(detect(see).boxes, [[100, 20, 1000, 480]], atol=1)


def test_another_class_or_a_faint_box_does_not_stretch_a_defect():
    truth = [[100, 50, 240, 53], [230, 50, 400, 53], [225, 40, 440, 90]]
    found = detect(seeing(truth, [[0.9, 0], [0, 0.8], [0.01, 0]]))

    np.testing.assert_allclose(found.above(0.1).boxes, truth[:2])


def test_a_doubtful_piece_does_not_widen_a_sure_one_and_a_second_sighting_is_dropped():
    scratch, blur, echo = [100, 50, 900, 53], [880, 30, 1100, 80], [410, 50.5, 500, 53.5]
    np.testing.assert_allclose(detect(seeing([scratch, echo], [[0.9], [0.6]])).boxes, [scratch], atol=0.5)
    np.testing.assert_allclose(detect(seeing([scratch, blur], [[0.9], [0.1]])).above(0.5).boxes, [scratch])


def test_tiles_of_a_shrunken_image_give_boxes_in_its_own_pixels():
    found = detect(seeing([[100, 50, 400, 60]]), Letterbox((1000, 2000), 500, tile=256))

    np.testing.assert_allclose(found.boxes, [[400, 200, 1600, 240]])
