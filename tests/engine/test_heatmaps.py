import copy
from dataclasses import replace

import numpy as np
import pytest
import torch

import mmdefect
from mmdefect.config.loading import load_config
from mmdefect.config.model_binding import bind_model
from mmdefect.data.images import read_image
from mmdefect.data.preprocessing import Preprocessing
from mmdefect.data.reading import read_dataset
from mmdefect.engine.detector import Detector, load_detector
from mmdefect.engine.heatmaps import heat_map
from mmdefect.geometry.boxes import box_ious
from mmdefect.networks.building import build_model

MARGIN = 4  # half a cell of the finest map


@pytest.fixture(scope="module")
def detector(trained_run):
    return load_detector(trained_run, device="cpu")


@pytest.fixture(scope="module")
def parts(generated_parts):
    dataset = read_dataset(generated_parts)
    return [(sample, read_image(dataset.path(sample))) for sample in dataset.samples[200:]]


def share_on(heat, boxes, margin=MARGIN):
    inside = np.zeros(heat.shape, bool)
    for left, top, right, bottom in (boxes + np.array([-1, -1, 1, 1]) * margin).round().astype(int).clip(0):
        inside[top:bottom, left:right] = True
    return heat[inside].sum() / max(heat.sum(), 1e-12)


def test_the_mass_lies_on_the_defects_but_not_with_shuffled_weights(detector, parts):
    torch.manual_seed(0)
    shuffled = replace(detector, network=copy.deepcopy(detector.network))
    for (
        weights
    ) in shuffled.network.parameters():  # keeps each layer's scale, so that the map is not simply empty
        weights.data = weights.data.flatten()[torch.randperm(weights.numel())].view(weights.shape)
    defective = [(sample, image) for sample, image in parts if not sample.good]

    chance = np.mean([share_on(np.ones((96, 96)), sample.boxes) for sample, _ in defective])
    trained, random = (
        np.mean([share_on(heat_map(each, image), sample.boxes) for sample, image in defective])
        for each in (detector, shuffled)
    )

    assert trained > 0.8
    assert 0 < random < 1.5 * chance < 0.4


def test_the_evidence_from_mirror_images_is_mirrored_back(trained_run, parts):
    detector = load_detector(trained_run, device="cpu", cfg_options={"model.test_cfg.flips": True})
    shares = [
        share_on(heat_map(detector, image), sample.boxes) for sample, image in parts[:12] if not sample.good
    ]
    assert np.mean(shares) > 0.7


def test_a_chosen_class_or_detection_leaves_the_other_defects_cold(detector, parts):
    of_class, of_detection = [], []
    for sample, image in parts:
        if len(set(sample.labels)) > 1:
            label, best = int(sample.labels[0]), detector.detect([image])[0][:1]
            of_class.append(share_on(heat_map(detector, image, label), sample.boxes[sample.labels == label]))
            its_defect = sample.boxes[box_ious(best.boxes, sample.boxes).argmax(axis=1)]
            of_detection.append(share_on(heat_map(detector, image, best), its_defect))

    assert len(of_class) >= 5
    assert min(np.mean(of_class), np.mean(of_detection)) > 0.75


def test_the_map_follows_the_defect_through_resizing_and_padding(detector, parts):
    cut = [
        (sample, image[:72].repeat(3, 0).repeat(3, 1))
        for sample, image in parts
        if 0 < sample.boxes[:, 3].max(initial=0) < 70
    ]

    assert (
        np.mean([share_on(heat_map(detector, image), sample.boxes * 3, 3 * MARGIN) for sample, image in cut])
        > 0.8
    )


def test_a_good_part_stays_cold(detector, parts):
    assert np.median([heat_map(detector, image).max() for sample, image in parts if sample.good]) < 0.3


@pytest.mark.parametrize(
    "name",
    [
        pytest.param(each.name, marks=() if each.name in ("dsl_yolo", "yolo_rdm") else pytest.mark.slow)
        for each in mmdefect.models()
    ],
)
def test_every_model_gives_a_map(detector, parts, name):
    torch.manual_seed(0)
    config = load_config(name)
    size = config.get("fixed_size", 96)
    detector = replace(detector, preprocessing=Preprocessing(size, square="fixed_size" in config))
    model = build_model(bind_model(config.model, classes=3, size=size)).train()
    for layer in model.modules():  # with fresh statistics, the image fades away before it reaches the head
        if isinstance(layer, torch.nn.BatchNorm2d):
            layer.momentum = 1
    with torch.no_grad():
        model.extract_feat(
            detector.inputs([detector.preprocessing.apply(image)[0] for _, image in parts[:2]])
        )
    untrained = Detector.of(model.eval(), detector.compute, detector.preprocessing, classes=detector.classes)

    heat = heat_map(untrained, parts[1][1][:64])

    assert heat.shape == (64, 96)
    assert 0 < heat.max() <= 1


@pytest.mark.cuda
def test_a_gpu_gives_the_same_map(trained_run, detector, parts):
    image = parts[1][1]

    np.testing.assert_allclose(
        heat_map(load_detector(trained_run, device="cuda"), image), heat_map(detector, image), atol=0.05
    )
