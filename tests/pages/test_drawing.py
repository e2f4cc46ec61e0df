import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mmdefect.geometry.boxes import box_intersections
from mmdefect.pages.colours import class_colour
from mmdefect.pages.drawing import draw_boxes, draw_heat, lay_out
from mmdefect.pages.fonts import drawable, lettering

GREY = np.full((120, 200, 1), 90, np.uint8)
NO_FONT = "\U000323b0\U000f0a01"  # a recent ideograph, and one for private use


def test_the_line_has_its_class_colour_and_leaves_a_hairline_in_view():
    drawn = draw_boxes(GREY, np.array([[20, 60, 180, 61.0]]), np.array([1]), ["pit", "scratch"])

    assert drawn.shape == (120, 200, 3)
    assert f"#{drawn[59, 150].tobytes().hex()}" == f"#{drawn[61, 150].tobytes().hex()}" == class_colour(1)
    assert (drawn[60, 20:180] == 90).all()
    assert (GREY == 90).all()


def test_boxes_follow_the_image_into_a_thumbnail():
    drawn = draw_boxes(GREY, np.array([[20, 40, 180, 100.0]]), np.array([0]), ["pit"], longest_side=100)

    assert drawn.shape == (60, 100, 3)
    assert np.flatnonzero(drawn[35, :, 0] != 90).tolist() == [8, 9, 90, 91]


@given(
    st.integers(1, 40),
    st.integers(1, 40),
    st.lists(st.floats(-50, 90), min_size=4, max_size=4),
    st.text(max_size=5),
)
def test_any_box_and_name_can_be_drawn_on_any_image(height, width, corners, name):
    box = np.sort(np.reshape(corners, (2, 2)), axis=0).reshape(1, 4)

    drawn = draw_boxes(np.zeros((height, width, 3), np.uint8), box, np.array([0]), [name], scores=np.ones(1))

    assert drawn.shape == (height, width, 3)
    assert drawn.any()


def test_tags_stay_in_view_and_off_each_other_and_small_defects():
    boxes = np.array([[190, 2, 198, 10], [50, 60, 58, 68], [54, 50, 62, 58.0]])

    tags = np.array([mark.tag for mark in lay_out(boxes, np.zeros(3, int), ["blowhole"], None, (200, 120))])

    assert ((tags >= 0) & (tags <= [200, 120, 200, 120])).all()
    assert not box_intersections(tags, boxes).any()
    assert np.count_nonzero(box_intersections(tags, tags)) == 3


@pytest.mark.parametrize(("first", "second"), ["жщ", "שר", "خد", "划痕", "긁힘"])
def test_letters_of_other_scripts_are_drawn_as_themselves(first, second):
    if drawable([first]) != [first]:
        pytest.skip("no font for this script is installed")

    assert not np.array_equal(lettering(first, 16), lettering(second, 16))  # placeholders would be equal


def test_arabic_letters_are_joined():
    assert lettering("سسسس", 20).shape[1] < 0.9 * lettering("\u200c".join("سسسس"), 20).shape[1]


def test_a_name_without_a_font_becomes_its_number():
    assert drawable(["pit", NO_FONT]) == ["pit", "class 2"]


def test_heat_tints_only_where_it_is():
    heat = np.zeros((120, 200))
    heat[:, 100:] = 1

    drawn = draw_heat(GREY, heat)

    assert (drawn[:, :100] == 90).all()
    assert (drawn[:, 100:, 0] > drawn[:, 100:, 2]).all()
