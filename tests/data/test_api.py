import csv
import json
import subprocess
import sys
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pycocotools.coco import COCO

import mmdefect
from mmdefect.cli.main import main
from mmdefect.data.preparation import prepare_dataset
from mmdefect.data.reading import read_dataset
from mmdefect.errors import InputError


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def root(make, parts):
    return make(parts({f"part{n}": [[0], [1], [0, 2], []][n % 4] for n in range(40)}))


def rows(path):
    with path.open(encoding="utf-8") as stream:
        return {row["file"]: row["split"] for row in csv.DictReader(stream)}


def test_check_gives_json_and_a_page_without_torch(root, tmp_path):
    block = "import sys; sys.modules.update(dict.fromkeys(['torch', 'mmengine', 'mmcv', 'mmdet', 'mmyolo']))"
    program = f"{block}; from mmdefect.cli.main import main; sys.exit(main())"
    result = json.loads(subprocess.check_output([sys.executable, "-c", program, "check", root, "--json"]))

    assert (result["images"], result["good_images"], result["findings"]) == (40, 10, [])
    assert result["boxes"] == {"scratch": 20, "dent": 10, "pit": 10}
    assert (tmp_path / "work_dirs/check-parts.html").read_text().count("<img") == 20


def test_exit_statuses(root, capsys):
    assert main(["check", str(root)]) == 0
    assert "40 images (yolo): 30 defective, 10 good" in capsys.readouterr().out
    (root / "part0.txt").write_text("\n7 .5 .5 .1 .1")
    assert main(["check", str(root), "--json"]) == 1
    finding = json.loads(capsys.readouterr().out)["findings"][0]
    assert (finding["level"], finding["file"], finding["message"][:15]) == (
        "error",
        "part0.txt",
        "line 2: class 7",
    )
    assert main(["split", str(root), "s.csv"]) == main(["convert", str(root), "out", "--to", "voc"]) == 2
    assert main(["check", "gone"]) == 2


def test_the_audit_of_images_classes_and_sides(make, parts, surface, said):
    labels = {f"{side}/{n}": [0] for side in ("train", "test") for n in range(12)}
    files = parts(
        labels | {"train/typo": [1], "train/types": [2, 3]}, "[scratch, Scracth, type1, type2, unused]"
    )
    part = surface(0, (48, 64))
    files |= {
        "train/0.png": part,
        "test/0.png": part[4:, 2:] // 2,
        "train/1.png": surface(1),
        "train/2.png": surface(1),
    }
    files |= {"train/3.png": surface(3).astype(np.uint16), "train/4.png": b"<html>"}
    result = mmdefect.check(make(files))

    assert result.images == 26
    assert {f.file: f.kind for f in result.findings if f.level == "error"} == {
        "train/3.png": "bit-depth",
        "train/4.png": "bad-image",
    }
    for expected in (
        "train/2.png: is a duplicate of train/1.png",
        "test/0.png: is in test, but is a look-alike of train/0.png",
        "train/typo.png: the class 'Scracth' looks like a misspelling of 'scratch'",
        "'type1' is too rare",
        "'unused' has no boxes",
    ):
        assert expected in said(result, "warning")
    assert said(result, "warning").count("misspelling") == 1


def test_names_stay_text_on_the_page(make, parts):
    page = mmdefect.check(make(parts({"<b onload=x>": [0]}, '["<script>x</script>"]'))).page.read_text()
    assert "&lt;script&gt;" in page
    assert "<script" not in page
    assert "<b onload" not in page


def test_the_dataset_is_never_written_to(root, monkeypatch, tmp_path):
    before = sorted(root.rglob("*"))
    monkeypatch.chdir(root)
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    assert mmdefect.check(".").page.exists()
    for write in (lambda: mmdefect.split(".", "s.csv"), lambda: mmdefect.convert(".", "out", to="voc")):
        with pytest.raises(InputError, match="never written to"):
            write()
    assert sorted(root.rglob("*")) == before


def test_split_writes_what_training_gets(root, tmp_path):
    assert main(["split", str(root), "s.csv", "--seed", "3"]) == 0
    assert rows(tmp_path / "s.csv") == {s.file: s.split for s in prepare_dataset(root, seed=3).samples}


def test_extending_a_split_moves_nothing(root, make, parts):
    path = mmdefect.split(root, "s.csv").file
    before = rows(path)
    twin = next(file for file, side in before.items() if side == "test")
    make(parts({f"new{n}": [n % 3] for n in range(30)}) | {"new0.png": (root / twin).read_bytes()}, root)
    after = rows(mmdefect.split(root, path, extend=path, seed=9).file)

    assert (len(after), after["new0.png"]) == (70, "test")
    assert before.items() <= after.items()


def test_a_datasets_own_split_can_be_set_aside(make, parts):
    root = make(parts({f"{side}/{n}": [0] for side in ("train", "valid", "test") for n in range(10)}))
    assert mmdefect.split(root, "s.csv").splits["train"].images == 10
    assert mmdefect.split(root, "s.csv", anew=True).splits["train"].images > 18


CLASSES = ["zinc spot", "划痕", "no", "a<b>&'c\"", "#1", "007"]
spans = st.tuples(st.floats(0, 30), st.floats(1.01, 10))
boxes = st.lists(st.tuples(st.integers(0, len(CLASSES) - 1), spans, spans, st.booleans()), max_size=4)
names = st.sampled_from(
    ["a", "A", "x/a", "b.c", "d.jpg", "é 1", "# 2", "train", "classes", "x_mask", "labels"]
)


@given(
    st.dictionaries(names, boxes, min_size=1, max_size=5),
    st.permutations(["coco", "yolo", "voc"]),
    st.booleans(),
)
def test_converting_through_every_format_keeps_every_box(make, images, formats, sided):
    files = {f"{number}/{name}.png": marks for number, (name, marks) in enumerate(images.items())}
    documents = {}
    for number, (file, marks) in enumerate(files.items()):
        side = ("train", "val", "test")[number % 3] if sided else "all"
        categories = [{"id": n, "name": name} for n, name in enumerate(CLASSES)]
        document = documents.setdefault(
            f"{side}.json", {"images": [], "annotations": [], "categories": categories}
        )
        document["images"].append({"id": number, "file_name": file, "good": not marks})
        document["annotations"] += [
            {"image_id": number, "category_id": label, "bbox": [x, y, w, h], "iscrowd": crowd}
            for label, (x, w), (y, h), crowd in marks
        ]
    folder = make(dict.fromkeys(files, ...) | documents)
    original = read_dataset(folder)
    for to in formats:
        folder = mmdefect.convert(folder, folder.with_name(to), to=to).folder
        copy = read_dataset(folder)
        copies = {copy.path(sample).read_bytes(): sample for sample in copy.samples}

        assert (copy.format, copy.classes, len(copies)) == (to, tuple(CLASSES), len(files))
        for before in original.samples:
            after = copies[original.path(before).read_bytes()]
            ours, theirs = (
                np.c_[s.ignored, s.labels, s.boxes][s.ignored.argsort(stable=True)] for s in (before, after)
            )
            assert (after.labelled, after.split) == (True, before.split)
            np.testing.assert_allclose(theirs, ours, atol=1e-3)


def test_written_coco_opens_in_pycocotools(root):
    folder = mmdefect.convert(root, "out", to="coco").folder
    coco = COCO(folder / "annotations/all.json")
    assert (len(coco.imgs), len(coco.anns), coco.anns[1]["bbox"]) == (40, 40, [24, 16, 12, 8])
    assert all((folder / image["file_name"]).exists() for image in coco.imgs.values())


@pytest.mark.parametrize("to", ["coco", "yolo", "voc"])
def test_unlabelled_images_stay_unlabelled_and_loose_good_ones_get_a_side(make, parts, to):
    root = make(parts({"train/a": [0], "valid/b": [0]}) | {"test/c.png": ..., "good/d.png": ...})
    copy = read_dataset(mmdefect.convert(root, "out", to=to).folder)
    assert {s.file[-5]: (s.labelled, s.good, s.split) for s in copy.samples} == {
        "a": (True, False, "train"),
        "b": (True, False, "val"),
        "c": (False, False, None),
        "d": (True, True, "train"),
    }


def test_convert_joins_classes_and_overwrites_nothing(root):
    assert main(["convert", str(root), "out", "--to", "yolo", "--rename", "pit=dent"]) == 0
    assert mmdefect.check("out").boxes == {"scratch": 20, "dent": 20}
    with pytest.raises(InputError, match="already exists"):
        mmdefect.convert(root, "out", to="voc")


def sources(dataset, side):
    return Counter(s.file.rpartition("/")[2].partition(".")[0] for s in dataset.subset(side))


def test_augmenting_after_the_split_multiplies_only_defective_training_images(root):
    result = mmdefect.convert(root, "out", to="yolo", augment=120, seed=1)
    copy, original = prepare_dataset(result.folder), prepare_dataset(root, seed=1)

    assert not result.leaks
    assert [sources(copy, side) for side in ("val", "test")] == [
        sources(original, side) for side in ("val", "test")
    ]
    assert sources(copy, "train") == {s.file[:-4]: 1 if s.good else 4 for s in original.subset("train")}


def test_the_papers_order_leaks_and_says_so(root, said):
    first, second = (
        mmdefect.convert(root, out, to="coco", augment=150, leaky=True, drop_good=True) for out in "ab"
    )
    copy = prepare_dataset(first.folder, fractions=(0.8, 0.2, 0))

    assert first.leaks
    assert (len(copy.subset("train")), len(copy.subset("val"))) == (120, 30)
    assert sources(copy, "val").keys() & sources(copy, "train").keys()
    assert "scores may flatter" in said(copy, "warning")
    assert [s.digest for s in prepare_dataset(second.folder).samples] == [s.digest for s in copy.samples]
