import io
from collections import Counter

import pytest
from PIL import Image

from mmdefect.data.names import means_good
from mmdefect.data.reading import read_dataset
from mmdefect.errors import InputError


@pytest.mark.parametrize(
    ("name", "images", "good", "boxes", "sides"),
    [
        ("neu-det", 1800, 0, [689, 1011, 881, 432, 628, 548], {None: 1800}),
        ("magnetic-tile", 1344, 952, [118, 117, 70, 38, 99], {None: 1338}),
        ("gc10-det", 0, 0, [72, 263, 344, 569, 324, 83, 884, 143, 352, 506], {}),
        ("field/roboflow-yolo-dirty-marks", 139, 0, [177], {"train": 126, "val": 8}),
        ("field/coco-dirty-marks", 71, 0, [95], {"train": 71}),
        ("field/labelme-bsdata", 85, 0, [33], {None: 29}),
    ],
)
def test_public_datasets_read_with_their_known_counts(real_data, name, images, good, boxes, sides):
    dataset = read_dataset(real_data / name)
    counts = Counter([*dataset.stray_labels, *(n for sample in dataset.samples for n in sample.labels)])

    assert (len(dataset.samples), sum(sample.good for sample in dataset.samples)) == (images, good)
    assert [counts[n] for n in range(len(dataset.classes))] == boxes
    assert Counter(sample.split for sample in dataset.samples if sample.labelled) == sides
    assert {f.kind for f in dataset.findings if f.level == "error"} == (
        set() if images else {"missing-image"}
    )


def test_a_private_format_is_described_not_guessed(make):
    for label in ("a.txt", "notes/a_label.txt"):
        with pytest.raises(
            InputError, match=r"Found 1 images, 1 \.txt files.*'2 4 23 30 1'.*Accepted are COCO"
        ):
            read_dataset(make({"a.png": ..., label: "2 4 23 30 1"}))


def test_a_missing_path_and_an_archive_are_refused(make):
    root = make({"parts.zip": b"PK"})
    with pytest.raises(InputError, match="no such file"):
        read_dataset(root / "gone")
    with pytest.raises(InputError, match="unpacked"):
        read_dataset(root / "parts.zip")


def test_a_part_is_good_only_when_something_says_so(make, parts, said):
    files = parts({"train/bad": [0], "train/empty": []}) | {
        "train/unknown.png": ...,
        "test/x.png": ...,
        "OK/y.png": ...,
    }
    root = make(files)

    def good(dataset):
        return [sample.file for sample in dataset.samples if sample.good]

    assert good(read_dataset(root)) == ["OK/y.png", "train/empty.png"]
    assert "train/unknown.png: has no labels" in said(read_dataset(root), "warning")
    assert good(read_dataset(root, assume_good=True)) == ["OK/y.png", "train/empty.png", "train/unknown.png"]


def test_names_of_good_folders():
    assert all(
        map(means_good, ["good", "MT_Free", "line2-OK", "Defect-free", "no_defects", "good images", "良品"])
    )
    assert not any(
        map(means_good, ["not_ok", "No good", "NOK", "n.i.o", "second_pass", "abnormal", "almost good"])
    )


def test_a_second_formats_defects_never_pass_for_good(make, parts, voc, contents):
    files = parts({"a": [0], "b": [0], "c": []}) | {"d.png": ...}
    root = make(files | {f"{name}.xml": voc(("dent", 1, 1, 9, 9)) for name in "cd"})
    found = contents(read_dataset(root, assume_good=True))

    assert (found["c.png"], found["d.png"]) == (None, None)
    assert read_dataset(root / "c.xml").format == "voc"


@pytest.mark.parametrize(
    ("box", "placed", "level", "message"),
    [
        ((0, 1, 61, 40), (0, 0, 60, 40), "info", "a pixel over"),
        ((1, 1, 64, 40), (0, 0, 60, 40), "warning", "4 pixels over"),
        ((11, 1, 10, 40), (10, 0, 11, 40), "warning", "widened"),
        ((1, 1, 120, 80), None, "error", "60 pixels outside"),
        ((0.1, 0.1, 0.5, 0.5), None, "error", "needs pixels"),
        ((30, 1, 10, 40), None, "error", "negative width"),
    ],
)
def test_a_box_at_the_edge_is_clipped_and_wrong_units_are_refused(
    make, voc, contents, said, box, placed, level, message
):
    dataset = read_dataset(make({"a.png": ..., "a.xml": voc(("dent", *box))}))
    assert contents(dataset) == {"a.png": placed and [("dent", *placed)]}
    assert said(dataset, level).startswith("a.xml, line 2: ")
    assert message in said(dataset, level)


def test_boxes_belong_to_the_upright_image(make, voc, said):
    exif, stream = Image.Exif(), io.BytesIO()
    exif[0x0112] = 6
    Image.new("L", (60, 40)).save(stream, "jpeg", exif=exif)
    upright, stored = (
        read_dataset(make({"a.jpg": stream.getvalue(), "a.xml": voc(("dent", 1, 1, 9, 9), size=size)}))
        for size in ((40, 60), (60, 40))
    )
    assert (upright.samples[0].size_hw, upright.findings) == ((60, 40), ())
    assert "EXIF rotation ignored" in said(stored, "error")


def test_an_image_name_in_another_encoding_is_refused(make, parts):
    root = make(parts({"a": [0]}) | {"\udcb0.doc": ""})
    assert len(read_dataset(root).samples) == 1
    with pytest.raises(InputError, match="is not UTF-8"):
        read_dataset(make({"\udcb0.png": b""}, root))
