"""Building networks from configs: ours, changed ones, and those of an outside MMYOLO project."""

import math
import re
from pathlib import Path

import pytest
import timm
import torch
from mmengine import Config, DefaultScope
from mmengine.optim import build_optim_wrapper
from mmengine.structures import InstanceData

from mmdefect import InputError
from mmdefect.config.loading import load_config
from mmdefect.config.model_binding import bind_model, classes_of
from mmdefect.networks.baseline_heads import _within_reach
from mmdefect.networks.building import build_model
from mmdefect.networks.dense import DenseDetector
from mmdefect.registry import MODELS


def build(name, options=None, *, classes=3, size=64):
    torch.manual_seed(0)
    return build_model(bind_model(load_config(name, options).model, classes=classes, size=size))


def build_in_mmyolo(model_cfg):
    from mmyolo.registry import MODELS as STOCK

    with DefaultScope.overwrite_default_scope("mmyolo"):
        return STOCK.build(model_cfg)


def packed(*rows):
    return {"bboxes_labels": torch.tensor(rows), "img_metas": [{"batch_input_shape": (64, 64)}] * 2}


@torch.no_grad()
def test_our_yolov8n_takes_mmyolos_weights_and_gives_its_outputs(tmp_path):
    (tmp_path / "stock.py").write_text("_base_ = 'mmyolo::yolov8/yolov8_n_syncbn_fast_8xb16-500e_coco.py'")
    stock, ours = build_in_mmyolo(Config.fromfile(tmp_path / "stock.py").model), build("yolov8n", classes=80)
    ours.load_state_dict(stock.state_dict())
    images = torch.rand(2, 3, 64, 96)
    torch.testing.assert_close(ours(images), stock(images))


def test_the_manuals_examples_build_and_run(tmp_path, monkeypatch):
    manual = (Path(__file__).parents[2] / "docs" / "extending.md").read_text(encoding="utf-8")
    files = re.findall(r"```python\n(# (\w+\.py)\n.*?)```", manual, re.DOTALL)
    for text, name in files:
        (tmp_path / name).write_text(text, encoding="utf-8")
    monkeypatch.syspath_prepend(tmp_path)

    kinds = set()
    for name in [name for text, name in files if "_base_" in text]:
        config = load_config(tmp_path / name)
        model = (build_in_mmyolo if config.default_scope == "mmyolo" else build_model)(config.model)
        model.init_weights()
        losses = model(torch.rand(2, 3, 64, 64), packed([0, 1, 8, 8, 40, 50.0]), mode="loss")
        assert sum(losses.values()).isfinite()
        if "MogaNet" in str(config.model):
            with DefaultScope.overwrite_default_scope("mmyolo"):
                groups = build_optim_wrapper(model, config.optim_wrapper).optimizer.param_groups
            assert sum(len(group["params"]) for group in groups) == len(list(model.parameters()))
        kinds |= {type(module).__name__ for module in model.modules()}
    assert kinds >= {
        "MogaNet",
        "DOConv",
        "C2f_RPA",
        "C2f_DWRB",
        "SADown",
        "SPDConv",
        "LASPPF",
        "LSKA",
        "Dilated",
    }


def test_special_initial_values_survive_init_weights_without_our_builder():
    with DefaultScope.overwrite_default_scope("mmdefect"):
        model = MODELS.build(load_config("yolo_rdm").model)
    model.init_weights()
    values = dict(model.named_parameters())
    vectors = [each for name, each in values.items() if name.endswith((".scale", ".contrast"))]
    assert len(vectors) == 4 * 18
    assert all(each.eq(1e-5).all() for each in vectors)
    assert [bool(each.any()) for name, each in values.items() if name.endswith(".depthwise")] == [False] * 6
    assert values["bbox_head.head_module.reg_preds.0.2.bias"].eq(1).all()
    assert values["bbox_head.head_module.cls_preds.0.4.bias"].eq(math.log(5 / 5 / 80**2)).all()
    assert values["bbox_head.head_module.reg_preds.0.0.conv.weight"].abs().max() <= (64 * 9) ** -0.5


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("yolov8n", {"model.neck.block": {"type": "C2f_RAP"}}, "C2f_RAP is not in"),
        ("yolov8n", {"model.neck.block": [None, None]}, "`block` lists 2 configs.* list of 4"),
        ("yolov8n", {"model.neck.blocks": 3}, "unexpected keyword argument 'blocks'"),
        ("yolo_rdm", {"model.backbone.channels": [32, 60, 96, 192]}, "multiple of 8, but got 60"),
        ("yolo_rdm_mobilenetv4", {"model.backbone.model_name": "resnet81"}, "timm"),
    ],
)
def test_a_config_that_cannot_be_built_says_why(name, options, message):
    with pytest.raises(InputError, match=message):
        build(name, options)


def test_a_head_that_decodes_in_another_way_is_refused():
    with pytest.raises(InputError, match="cannot decode"):
        DenseDetector(build("yolov5n", {"model.bbox_head.bbox_coder": {"type": "YOLOXBBoxCoder"}}))


@pytest.mark.parametrize("name", ["yolov5n", "yolov6s", "ssd"])
def test_binding_forgets_earlier_bindings_and_leaves_its_source_alone(name):
    source = load_config(name).model
    bound = bind_model(source, classes=2, size=320)
    assert bind_model(bind_model(source, classes=9, size=64), classes=2, size=320) == bound
    assert (classes_of(source), classes_of(bound)) == (6, 2)
    assert "'num_classes': 6" not in str(bound)


@pytest.mark.parametrize("name", ["yolov5n", "yolov7_tiny"])
def test_anchors_and_loss_weights_follow_size_and_classes(name):
    coco, small = (build(name, classes=n, size=px).bbox_head for n, px in ((80, 640), (4, 160)))
    torch.testing.assert_close(small.priors_base_sizes * 4, coco.priors_base_sizes)
    assert (coco.loss_cls.loss_weight, coco.loss_obj.loss_weight) == (0.5, 1)
    assert (small.loss_cls.loss_weight, small.loss_obj.loss_weight) == (0.5 / 20, 1 / 16)


@pytest.mark.parametrize("name", ["yolov5n", "yolov7_tiny"])
def test_a_scratch_that_fits_no_anchor_is_not_learnt_as_background(name):
    losses = build(name)(torch.rand(2, 3, 64, 64), packed([0, 1, 30, 2, 31, 62.0]), mode="loss")
    assert losses["loss_bbox"] > 0


def test_only_boxes_out_of_every_anchors_reach_are_resized():
    truth = torch.tensor([[0, 1, 10, 10, 30, 50], [1, 2, 50, 0, 51, 100.0]])
    resized = _within_reach(truth, torch.tensor([[10, 10], [20, 60.0]]), 4)
    assert resized.tolist() == [[0, 1, 10, 10, 30, 50], [1, 2, 48, 0, 53, 100]]


def test_yolov5s_loss_leaves_the_truth_alone():
    truth = packed([0, 1, 8, 8, 40, 50.0])
    build("yolov5n")(torch.rand(2, 3, 64, 64), truth, mode="loss")
    assert truth["bboxes_labels"].tolist() == [[0, 1, 8, 8, 40, 50]]


def test_yolov6s_stem_trains_on_channels_last_images():
    conv = build("yolov6s").backbone.stem.rbr_1x1.conv.to(memory_format=torch.channels_last)
    images = torch.rand(2, 3, 224, 224).contiguous(memory_format=torch.channels_last)
    conv(images).mean().backward()  # upstream's stem crashes here
    torch.testing.assert_close(
        conv.weight.grad[0].flatten() * 32, images[:, :, ::2, ::2].mean((0, 2, 3)), atol=1e-3, rtol=0
    )


def test_yolov10s_heads_start_alike_and_only_one_trains_the_neck():
    head = build("yolov10s").bbox_head
    head.init_weights()
    torch.testing.assert_close(head.head_module.state_dict(), head.one_to_many.head_module.state_dict())
    assert (head.assigner.topk, head.one_to_many.assigner.topk) == (1, 10)

    maps = [torch.randn(2, 128 << level, 8 >> level, 8 >> level, requires_grad=True) for level in range(3)]
    totals = [
        sum(each.loss(maps, packed([0, 1, 8, 8, 40, 50.0])).values()) for each in (head, head.one_to_many)
    ]
    assert totals[0] > totals[1]
    torch.testing.assert_close(*(torch.autograd.grad(total, maps) for total in totals))


@torch.no_grad()
def test_yolov10_predicts_its_best_300_without_suppression():
    head = build("yolov10s", {"model.test_cfg.score_thr": 0}).bbox_head.eval()
    logits = [torch.randn(1, 3, 16 >> level, 16 >> level) for level in range(3)]
    sides = [torch.full((1, 4, *level.shape[2:]), 15.0) for level in logits]  # all boxes nearly alike
    (result,) = head.predict_by_feat(
        logits, sides, batch_img_metas=[dict(ori_shape=(128, 128), scale_factor=(1, 1))]
    )
    torch.testing.assert_close(
        result.scores, torch.cat([each.flatten() for each in logits]).sigmoid().topk(300).values
    )


def test_retinanets_focal_loss_needs_no_compiled_op_on_cuda(monkeypatch):
    from mmdet.models import FocalLoss

    class OnCuda(torch.Tensor):
        is_cuda = True

    logits, labels = torch.randn(6, 3), torch.tensor([0, 1, 2, 3, 3, 3])
    expected = FocalLoss()(logits, labels)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    ours = MODELS.build(load_config("retinanet").model.bbox_head.loss_cls)
    assert ours(logits.as_subclass(OnCuda), labels) == expected
    with pytest.raises(NotImplementedError):
        FocalLoss()(logits.as_subclass(OnCuda), labels)


def test_ssd_learns_from_good_parts_and_refuses_to_train_on_one_image():
    model = build("ssd")
    logits = [torch.zeros(1, 4 * anchors, 1, 1) for anchors in model.bbox_head.num_base_priors]
    nothing = InstanceData(bboxes=torch.zeros(0, 4), labels=torch.zeros(0, dtype=torch.long))
    losses = model.bbox_head.loss_by_feat(
        logits, logits, [nothing], [dict(img_shape=(300, 300), pad_shape=(300, 300))]
    )
    assert losses["loss_cls"][0].item() == pytest.approx(3 * math.log(4))
    with pytest.raises(InputError, match="--batch of at least 2"):
        model.neck([torch.zeros(1, 1024, 38, 38)])


def test_a_pretrained_backbone_reads_its_weights_only_when_initialised_and_keeps_the_first_frozen(tmp_path):
    model = build("default", {"model.backbone.weights": str(tmp_path)})
    with pytest.raises(InputError, match="no backbone weights"):
        model.backbone.init_weights()
    torch.save(timm.create_model("test_resnet").state_dict(), tmp_path / "pytorch_model.bin")
    with pytest.raises(InputError, match="does not hold the weights of mobilenetv4"):
        model.backbone.init_weights()
    published = timm.create_model(model.backbone.model_name)
    torch.save(published.state_dict(), tmp_path / "pytorch_model.bin")

    model.init_weights()

    body = model.train().backbone.body
    torch.testing.assert_close(body.blocks.state_dict(), published.blocks.state_dict())
    assert not (body.conv_stem.weight.requires_grad or body.bn1.training)
    assert all(each.requires_grad for each in body.blocks[1].parameters())


@torch.no_grad()
@pytest.mark.parametrize("axis", [0, 1], ids=["across", "down"])
def test_with_flips_a_mirror_image_gets_the_mirrored_answer(axis):
    model, images = build("default_scratch", {"model.test_cfg.flips": True}), torch.rand(1, 3, 64, 96)
    model.train()  # fresh running statistics would let every cell give the same answer
    dense = DenseDetector(model)

    (boxes, scores), (mirrored, same) = dense(images), dense(images.flip(3 - axis))

    mirrored[..., [axis, axis + 2]] = images.shape[3 - axis] - mirrored[..., [axis + 2, axis]]
    gaps = torch.cdist(
        torch.cat([boxes, 1000 * scores], 2)[0].double(), torch.cat([mirrored, 1000 * same], 2)[0].double()
    )
    assert gaps.amin(1).max() < 0.05 < gaps.diagonal().median()
    with pytest.raises(InputError, match="Leave it out"):
        DenseDetector(build("yolov5n", {"model.test_cfg.flips": True}))


def test_without_the_hub_the_message_says_how_to_go_on(monkeypatch, tmp_path):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    with pytest.raises(InputError, match=r"model\.backbone\.weights=.*default_scratch"):
        build("default").backbone.init_weights()
