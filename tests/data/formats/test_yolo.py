import pytest

from mmdefect.data.reading import read_dataset
from mmdefect.errors import InputError

ROW, BOX = "1 0.5 0.5 0.5 0.5\n", [("dent", 15, 10, 45, 30)]
NAMES = "names: [scratch, dent]\n"


def sides(dataset):
    return {sample.file: sample.split for sample in dataset.samples}


@pytest.mark.parametrize(
    ("image", "label", "names"),
    [
        ("images/train/a.jpg", "labels/train/a.txt", {"data.yaml": "names: {1: dent, 0: scratch}"}),
        ("train/images/a.b.JPG", "train/labels/a.b.TXT", {"sets/steel.yml": "\ufeff" + NAMES}),
        ("data/obj/a.png", "data/obj/a.txt", {"data/obj.names": "scratch\r\ndent\r\n\r\n"}),
        ("照片/划痕 1.bmp", "标签/划痕 1.txt", {"标签/classes.txt": "\ufeffscratch\ndent"}),
        ("images/cafe\u0301.png", "labels/caf\u00e9.txt", {"data.yaml": NAMES}),
        ("images/test.png", "labels/test.txt", {"data.yaml": NAMES}),
        ("images/a.jpg", "labels/a.jpg.txt", {"data.yaml": NAMES}),
    ],
)
def test_layouts(make, contents, image, label, names):
    litter = {"__MACOSX/._a.txt": b"\0", "images/._a.jpg": b"\0", "README.txt": "Hi", "labels.cache": b"\0"}
    dataset = read_dataset(make({image: ..., label: ROW, **names, **litter}))

    assert contents(dataset) == {image: BOX}
    assert (dataset.classes, dataset.findings) == (("scratch", "dent"), ())


@pytest.mark.parametrize(
    "row",
    [
        "\ufeff1\t0.5  0.5 0.5 5e-1 \r\n\r\n",
        "1.0 .5 .5 .5 .5",
        "1 0,5 0,5 0,5 0,5",
        "1,0.5,0.5,0.5,0.5",
        "1, 0.5, 0.5, 0.5, 0.5",
        "# by tool\n1 .25 .25 .75 .25 .5 .75",
    ],
)
def test_rows_as_tools_write_them(make, contents, row):
    assert contents(read_dataset(make({"a.png": ..., "a.txt": row, "data.yaml": NAMES}))) == {"a.png": BOX}


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("2 .5 .5 .1 .1", "class 2 does not exist"),
        ("1 30 20 10 10", "not pixels"),
        ("1 .5 .5 .1", "has 4 values"),
        ("1 .5 .5 .1 .1 .9", "has 6 values"),
        ("1 .5 nan .1 .1", "'nan'"),
        ("1 .5 .5 -.1 .1", "negative"),
        ("0.5 .5 .5 .1 .1", "whole number"),
    ],
)
def test_a_bad_row_is_named_and_leaves_no_good_part(make, said, row, message):
    dataset = read_dataset(make({"a.png": ..., "a.txt": f"\n{row}", "data.yaml": NAMES}), assume_good=True)

    assert said(dataset, "error").startswith("a.txt, line 2: ")
    assert message in said(dataset, "error")
    assert not dataset.samples[0].good


@pytest.mark.parametrize(
    "paths",
    [
        "train: ../one/images\nval: ../two/images",
        "path: /home/someone/steel\ntrain: one/images\nvalid: two",
        "train: C:\\steel\\one\\images\nval: [D:\\steel\\Two\\images\\]\ntest:",
        "train: {original}/one/images\nval: {original}/two/images",
        "train: lists/a.txt\nval: /gone/lists/b.txt",
    ],
)
def test_stale_paths_lead_to_this_copy(make, paths):
    files = {f"{side}/images/1.png": ... for side in ("one", "two")}
    files |= {f"{side}/labels/1.txt": ROW for side in ("one", "two")}
    files |= {"lists/a.txt": "./one/images/1.png", "lists/b.txt": "/gone/two/images/1.png"}
    root = make(files | {"data.yaml": NAMES + paths.format(original=make(files))})

    for data in (root, root / "data.yaml"):
        assert sides(read_dataset(data)) == {"one/images/1.png": "train", "two/images/1.png": "val"}


def test_a_description_kept_apart_from_its_images(make, contents):
    root = make(
        {
            "sets/steel/images/train/a.png": ...,
            "sets/steel/labels/train/a.txt": ROW,
            "configs/steel.yaml": NAMES + "path: ../sets/steel\ntrain: images/train",
        }
    )
    assert contents(read_dataset(root / "configs/steel.yaml")) == {"../sets/steel/images/train/a.png": BOX}


def test_darknet_lists_give_the_split(make, parts):
    files = parts({"obj/a": [0], "obj/b": [1]})
    dataset = read_dataset(make(files | {"train.txt": "data/obj/a.png\n", "valid.txt": "data/obj/b.png\n"}))
    assert sides(dataset) == {"obj/a.png": "train", "obj/b.png": "val"}


def test_a_folder_that_is_both_val_and_test_chooses_nothing(make, parts):
    files = parts({"a/1": [0], "b/2": [0]}) | {"data.yaml": NAMES + "train: a\nval: b\ntest: b"}
    assert sides(read_dataset(make(files))) == {"a/1.png": "train", "b/2.png": "test"}


def test_each_folders_class_list_numbers_its_own_labels(make, contents):
    files = {"x/a.png": ..., "x/a.txt": ROW, "x/classes.txt": "scratch\ndent"}
    files |= {"y/a.png": ..., "y/a.txt": "0" + ROW[1:], "y/classes.txt": "dent\nscratch"}
    assert contents(read_dataset(make(files))) == {"x/a.png": BOX, "y/a.png": BOX}


def test_class_names_stay_text(make, parts):
    assert read_dataset(make(parts({"a": [0]}, "[no, 010, 1.50]"))).classes == ("no", "010", "1.50")


def test_unnamed_classes_are_called_by_number(make, said):
    dataset = read_dataset(make({"a.png": ..., "a.txt": "10 .5 .5 .1 .1\n2 .5 .5 .1 .1"}))
    assert dataset.classes == ("2", "10")
    assert "called by their numbers" in said(dataset, "warning")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (NAMES + "nc: 3", '"nc" is 3'),
        (NAMES + "names: [dent, scratch]", "given twice"),
        ("names: [a, b", "not valid YAML"),
        ("names: scratch dent", "must be a list"),
        ("names: " + "[" * 2000 + "]" * 2000, "nested too deeply"),
        (NAMES + " " * 300_000, "over the limit"),
    ],
    ids=range(6),
)
def test_a_bad_description_is_refused(make, text, message):
    with pytest.raises(InputError, match=f"data.yaml.*{message}"):
        read_dataset(make({"a.png": ..., "a.txt": ROW, "data.yaml": text}))


def test_labels_of_another_dataset_in_the_folder_are_not_misnamed(make, parts, contents):
    files = parts({"new/1": [0], "old/2": [0]}) | {"data.yaml": NAMES + "train: new"}
    assert contents(read_dataset(make(files), assume_good=True))["old/2.png"] is None
