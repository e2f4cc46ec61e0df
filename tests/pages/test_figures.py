from xml.etree import ElementTree

import matplotlib as mpl
import pytest

from mmdefect.pages.figures import figure_bytes, new_figure
from mmdefect.pages.wording import counted, percent, shortened


def chart(name):
    with new_figure(names=[name]) as figure:
        figure.subplots().bar([name], [1])
        return figure_bytes(figure, "svg")


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", [r"$\frac{$", "<b>&amp;", "खरोंच", shortened("bell\x07ring")])
def test_a_name_stays_text_that_the_browser_draws(name):
    assert name in ElementTree.fromstring(chart(name)).itertext()


def test_a_figure_neither_follows_nor_changes_the_users_settings():
    plain = chart("pit")
    with mpl.rc_context({"font.size": 30, "text.usetex": True}):
        assert chart("pit") == plain
        assert mpl.rcParams["font.size"] == 30


def test_rounding_never_turns_some_into_none_or_nearly_all_into_all():
    fractions = (None, 0, 0.0001, 0.1234, 0.9999, 1)

    assert [percent(each) for each in fractions] == ["unknown", "0.0%", "<0.1%", "12.3%", ">99.9%", "100.0%"]


def test_counts_take_their_plural():
    assert [counted(1, "box"), counted(1200, "class"), counted(0, "image")] == [
        "1 box",
        "1,200 classes",
        "0 images",
    ]
