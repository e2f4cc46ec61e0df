import json
from dataclasses import asdict

import numpy as np
import pytest

from mmdefect.data.intensity import Intensity, learn_intensity
from mmdefect.data.reading import read_dataset
from mmdefect.errors import InputError


def plate(level, spread=8):
    return np.random.default_rng(level).normal(level, spread, (64, 64, 1)).astype(np.uint16)


@pytest.fixture
def learn(make):
    def learn(*images):
        dataset = read_dataset(make({f"good/{n}.png": image for n, image in enumerate(images)}))
        return learn_intensity(dataset, dataset.samples)

    return learn


def contrast(intensity, level, step):
    dark, bright = intensity.apply(np.array([[[level], [level + step]]], np.uint16)).ravel().tolist()
    return bright - dark


def test_a_faint_defect_on_a_12_bit_surface_stays_visible(learn):
    intensity = learn(plate(2000), plate(2010))

    assert contrast(intensity, 2000, 100) > 40
    assert min(contrast(intensity, level, 100) for level in range(0, 3995, 5)) >= 3
    assert Intensity(**json.loads(json.dumps(asdict(intensity)))) == intensity


def test_12_bits_stored_in_the_high_bits(learn):
    assert contrast(learn(plate(32000, 128)), 32000, 1600) > 40


def test_8_bit_images_are_left_alone(learn, surface):
    image = surface(0)[..., None]
    assert learn(image) == Intensity()
    assert Intensity().apply(image) is image


def test_another_depth_is_refused(learn, surface):
    twelve = learn(plate(2000))
    for intensity, image in ((Intensity(), plate(2000)), (twelve, surface(0)), (twelve, plate(32000))):
        with pytest.raises(InputError, match="-bit levels"):
            intensity.apply(image)


def test_a_hot_pixel_changes_nothing(learn):
    image = plate(2000)
    image[0, 0] = 65535
    intensity = learn(image)
    assert intensity.bits == 12
    assert intensity.apply(image)[0, 0] == 255
