"""What must hold for each shipped network. Each is built once, for all of these tests."""

import copy
import hashlib
import json
import math
from dataclasses import dataclass
from pathlib import Path

import pytest
import torch
from mmcv.cnn import ConvModule
from mmdet.structures import DetDataSample
from mmengine import ConfigDict
from mmengine.structures import InstanceData
from torch import nn

import mmdefect
from mmdefect.config.loading import load_config
from mmdefect.config.model_binding import bind_model
from mmdefect.data.preprocessing import Preprocessing
from mmdefect.engine.onnx_graph import to_onnx
from mmdefect.engine.profiling import count_gflops, count_parameters
from mmdefect.geometry.suppression import Suppression
from mmdefect.layers import fold
from mmdefect.line.bundle import Bundle, Manifest
from mmdefect.line.engines import open_engine
from mmdefect.networks.building import build_model
from mmdefect.networks.dense import DenseDetector

# Classes, parameters in training, parameters folded, GFLOPs. None: no published figure to hold us to.
SIZES = {
    "default_scratch": (6, None, None, None),
    "yolov8n": (6, 3_012_002, 3_006_802, 8.087),
    "dsl_yolo": (6, 4_231_810, 4_209_554, 10.208),
    "dsl_yolo_d": (6, 2_730_434, 2_708_658, 7.659),
    "dsl_yolo_s": (6, 4_240_482, 4_234_802, 10.420),
    "dsl_yolo_l": (6, 3_284_898, 3_279_698, 8.303),
    "dsl_yolo_ds": (6, 3_958_914, 3_936_658, 9.992),
    "dsl_yolo_dl": (6, 3_003_330, 2_981_554, 7.875),
    "dsl_yolo_sl": (6, 4_513_378, 4_507_698, 10.636),
    "yolo_rdm": (5, 4_688_433, 4_644_145, 17.215),
    "yolo_rdm_baseline": (5, 2_691_167, 2_685_327, 6.824),
    "yolo_rdm_saconv": (5, 3_590_969, 3_586_393, 9.269),
    "yolo_rdm_ghost": (5, 1_719_923, 1_715_035, 5.040),
    "yolo_rdm_mobilenetv4": (5, 5_704_431, 5_688_303, 10.076),
    "yolo_rdm_doconv": (5, 2_706_719, 2_685_327, 6.824),
    "yolo_rdm_doconv_rpa": (5, 3_084_679, 3_038_231, 7.524),
    "yolo_rdm_moganet": (5, 4_294_921, 4_291_241, 16.515),
    "yolov3": (6, 61_550_659, 61_524_355, None),
    "yolov5n": (6, None, 1_767_283, None),
    "yolov5s": (6, None, 7_026_307, None),
    "yolov5su": (5, None, 9_113_455, None),
    "yolov6s": (5, 18_835_163, None, None),
    "yolov7": (6, 37_223_526, None, None),
    "yolov7_tiny": (6, 6_028_518, None, None),
    "yolov8s": (5, None, 11_127_503, None),
    "yolov9s": (5, 7_289_327, 7_169_007, 26.733),
    "yolov10s": (5, 8_070_206, 8_038_814, 24.455),
    "retinanet": (5, None, 32_257_489, None),
    "ssd": (5, None, 13_543_468, None),
}


@dataclass
class Subject:
    name: str
    model: nn.Module
    folded: nn.Module
    classes: int
    fixed_size: int | None
    starts_from_defaults: bool

    def images(self, count, size_hw):
        size_hw = (self.fixed_size,) * 2 if self.fixed_size else size_hw
        return torch.rand(count, 3, *size_hw).contiguous(memory_format=torch.channels_last)


def has_default_weights(conv):
    bound = 1 / math.sqrt(conv.weight[0].numel())
    return 0.5 * bound < conv.weight.abs().max() <= bound * 1.001


@pytest.fixture(scope="module", params=SIZES)
@torch.no_grad()
def subject(request):
    torch.manual_seed(0)
    config, classes = load_config(request.param), SIZES[request.param][0]
    model = build_model(bind_model(config.model, classes=classes, size=96))
    model.init_weights()
    units = [unit for unit in model.modules() if isinstance(unit, ConvModule) and unit.with_norm]
    starts_from_defaults = all(has_default_weights(unit.conv) for unit in units)
    # Fresh norms and kernels of zeros would let a wrong fold or a cut gradient pass.
    for parameter in model.parameters():
        if parameter.dim() == 1 or not parameter.any():
            parameter.add_(torch.randn_like(parameter) * (0.1 if parameter.dim() == 1 else 0.01))
    for norm in model.modules():
        if isinstance(norm, nn.BatchNorm2d):
            norm.running_mean.normal_(0, 0.1)
            norm.running_var.uniform_(0.7, 1.3)
    model.to(memory_format=torch.channels_last).eval()
    return Subject(request.param, model, fold(model), classes, config.get("fixed_size"), starts_from_defaults)


def truth_for(subject, images, rows):
    truth = torch.tensor(rows).reshape(-1, 6)
    meta = dict.fromkeys(("batch_input_shape", "img_shape", "pad_shape"), tuple(images.shape[2:]))
    if type(subject.model).__name__ == "YOLODetector":
        return {"bboxes_labels": truth, "img_metas": [meta] * len(images)}
    owns = [truth[truth[:, 0] == image] for image in range(len(images))]
    instances = [InstanceData(bboxes=own[:, 2:], labels=own[:, 1].long()) for own in owns]
    return [DetDataSample(metainfo=meta, gt_instances=each) for each in instances]


def test_every_baseline_and_ablation_is_covered():
    folders = ("baselines", "ablations")
    assert {entry.name for entry in mmdefect.models() if entry.config.parent.name in folders} <= set(SIZES)


def test_size_is_the_published_one(subject):
    _, training, folded, gflops = SIZES[subject.name]
    assert training in (None, count_parameters(subject.model))
    assert folded in (None, count_parameters(subject.folded))
    if gflops:
        assert count_gflops(subject.folded, 640) == pytest.approx(gflops, abs=0.001)


def layout(model):
    shapes = sorted((name, list(tensor.shape)) for name, tensor in model.state_dict().items())
    return hashlib.sha256(json.dumps(shapes).encode()).hexdigest()[:16]


def test_tensors_have_the_names_and_shapes_that_stored_checkpoints_have(subject):
    stored = json.loads((Path(__file__).parents[1] / "stored" / "format_1" / "layouts.json").read_text())
    assert layout(subject.model) == stored[subject.name]


def test_convolution_units_start_from_the_same_distribution_in_all_models(subject):
    assert subject.starts_from_defaults


@torch.no_grad()
def test_folding_keeps_the_heads_outputs(subject):
    images = subject.images(1, (32, 96))
    torch.testing.assert_close(subject.folded(images), subject.model(images), atol=1e-5, rtol=1e-5)


@torch.no_grad()
def test_dense_decoding_is_upstreams(subject):
    images = subject.images(1 if subject.fixed_size else 2, (64, 96))
    dense, head = DenseDetector(subject.folded), subject.folded.bbox_head
    features = [level + torch.randn_like(level) for level in dense.features(images)]
    boxes, scores = dense.decode(features)

    size_hw = tuple(images.shape[2:])
    metas = [dict(img_shape=size_hw, ori_shape=size_hw, scale_factor=(1, 1))] * len(images)
    everything = ConfigDict(score_thr=-1, nms_pre=10**6, max_per_img=10**6, multi_label=True)
    results = head.predict_by_feat(*head(features), batch_img_metas=metas, cfg=everything, with_nms=False)
    for own_boxes, own_scores, result in zip(boxes, scores, results, strict=True):
        if subject.name != "yolov3":  # the only head that upstream does not clip
            own_boxes = own_boxes.clamp(min=0).minimum(torch.tensor(size_hw[::-1] * 2))
        assert len(result) == own_scores.numel()
        for index in torch.randint(len(result), (40,)):  # upstream sorts them, so each must be looked up
            same_score = own_scores[:, result.labels[index]].isclose(result.scores[index], rtol=1e-4, atol=0)
            assert (own_boxes[same_score] - result.bboxes[index]).abs().amax(1).min() < 1e-2
    assert dense.needs_suppression == (subject.name != "yolov10s")

    with torch.autocast("cpu", torch.bfloat16):
        rough_boxes, rough_scores = dense.decode([level.bfloat16() for level in features])
    assert rough_boxes.dtype == rough_scores.dtype == torch.float32
    assert (rough_boxes - boxes).abs().median() < 0.5


@pytest.mark.parametrize("defective", [True, False], ids=["defective", "good"])
def test_a_replica_gets_a_finite_loss_and_a_gradient_for_every_parameter(subject, defective):
    replica = copy.deepcopy(subject.model).train()
    images = subject.images(2, (64, 64))
    rows = [[0, 1, 4, 6, 60, 58], [0, 0, 10, 30, 26, 50], [0, 2, 40, 8, 47, 16.0]] if defective else []
    with torch.autocast("cpu", torch.bfloat16):
        total, losses = replica.parse_losses(replica(images, truth_for(subject, images, rows), mode="loss"))
    total.backward()

    assert all(loss.dtype == torch.float32 for loss in losses.values())
    assert 0 < total < math.inf
    gradients = {name: parameter.grad for name, parameter in replica.named_parameters()}
    assert [name for name, gradient in gradients.items() if gradient is None] == []
    assert torch.nn.utils.get_total_norm(gradients.values()).isfinite()
    kernels = [
        name for name, gradient in gradients.items() if gradient.dim() > 1 and name.startswith("backbone")
    ]
    assert [name for name in kernels if not gradients[name].any()] == []


@pytest.mark.slow
@torch.no_grad()
def test_the_exported_graph_takes_grey_images_of_another_shape(subject):
    dense, size = DenseDetector(subject.folded), subject.fixed_size
    preprocessing = Preprocessing(size or 64, square=bool(size))
    manifest = Manifest(1, (), preprocessing, Suppression(), (64, 64, 3), "float32", {}, {}, {})
    bundle = Bundle(manifest, to_onnx(dense, preprocessing), None)
    pixels = (255 * subject.images(1, (96, 160))[:, :1]).byte()

    expected = [each[0] for each in dense(pixels.expand(-1, 3, -1, -1) / 255)]

    for engine in ("openvino", "onnxruntime"):
        outputs = open_engine(bundle, engine).run(pixels[0].permute(1, 2, 0).numpy())
        torch.testing.assert_close(list(map(torch.from_numpy, outputs)), expected, atol=2e-3, rtol=1e-3)


@pytest.mark.cuda
@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_a_step_and_decoding_run_on_cuda_without_compiled_ops(subject, dtype):
    replica, images = copy.deepcopy(subject.model).cuda().train(), subject.images(2, (64, 64)).cuda()
    with torch.device("cuda"):
        truth = truth_for(subject, images, [[0, 1, 4, 6, 60, 58.0]])
    with torch.autocast("cuda", dtype):
        total, _ = replica.parse_losses(replica(images, truth, mode="loss"))
        outputs = DenseDetector(fold(replica))(images)
    total.backward()
    assert all(each.isfinite().all() for each in (total, *outputs))
