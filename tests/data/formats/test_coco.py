import json

import pytest

from mmdefect.data.reading import read_dataset

BOX = [("dent", 10, 5, 30, 15)]


def coco(file="a.png", categories=("scratch", "dent"), **changes):
    box = {"id": 0, "image_id": 0, "category_id": categories.index("dent"), "bbox": [10, 5, 20, 10]}
    return {
        "images": [{"id": 0, "file_name": file, "width": 60, "height": 40}],
        "categories": [{"id": number, "name": name} for number, name in enumerate(categories)],
        "annotations": [box | changes],
    }


def test_classes_are_matched_by_name_across_files(make, contents):
    root = make(
        {
            "train2017/a.png": ...,
            "val2017/a.png": ...,
            "annotations/instances_train2017.json": coco(),
            "annotations/instances_val2017.json": coco(categories=("dent", "scratch")),
        }
    )
    dataset = read_dataset(root)
    assert contents(dataset) == {"train2017/a.png": BOX, "val2017/a.png": BOX}
    assert [sample.split for sample in dataset.samples] == ["train", "val"]

    one = read_dataset(root / "annotations/instances_val2017.json")
    assert contents(one) == {"train2017/a.png": None, "val2017/a.png": BOX}


@pytest.mark.parametrize(
    "stated", ["划痕.png", "C:\\old\\images\\划痕.PNG", "/mnt/images/划痕.png", "划痕.jpg"]
)
def test_stale_paths_and_any_script_with_a_byte_order_mark(make, contents, stated):
    text = "\ufeff" + json.dumps(coco(stated), ensure_ascii=False)
    assert contents(read_dataset(make({"images/划痕.png": ..., "labels.json": text}))) == {
        "images/划痕.png": BOX
    }


def test_an_unused_parent_category_is_no_class(make):
    document = coco(categories=("flaws", "dent", "scratch"))
    document["categories"][1]["supercategory"] = "flaws"
    assert read_dataset(make({"a.png": ..., "a.json": document})).classes == ("dent", "scratch")


def test_the_same_file_in_two_places_counts_once(make, contents, said):
    dataset = read_dataset(
        make({"train/a.png": ..., "train/a.json": coco(), "annotations/train.json": coco()})
    )
    assert contents(dataset) == {"train/a.png": BOX}
    assert not said(dataset, "error")


def test_two_files_that_disagree_are_an_error(make, said):
    root = make({"a.png": ..., "new.json": coco(), "old.json": coco(bbox=[1, 1, 5, 5])})
    assert "in another way than new.json" in said(read_dataset(root), "error")
    assert not said(read_dataset(root / "new.json"), "error")


def test_crowds_are_ignored_regions_and_tiny_boxes_are_kept(make):
    (sample,) = read_dataset(
        make({"a.png": ..., "a.json": coco(iscrowd=1, area=0, bbox=[3, 3, 0.5, 9])})
    ).samples
    assert sample.ignored.tolist() == [True]
    assert sample.boxes.tolist() == [[3, 3, 3.5, 12]]


@pytest.mark.parametrize(
    "changes",
    [{"bbox": [], "segmentation": [[10, 5, 30, 5, 20, 15]]}, {"image_id": "0", "bbox": ["10", 5, 20, 10.0]}],
)
def test_polygons_and_quoted_numbers(make, contents, changes):
    assert contents(read_dataset(make({"a.png": ..., "a.json": coco(**changes)}))) == {"a.png": BOX}


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"category_id": 9}, "category_id 9"),
        ({"image_id": 9}, "image_id 9"),
        ({"bbox": [0.1, 0.2, 0.3, 0.3]}, "needs pixels"),
        ({"bbox": [40, 20, 55, 35]}, "outside the 60 x 40 image"),
        ({"bbox": None}, "bbox is None"),
    ],
)
def test_a_bad_annotation_is_named(make, said, changes, message):
    errors = said(read_dataset(make({"a.png": ..., "a.json": coco(**changes)})), "error")
    assert errors.startswith("a.json: annotation 0: ")
    assert message in errors


def test_repeated_ids(make, said):
    document = coco()
    document["annotations"].append(document["annotations"][0] | {"bbox": [1, 1, 5, 5]})
    dataset = read_dataset(make({"a.png": ..., "a.json": document}))
    assert len(dataset.samples[0].boxes) == 2
    assert "id is repeated" in said(dataset, "warning")

    document["images"].append({"id": 0, "file_name": "b.png"})
    assert "image id 0 is repeated" in said(
        read_dataset(make({"a.png": ..., "b.png": ..., "a.json": document})), "error"
    )


def test_a_listed_image_is_good_unless_its_file_has_no_annotations(make, contents):
    train = coco()
    train["images"].append({"id": 1, "file_name": "b.png"})
    files = {"a.png": ..., "b.png": ..., "c.png": ..., "d.png": ..., "train.json": train}
    dataset = read_dataset(make(files | {"test.json": coco("c.png") | {"annotations": []}}))
    assert contents(dataset) == {"a.png": BOX, "b.png": [], "c.png": None, "d.png": None}


@pytest.mark.parametrize(
    ("text", "message"),
    [('{\n"images": [', "line 2: not valid"), ("[" * 10**6, "nested")],
    ids=["cut", "deep"],
)
def test_a_broken_file_beside_a_sound_one_is_an_error(make, said, text, message):
    assert message in said(
        read_dataset(make({"a.png": ..., "train.json": coco(), "val.json": text})), "error"
    )


def test_a_file_over_the_limit_is_refused_unread(make, said):
    root = make({"a.png": ..., "a.json": ""})
    with (root / "a.json").open("wb") as stream:
        stream.truncate(2**29 + 1)
    assert "over the limit of 512 MiB" in said(read_dataset(root), "error")
