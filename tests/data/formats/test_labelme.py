import pytest

from mmdefect.data.reading import read_dataset


@pytest.mark.parametrize(
    ("kind", "points"),
    [
        ("rectangle", [[30, 25], [10, 5]]),
        ("polygon", [[10, 5], [30, 9], [12, 25]]),
        ("circle", [[20, 15], [26, 23]]),
        ("linestrip", [[10, 25], [15, 5], [30, 9]]),
    ],
)
def test_each_shape_becomes_the_box_around_it(make, contents, kind, points):
    document = {
        "shapes": [{"label": "pit", "points": points, "shape_type": kind}],
        "imagePath": "..\\old\\a.png",
    }
    dataset = read_dataset(make({"data/a.png": ..., "label/a.json": document}))
    assert contents(dataset) == {"data/a.png": [("pit", 10, 5, 30, 25)]}


def test_only_a_file_with_no_shapes_and_no_flags_is_a_good_part(make, contents):
    files = {"a.png": ..., "b.png": ..., "c.png": ..., "a.json": {"shapes": [], "flags": {"cracked": False}}}
    files["b.json"] = {"shapes": [], "flags": {"cracked": True}}
    assert contents(read_dataset(make(files))) == {"a.png": [], "b.png": None, "c.png": None}


def test_a_bad_shape_is_named(make, said):
    dataset = read_dataset(make({"a.png": ..., "a.json": {"shapes": [{"label": "pit", "points": []}]}}))
    assert said(dataset, "error").startswith("a.json: shape 1: points")
