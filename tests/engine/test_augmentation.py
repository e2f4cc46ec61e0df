from contextlib import closing

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from mmdefect.data.dataset import Sample
from mmdefect.engine.augmentation import Augmentation, Picture
from mmdefect.engine.image_store import ImageStore
from mmdefect.engine.scenes import Draw, SceneDataset, UpdateSampler
from mmdefect.geometry.letterbox import Letterbox
from mmdefect.networks.preprocessor import ScenePreprocessor

GEOMETRY = Augmentation(mosaic=1, scale=0.5, translate=0.1, flip_x=0.5, flip_y=0.5, transpose=0.5)


def picture(box, size_hw=(64, 64), channels=1):
    pixels = torch.zeros(channels, *size_hw, dtype=torch.uint8)
    pixels[:, box[1] : box[3], box[0] : box[2]] = 255
    return Picture(pixels, np.array([box], float), np.array([0]))


def paint(scene, device="cpu"):
    return ScenePreprocessor().to(device)([scene])["inputs"][0].cpu()


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.cuda)])
@given(seed=st.integers(0, 10**6), mosaic=st.booleans())
def test_boxes_follow_their_pixels(device, seed, mosaic):
    others = [Picture(torch.zeros(3, 64, 30, dtype=torch.uint8), np.empty((0, 4)), np.empty(0, int))] * 3
    pictures = [picture((12, 8, 50, 30), (40, 64)), *others[: 3 * mosaic]]
    random = np.random.default_rng(seed)
    scene = GEOMETRY.compose([pictures[index] for index in random.permutation(len(pictures))], 64, random)

    rows, columns = np.nonzero(paint(scene, device)[0].numpy() > 0.5)

    if len(scene.boxes):
        seen = [columns.min(), rows.min(), columns.max() + 1, rows.max() + 1]
        np.testing.assert_allclose(scene.boxes[0], seen, atol=1.01)
    else:  # at most a sliver is in view
        assert len(rows) == 0 or min(np.ptp(rows), np.ptp(columns)) < 16


def test_without_changes_the_network_sees_the_image_itself_on_grey():
    pixels = torch.randint(256, (3, 32, 64), dtype=torch.uint8)
    scene = Augmentation().compose(
        [Picture(pixels, np.empty((0, 4)), np.empty(0))], 64, np.random.default_rng(0)
    )

    painted = paint(scene) * 255

    torch.testing.assert_close(painted[:, 16:48], pixels.float(), atol=0.01, rtol=0)
    torch.testing.assert_close(painted[:, :16], torch.full((3, 16, 64), 114.0), atol=0.01, rtol=0)


def test_grey_is_painted_alike_from_one_channel_and_three():
    colours = Augmentation(hue=0.1, saturation=0.7, value=0.4)
    one, three = (
        paint(colours.compose([picture((4, 4, 30, 30), channels=count)], 64, np.random.default_rng(3)))
        for count in (1, 3)
    )
    torch.testing.assert_close(one, three)
    assert one.max() != 1


def test_a_hairline_in_view_always_keeps_its_label():
    scenes = [
        GEOMETRY.compose([picture((32, 7, 33, 57))], 64, np.random.default_rng(seed)) for seed in range(200)
    ]
    assert all(len(scene.boxes) == 1 for scene in scenes)


def test_an_ignored_region_is_neither_a_defect_nor_background(tmp_path):
    boxes = np.array([[8.0, 8, 16, 16], [0, 0, 32, 32]])
    sample = Sample("a.png", (64, 64), boxes, np.array([1, 0]), np.array([False, True]))
    with closing(ImageStore(torch.device("cpu"), 2**20, tmp_path)) as store:
        scenes = SceneDataset(store, ["a", "b"], 64, Augmentation())
        scenes.add(sample, np.full((64, 64, 1), 200, np.uint8), Letterbox((64, 64), 64))
        scene = scenes[Draw(0, np.random.SeedSequence(0))]

    levels = (paint(scene)[0] * 255).round()
    assert scene.labels.tolist() == [1]
    assert [levels[10, 10], levels[20, 20], levels[40, 40]] == [200, 114, 200]


def test_every_mosaic_holds_the_drawn_image_and_three_defective_ones(tmp_path):
    with closing(ImageStore(torch.device("cpu"), 2**20, tmp_path)) as store:
        scenes = SceneDataset(store, ["a"], 64, Augmentation(mosaic=1))
        for level, count in enumerate([0, 0, 0, 1]):
            sample = Sample(
                "a.png",
                (64, 64),
                np.array([[8.0, 8, 16, 16]])[:count],
                np.zeros(count, int),
                np.zeros(count, bool),
            )
            scenes.add(sample, np.full((64, 64, 1), level, np.uint8), Letterbox((64, 64), 64))
        scene = scenes[Draw(1, np.random.SeedSequence(0))]

    assert sorted(int(pixels.max()) for pixels, _, _ in scene.tiles) == [1, 3, 3, 3]


def test_an_epoch_shows_each_defective_tile_and_as_many_good_ones_from_them_all(tmp_path):
    with closing(ImageStore(torch.device("cpu"), 2**20, tmp_path)) as store:
        scenes = SceneDataset(store, ["a"], 64, Augmentation(), good_ratio=1)
        strip = Sample("a.png", (64, 256), np.array([[8.0, 8, 16, 16]]), np.zeros(1, int), np.zeros(1, bool))
        columns = np.tile(np.arange(256, dtype=np.uint8), (64, 1))[..., None]
        scenes.add(strip, columns, Letterbox((64, 256), 256, tile=64))
        shown = [
            [scenes[Draw(place, np.random.SeedSequence(seed))] for seed in range(60)] for place in (0, 1)
        ]

    lefts = [{(int(scene.tiles[0][0].min()), len(scene.labels)) for scene in row} for row in shown]
    assert len(scenes) == 2 and lefts == [{(0, 1)}, {(left, 0) for left in range(32, 193, 32)}]


def test_images_past_the_budget_come_back_unchanged_and_leave_no_file(tmp_path):
    images = [
        np.random.default_rng(seed).integers(256, size=(20 + seed, 30, 3), dtype=np.uint8)
        for seed in range(6)
    ]
    with closing(ImageStore(torch.device("cpu"), 4000, tmp_path)) as store:
        positions = [store.append(image) for image in images]

        for position in reversed(positions):
            assert np.array_equal(store[position].permute(1, 2, 0), images[position])
        assert [store[position] is store[position] for position in positions] == [True] * 2 + [False] * 4
    assert not list(tmp_path.iterdir())


def draws(seed, epoch, *share):
    sampler = UpdateSampler(50, 8, seed, *share)
    sampler.set_epoch(epoch)
    return [[(draw.image, int(draw.seed.generate_state(1)[0])) for draw in update] for update in sampler]


def test_seeds_and_epochs_share_no_stream_and_show_every_image():
    epochs = [
        [draw for update in draws(seed, epoch) for draw in update] for seed in range(3) for epoch in range(3)
    ]

    assert len({state for epoch in epochs for _, state in epoch}) == 9 * 56
    assert len({tuple(image for image, _ in epoch) for epoch in epochs}) == 9
    assert all({image for image, _ in epoch} == set(range(50)) for epoch in epochs)


def test_processes_divide_the_same_updates_between_them():
    halves = zip(draws(0, 1, 0, 2), draws(0, 1, 1, 2), strict=True)
    assert [first + second for first, second in halves] == draws(0, 1)
