import csv
import logging
import shutil
from dataclasses import replace

import numpy as np
import pytest

from mmdefect.data.fingerprint import fingerprint
from mmdefect.data.preparation import prepare_dataset
from mmdefect.data.split_file import write_split
from mmdefect.errors import InputError


@pytest.fixture
def root(make, parts):
    return make(parts({f"coil{n // 3}_{n}": [[0], [1], [0, 2], []][n // 3 % 4] for n in range(48)}))


@pytest.fixture
def log(caplog, monkeypatch):
    monkeypatch.setattr(logging.getLogger("mmdefect"), "handlers", [caplog.handler])
    caplog.set_level(logging.INFO, "mmdefect")
    return caplog


def placed(dataset):
    return {sample.file: (sample.split, sample.group) for sample in dataset.samples}


def test_good_parts_are_kept_and_counted(root, log):
    dataset = prepare_dataset(root)
    assert sum(sample.good for sample in dataset.samples) == 12
    assert all(sample.split and sample.group and len(sample.digest) == 64 for sample in dataset.samples)
    good = sum(sample.good for sample in dataset.subset("test"))
    assert f"test: {len(dataset.subset('test')) - good} defective and {good} good" in log.text


def test_errors_stop_with_one_message_before_training_meets_them(root):
    (root / "coil0_0.png").unlink()
    (root / "coil0_1.png").write_bytes((root / "coil0_1.png").read_bytes()[:500])
    with pytest.raises(
        InputError, match=r"(?s)coil0_0.txt: the image .* is missing.*coil0_1.png: .* truncated"
    ):
        prepare_dataset(root)


def test_groups_from_a_pattern_a_csv_or_not_at_all(root, tmp_path):
    rows = "".join(f"coil{n // 3}_{n}.png;coil{n // 3}\n" for n in range(48))
    (tmp_path / "groups.csv").write_text(f"File;Part ID\n{rows}gone.png;x")
    by_pattern = placed(prepare_dataset(root, groups=r"(coil\d+)_"))

    assert len(set(by_pattern.values())) == 16
    assert placed(prepare_dataset(root, groups=str(tmp_path / "groups.csv"))) == by_pattern
    shutil.copy(root / "coil0_0.png", root / "coil9_27.png")
    assert len(set(placed(prepare_dataset(root, groups=r"(coil\d+)_")).values())) == 15
    assert len(set(placed(prepare_dataset(root, groups="none")).values())) == 48


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"groups": "gone.csv"}, "gone.csv: cannot be opened"),
        ({"groups": "batch(\\d+)"}, "covers none"),
        ({"groups": "*_("}, "regular expression"),
        ({"fractions": (8, 1, 1)}, "adding up to 1"),
        ({"drop_classes": ["dnet"]}, "Did you mean 'dent'"),
        ({"split_file": "gone.csv"}, "gone.csv: cannot be opened"),
    ],
)
def test_bad_arguments(root, arguments, message):
    with pytest.raises(InputError, match=message):
        prepare_dataset(root, **arguments)


def test_roboflows_versions_of_a_photo_share_a_group(make, parts):
    dataset = prepare_dataset(make(parts({f"p{n // 2}_jpg.rf.{n}": [0] for n in range(10)})))
    assert len({sample.group for sample in dataset.samples}) == 5


def test_dropping_a_class_makes_no_good_parts(root):
    dataset = prepare_dataset(root, drop_classes=["scratch"])
    assert dataset.classes == ("dent", "pit")
    assert sorted(sample.labels.tolist() for sample in dataset.samples) == [[]] * 12 + [[0]] * 12 + [[1]] * 12


def test_a_split_file_is_followed_exactly(root, tmp_path, log):
    shutil.copy(root / "coil0_0.png", root / "coil0_1.png")
    (tmp_path / "s.csv").write_text(
        "\ufeffMy split\n\nSplit;File\r\nTrain;.\\coil0_0.png\r\ntest;/old/COIL0_1.png\r\n"
    )
    dataset = prepare_dataset(root, split_file=tmp_path / "s.csv")

    assert [(s.file, s.split) for s in dataset.samples] == [("coil0_0.png", "train"), ("coil0_1.png", "test")]
    assert "46 labelled images are not in the split file" in log.text
    assert "is a look-alike of coil0_0.png in train" in log.text


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("file,split\na/1.png,tets", "line 2.*Did you mean 'test'"),
        ("file,split\nb/1.png,test", "line 2: 'b/1.png' is not among"),
        ("file,split\na/1.png,train\na/1.png,test", "line 3.*also listed for train"),
        ("file,split,version\na/1.png,test,2", "version 2"),
        ("a/1.png,train", "needs a header"),
    ],
)
def test_a_bad_split_file_is_refused(make, parts, tmp_path, text, message):
    (tmp_path / "s.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        prepare_dataset(make(parts({"a/1": [0]})), split_file=tmp_path / "s.csv")


@pytest.mark.parametrize("quick", [False, True])
def test_a_written_split_reads_back_and_holds_no_formula(make, parts, tmp_path, quick):
    root = make(parts({name: [0] for name in ("=1+1", "@a", " b", "c, d", "'e", "划痕", "f;g")}))
    dataset = prepare_dataset(root, groups="none")
    write_split(dataset, tmp_path / "s.csv")
    with (tmp_path / "s.csv").open(encoding="utf-8") as stream:
        rows = list(csv.DictReader(stream))

    assert not any(cell[0] in "=@" for row in rows for cell in row.values())
    again = prepare_dataset(root, split_file=tmp_path / "s.csv", seed=5, quick=quick)
    assert (placed(again), fingerprint(again)) == (placed(dataset), fingerprint(dataset))


def test_the_fingerprint_follows_the_content_not_the_place(root, tmp_path):
    dataset = prepare_dataset(root)
    assert fingerprint(prepare_dataset(shutil.copytree(root, tmp_path / "moved"))) == fingerprint(dataset)

    first, *rest = dataset.samples
    changes = [{"digest": "0"}, {"split": None}, {"boxes": first.boxes + 1}, {"labels": np.array([2])}]
    others = [replace(dataset, samples=(replace(first, **change), *rest)) for change in changes]
    assert len({*map(fingerprint, [dataset, replace(dataset, classes=("a", "b", "c")), *others])}) == 6
