from pathlib import Path

import pytest

import mmdefect
from mmdefect.data.names import stem
from mmdefect.errors import InputError
from mmdefect.studies import caveats
from mmdefect.studies.spec import DatasetSpec, Overrides
from mmdefect.studies.splits import share_split


@pytest.fixture
def share(data_root, tmp_path):
    return lambda **keys: share_split(DatasetSpec(path="parts", **keys), {}, data_root, tmp_path / "work")


def sources(split, side):
    return {stem(sample.file).partition(".")[0] for sample in split.dataset.subset(side)}


def test_a_pattern_names_the_test_side(share):
    split = share(test_pattern=r"[05]\.png$")

    assert sources(split, "test") == {f"part_{number:04}" for number in range(0, 100, 5)}
    assert (len(sources(split, "train")), sources(split, "val")) == (80, set())


def test_a_split_is_made_once(share):
    file = Path(share(fractions=(0.6, 0.2, 0.2)).arguments["split_file"])
    made = file.stat().st_mtime_ns

    assert Path(share(fractions=(0.6, 0.2, 0.2)).arguments["split_file"]).stat().st_mtime_ns == made
    assert share(fractions=(0.6, 0.2, 0.2), split_seed=1).arguments["split_file"] != str(file)


def test_a_split_file_is_followed_when_it_changes(share, tmp_path):
    for tested in (10, 30):
        rows = [f"part_{number:04}.png,{'test' if number < tested else 'train'}\n" for number in range(100)]
        (tmp_path / "own.csv").write_text("file,split\n" + "".join(rows))

        assert len(share(split_file=str(tmp_path / "own.csv")).dataset.subset("test")) == tested


def test_a_groups_file_is_used_where_present(share, tmp_path):
    file = tmp_path / "groups.csv"
    assert share(groups_if_present=str(file)).groups is None
    with pytest.raises(InputError, match="not found"):
        share(groups=str(file))
    file.write_text(
        "file,group\n" + "".join(f"part_{number:04}.png,{number // 10}\n" for number in range(100))
    )

    split = share(groups_if_present=str(file))

    assert {name[:-1] for name in sources(split, "test")}.isdisjoint(
        name[:-1] for name in sources(split, "train")
    )


def test_only_augmenting_before_the_split_leaks(share):
    honest = share(fractions=(0.8, 0, 0.2), augment={"total": 200})
    leaking = share(
        fractions=(0.8, 0, 0.2), augment={"total": 200, "order": "before_split", "drop_good": True}
    )

    assert sources(honest, "test").isdisjoint(sources(honest, "train"))
    assert len(honest.dataset.subset("test")) == len(sources(honest, "test"))
    assert len(honest.dataset.subset("train")) > 150
    assert len(sources(leaking, "test") & sources(leaking, "train")) > 20
    assert [len(leaking.dataset.subset(side)) for side in ("train", "test")] == [160, 40]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"test_pattern": "jpg"}, "names like images/part_0000.png"),
        ({"test_pattern": "0000"}, "no held-out image has a defect"),
        ({"fractions": (1, 0, 0)}, "no held-out image has a defect"),
    ],
)
def test_a_split_with_nothing_to_score_is_refused(share, keys, message):
    with pytest.raises(InputError, match=message):
        share(**keys)


def test_nothing_is_written_into_a_dataset(data_root, write_study, tmp_path):
    before = set(data_root.rglob("*"))
    with pytest.raises(InputError, match="never written to"):
        mmdefect.study(write_study(tmp_path), work_dir=data_root / "parts" / "work", data_root=data_root)
    assert set(data_root.rglob("*")) == before


@pytest.mark.parametrize(
    ("keys", "side", "overlap", "start"),
    [
        ({"augment": {"total": 9, "order": "before_split"}}, "test", 0, ["Leaking split: copies"]),
        ({}, "test", 60, ["Leaking split: 60% of"]),
        ({}, "val", 0, ["No test split: the scored images also chose the checkpoint"]),
        ({"augment": {"total": 9}}, "test", 2, []),
    ],
)
def test_flattering_scores_get_a_caveat(keys, side, overlap, start):
    result = {"split": side, "images": 100, "overlap": dict.fromkeys(range(overlap))}

    found = caveats.of_dataset(DatasetSpec(path="parts", **keys), Overrides(), result, 0)

    assert [caveat[: len(words)] for caveat, words in zip(found, start, strict=True)] == start
