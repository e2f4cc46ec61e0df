import copy
from dataclasses import replace

import numpy as np
import pytest
import torch
from mmengine import DefaultScope
from mmengine.optim import build_optim_wrapper

import mmdefect
from mmdefect.config.loading import load_config
from mmdefect.engine.augmentation import Augmentation, Picture
from mmdefect.engine.device import Compute, choose_compute
from mmdefect.engine.replay import can_replay
from mmdefect.engine.stepping import Average, Stepper
from mmdefect.networks.building import build_model

FLOAT32 = Compute(torch.device("cpu"), torch.float32)
SGD = dict(type="SGD", lr=0.01, weight_decay=0.0005)


def build(name, device="cpu"):
    config = load_config(name, {"model.data_preprocessor": dict(type="ScenePreprocessor")})
    torch.manual_seed(0)
    return build_model(config.model).to(device)


def wrapper_for(model, batches=2, **settings):
    settings = (
        load_config("yolov8n").optim_wrapper | dict(effective_batch=4, accumulative_counts=batches) | settings
    )
    with DefaultScope.overwrite_default_scope("mmdefect"):
        return build_optim_wrapper(model, settings)


@pytest.fixture
def scenes():
    random = np.random.default_rng(0)
    pixels = torch.from_numpy(random.integers(256, size=(1, 64, 64), dtype=np.uint8))
    picture = Picture(pixels, np.array([[8.0, 8, 50, 40]]), np.array([1]))
    return [Augmentation(scale=0.3, translate=0.1).compose([picture], 64, random) for _ in range(4)]


@pytest.fixture
def threads():
    before = torch.get_num_threads()
    yield torch.set_num_threads
    torch.set_num_threads(before)


@pytest.mark.parametrize("entry", mmdefect.models(), ids=lambda entry: entry.name)
def test_every_parameter_is_in_exactly_one_group(entry):
    model = build_model(load_config(entry.name).model)
    groups = wrapper_for(model).optimizer.param_groups

    grouped = [id(each) for group in groups for each in group["params"]]
    assert sorted(grouped) == sorted(id(each) for each in model.parameters() if each.requires_grad)
    assert [(group["name"], group["weight_decay"] > 0) for group in groups] == [
        ("kernels", True),
        ("scales", False),
        ("biases", False),
    ]


@pytest.mark.parametrize("name", ["yolo_rdm", "dsl_yolo"])
def test_every_parameter_of_the_paper_models_trains(name, scenes):
    model = build(name)
    model.init_weights()
    model.bbox_head.assigner.topk = 84  # every cell, so that each level's box tower has positives
    before = copy.deepcopy(model.state_dict())
    adam = dict(
        type="AdamW", lr=0.01, eps=1e-30, weight_decay=0
    )  # without decay, and blind to a gradient's size
    stepper = Stepper(model, wrapper_for(model, optimizer=adam), choose_compute("cpu"))
    stepper.step(scenes)

    still = [key for key, parameter in model.named_parameters() if torch.equal(parameter, before[key])]
    assert still == []


def test_the_default_models_backbone_learns_more_slowly_than_its_head():
    config = load_config("default")
    model = build_model(config.model)
    groups = wrapper_for(model, **config.optim_wrapper | {"effective_batch": 4}).optimizer.param_groups
    rates = {id(each): group["lr"] for group in groups for each in group["params"]}

    for part, rate in (
        (model.backbone.body.blocks[2], 0.0024),
        (model.backbone.adapters, 0.008),
        (model.neck, 0.008),
    ):
        assert all(rates[id(each)] == pytest.approx(rate) for each in part.parameters())


def test_sgds_decay_follows_the_effective_batch():
    groups = wrapper_for(build("yolov8n"), optimizer=SGD, effective_batch=128).optimizer.param_groups
    assert groups[0]["weight_decay"] == 0.001


def test_lanes_sum_the_batches_gradients_as_a_plain_loop_does(scenes, threads):
    threads(1)
    plain, model = build("yolov8n"), build("yolov8n")
    for batch in (scenes[:2], scenes[2:]):
        sum(plain(**plain.data_preprocessor(batch), mode="loss").values()).backward()
    threads(2)
    stepper = Stepper(
        model, wrapper_for(model, optimizer=dict(type="SGD", lr=1, weight_decay=0), clip_grad=None), FLOAT32
    )
    stepper.step(scenes)
    stepper.lanes.close()

    assert stepper.lanes.count == 2
    for updated, original in zip(model.parameters(), plain.parameters(), strict=True):
        torch.testing.assert_close(updated, original - original.grad)


def test_a_step_never_reads_a_value_back_from_the_device(scenes):
    model = build("yolov8n", "meta")  # its tensors have no values, so any such read raises
    optimizer = wrapper_for(model, optimizer=dict(type="SGD", lr=0.01, fused=False), clip_grad=None)

    losses = Stepper(model, optimizer, Compute(torch.device("cpu"), torch.float32)).step(scenes)

    assert losses["loss"].is_meta


@pytest.mark.cuda
@pytest.mark.parametrize("name", ["yolov8n", "dsl_yolo", "yolo_rdm"])
def test_a_cuda_step_never_makes_the_host_wait(name, scenes):
    model = build(name, "cuda")
    stepper = Stepper(model, wrapper_for(model), choose_compute("cuda"))
    stepper.step(scenes)
    torch.cuda.set_sync_debug_mode("error")
    try:
        losses = stepper.step(scenes)
    finally:
        torch.cuda.set_sync_debug_mode("default")
    assert losses["loss"].isfinite()


@pytest.mark.cuda
@pytest.mark.parametrize("name", ["default_scratch", "yolov8n", "dsl_yolo", "yolo_rdm", "yolov10s"])
def test_replayed_steps_give_the_gradients_of_ordinary_ones(name, scenes, monkeypatch):
    monkeypatch.setattr(torch.backends.cudnn, "allow_tf32", False)
    crowded = [replace(each, boxes=each.boxes + np.c_[[0, 6, -6]], labels=np.arange(3)) for each in scenes]
    outcomes = []
    for fixed in (False, True):
        model = build(name, "cuda")
        optimizer = wrapper_for(model, optimizer=dict(type="SGD", lr=0, momentum=0.9), clip_grad=None)
        stepper = Stepper(model, optimizer, Compute(torch.device("cuda", 0), torch.float32), fixed=fixed)
        losses = [stepper.step(each)["loss"] for each in (scenes, scenes[::-1], crowded, scenes)]
        sums = [state["momentum_buffer"].flatten() for state in optimizer.optimizer.state.values()]
        means = [each for key, each in model.named_buffers() if key.endswith("running_mean")]
        outcomes.append([torch.stack(losses), torch.cat(sums), torch.cat(means)])

    assert stepper.replay
    for ordinary, replayed in zip(*outcomes, strict=True):
        assert (ordinary - replayed).norm() < 1e-2 * ordinary.norm()


def test_a_strangers_block_is_not_replayed():
    class Stranger(torch.nn.Identity):
        pass

    model = build("yolov8n")
    assert can_replay(model)
    model.neck.extra = Stranger()
    assert not can_replay(model)


def test_the_average_follows_running_statistics_and_replaced_tensors():
    model = torch.nn.BatchNorm2d(2)
    average = Average(model, span=1)
    model.weight.data = torch.full((2,), 5.0)
    model.running_mean += 4
    average.update(1)

    assert average.model.weight.tolist() == [3, 3]
    assert average.model.running_mean.tolist() == [2, 2]
