from dataclasses import replace
from pathlib import Path

import pytest

from mmdefect.data.dataset import Dataset
from mmdefect.errors import InputError
from mmdefect.evaluation.selection import overlap, select, with_classes


@pytest.fixture
def image(labelled):
    return lambda name, digest=None, **more: replace(labelled(file=name), digest=digest or name, **more)


def dataset(*samples, classes=("crack",)):
    return Dataset(Path("parts"), "yolo", classes, samples)


def test_without_a_split_what_training_saw_is_left_out_and_named(image):
    new = dataset(
        image("copy", "a", group="1"),
        image("sibling", group="1"),
        image("new"),
        image("bare", labelled=False),
    )

    chosen = select(new, [image("a", split="train"), image("new", split="test")])

    assert [sample.file for sample in chosen.samples] == ["new"]
    assert "1 image" in chosen.warnings[0]
    assert "copy, sibling" in chosen.warnings[1]


def test_a_given_split_is_scored_as_it_stands_and_its_overlap_is_found_by_content(image):
    seen = [image("a", split="train"), image("b", split="val", group="2")]
    new = dataset(
        image("copy", "b", split="test"),
        image("a", split="train", group="1"),
        image("sibling", split="test", group="1"),
        image("b", "the same names, but another part", split="test", group="2"),
    )

    chosen = select(new, seen)

    assert len(chosen.samples) == 3
    assert overlap(new, chosen.samples, seen) == {
        0: "the same file as validation image b",
        1: "in one group with training image a",
    }


def test_a_folder_without_labels_is_not_taken_for_good_parts(image):
    with pytest.raises(InputError, match="no image is labelled"):
        select(dataset(image("a", labelled=False)), [])


def test_classes_in_another_order_are_matched_by_name(labelled):
    theirs = dataset(labelled((1, 0, 0, 5, 5), (2, 0, 0, 5, 5)), classes=("unused parent", "pit", "crack"))

    assert with_classes(theirs, ("crack", "stain", "pit")).samples[0].labels.tolist() == [2, 0]


def test_a_misspelt_class_is_refused(labelled):
    with pytest.raises(InputError, match=r"'Scratch'.*Did you mean 'scratch'"):
        with_classes(dataset(labelled((0, 0, 0, 5, 5)), classes=("Scratch",)), ("pit", "scratch"))
