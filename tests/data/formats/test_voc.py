import pytest

from mmdefect.data.reading import read_dataset

DENT, BOX = ("dent", 1, 1, 60, 40), [("dent", 0, 0, 60, 40)]


def test_pixels_count_from_one_and_difficult_boxes_are_ordinary(make, voc, contents):
    dataset = read_dataset(
        make({"a.png": ..., "a.xml": voc(DENT).replace("<name>", "<difficult>1</difficult><name>")})
    )
    assert contents(dataset) == {"a.png": BOX}
    assert not dataset.samples[0].ignored.any()
    assert dataset.findings == ()


def test_the_files_own_name_beats_the_one_inside(make, voc, contents):
    files = {
        "a.png": ...,
        "b.png": ...,
        "c.png": ...,
        "a.xml": voc(DENT, name="b.png"),
        "x.xml": voc(name="c"),
    }
    assert contents(read_dataset(make(files))) == {"a.png": BOX, "b.png": None, "c.png": []}


def test_image_sets_give_the_split(make, voc):
    files = {f"VOC2007/JPEGImages/{n}.jpg": ... for n in "abc"} | {
        f"VOC2007/Annotations/{n}.xml": voc(DENT) for n in "abc"
    }
    lists = {
        "Main/trainval": "a\nb",
        "Main/val": "b",
        "Main/test": "c",
        "Main/dent_train": "c -1",
        "Layout/train": "c",
    }
    files |= {f"VOC2007/ImageSets/{name}.txt": text for name, text in lists.items()}
    assert [sample.split for sample in read_dataset(make(files)).samples] == ["train", "val", "test"]


def test_images_sorted_into_class_folders_and_a_label_on_the_wrong_side(make, voc, contents, said):
    files = {"train/images/dent/a.jpg": ..., "train/images/dent/b.jpg": ...}
    files |= {"train/annotations/a.xml": voc(DENT), "validation/annotations/b.xml": voc(DENT)}
    dataset = read_dataset(make(files))
    assert list(contents(dataset).values()) == [BOX, BOX]
    assert said(dataset, "warning").startswith("validation/annotations/b.xml: has no image in its own place")


def test_a_name_that_fits_two_images_is_not_guessed(make, voc, said):
    dataset = read_dataset(make({"x/a.png": ..., "y/a.png": ..., "xml/a.xml": voc(DENT)}))
    assert "could be x/a.png or y/a.png" in said(dataset, "error")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("<xmax>60</xmax>", "", "a.xml, line 2: <xmax> is missing"),
        ("dent", " ", "a.xml, line 2: a class has no name"),
        ("</annotation>", "", "a.xml, line 3: not valid"),
        ("<width>60", "<width>120", "is for an image of 120 x 40 pixels, but a.png has 60 x 40"),
        ("<annotation>", '<!DOCTYPE a [<!ENTITY a "b">]><annotation>', "declares entities"),
        ("<size>", "<a>" * 100, "nested"),
        ("object>", "item>", "outside any <object>"),
    ],
)
def test_a_fault_is_named_and_leaves_no_good_part(make, voc, said, old, new, message):
    dataset = read_dataset(make({"a.png": ..., "a.xml": voc(DENT).replace(old, new)}), assume_good=True)
    assert message in said(dataset, "error")
    assert not dataset.samples[0].good
