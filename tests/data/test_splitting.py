from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mmdefect.data.dataset import Sample
from mmdefect.data.splitting import complete_split


def sample(name, labels, group=None, split=None):
    boxes, ignored = np.zeros((len(labels), 4)), np.zeros(len(labels), bool)
    return Sample(
        str(name), (9, 9), boxes, np.array(labels, int), ignored, split=split, group=str(group or name)
    )


def sides(samples, fractions=None, seed=0):
    return {each.file: each.split for each in complete_split(samples, fractions, seed)[0]}


@given(
    st.lists(st.tuples(st.integers(1, 30), st.integers(-1, 3)), min_size=1, max_size=80), st.integers(0, 99)
)
def test_groups_stay_whole_in_any_order_and_training_is_never_empty(rows, seed):
    samples = [sample(n, [label] * (label >= 0), group) for n, (group, label) in enumerate(rows)]
    placed = sides(samples, seed=seed)

    assert len({(each.group, placed[each.file]) for each in samples}) == len({group for group, _ in rows})
    assert "train" in placed.values()
    assert sides(samples[::-1], seed=seed) == placed


@pytest.mark.parametrize("seed", range(5))
def test_every_class_has_its_share_and_a_rare_one_is_on_every_side(seed):
    kinds = [[0]] * 200 + [[]] * 100 + [[1]] * 40 + [[0, 2]] * 3
    placed = sides([sample(n, labels) for n, labels in enumerate(kinds)], seed=seed)
    for kind in ([0], [], [1]):
        mine = [placed[str(n)] for n, labels in enumerate(kinds) if labels == kind]
        assert 0.15 <= mine.count("test") / len(mine) <= 0.25
        assert 0.05 <= mine.count("val") / len(mine) <= 0.15
    assert {placed[str(n)] for n in (340, 341, 342)} == {"train", "val", "test"}


def test_given_fractions_are_met_exactly_and_the_seed_matters():
    samples = [sample(n, [n % 6]) for n in range(1800)]
    assert Counter(sides(samples, (0.8, 0.1, 0.1)).values()) == {"train": 1440, "val": 180, "test": 180}
    assert Counter(sides(samples, (0.8, 0.2, 0)).values()) == {"train": 1440, "val": 360}
    assert sides(samples, seed=1) != sides(samples, seed=2)


@pytest.mark.parametrize("seed", range(5))
def test_added_images_leave_the_others_in_place(seed):
    samples = [sample(n, [n % 3]) for n in range(900)]
    before, after = sides(samples[:600], seed=seed), sides(samples, seed=seed)
    moved = [(side, after[file]) for file, side in before.items() if after[file] != side]

    assert len(moved) <= 12
    assert ("train", "test") not in moved


@pytest.mark.parametrize(
    ("other", "fractions", "becomes", "from_train"),
    [
        ("val", None, "test", {"train", "val"}),
        ("test", None, "test", {"train", "val"}),
        ("val", (0.8, 0.2, 0), "val", {"train"}),
        ("val", (0.8, 0, 0.2), "test", {"train"}),
    ],
)
def test_held_out_images_stay_held_out(other, fractions, becomes, from_train):
    placed = list(
        sides([sample(n, [0], split="train" if n < 50 else other) for n in range(60)], fractions).values()
    )
    assert (set(placed[:50]), set(placed[50:])) == (from_train, {becomes})


def test_a_complete_split_is_kept_and_other_images_follow_their_group():
    samples = [sample(side, [0], split=side) for side in ("train", "val", "test")] + [
        sample("new", [], "test")
    ]
    assert list(sides(samples).values()) == ["train", "val", "test", "test"]


def test_a_train_split_without_defects_is_made_anew():
    samples = [sample(n, [0] * (n >= 20), split="train" if n < 20 else "test") for n in range(40)]
    assert {*list(sides(samples).values())[20:]} == {"train", "val", "test"}
