import pytest
import torch
from mmengine import DefaultScope

from mmdefect.config.loading import load_config
from mmdefect.registry import MODELS


def build_head(kind="TaskAlignedHead", assigner=None, **options):
    config = load_config("yolov8n").model
    config.train_cfg.assigner = assigner or {**config.train_cfg.assigner, **options}
    config.bbox_head.update(type=kind, train_cfg=config.train_cfg)
    with DefaultScope.overwrite_default_scope("mmdefect"):
        head = MODELS.build(config.bbox_head)
    head.init_weights()
    return head.train()


def maps(size, images=2):
    return [torch.randn(images, 8 * stride, size // stride, size // stride) for stride in (8, 16, 32)]


def packed(rows, images=2):
    return {"bboxes_labels": torch.tensor(rows).reshape(-1, 6).float(), "img_metas": [{}] * images}


@pytest.mark.parametrize("seed", range(4))
def test_loss_and_gradients_equal_mmyolos_without_the_rescue(seed):
    torch.manual_seed(seed)
    ours = build_head(min_target=0)
    corners = torch.rand(8, 2) * 50
    truth = torch.cat(
        [
            torch.arange(8)[:, None] // 4,
            torch.randint(6, (8, 1)),
            corners,
            corners + 40 + 35 * torch.rand(8, 2),
        ],
        1,
    )
    for tower in ours.head_module.reg_preds:  # boxes near the truth's size, so that cells are contested
        tower[-1].bias.data = -torch.arange(16.0).repeat(4) / 3
    stock = build_head(
        "YOLOv8Head", dict(type="BatchTaskAlignedAssigner", num_classes=6, use_ciou=True, topk=10, alpha=0.5)
    )
    stock.load_state_dict(ours.state_dict())
    features = maps(128)

    losses = [head.loss(features, packed(truth.tolist())) for head in (ours, stock)]
    for each in losses:
        sum(each.values()).backward()

    torch.testing.assert_close(*losses, rtol=1e-4, atol=1e-5)
    assert losses[0]["loss_bbox"] > 0.1
    for mine, theirs in zip(ours.parameters(), stock.parameters(), strict=True):
        torch.testing.assert_close(mine.grad, theirs.grad, rtol=1e-3, atol=1e-4)


@pytest.mark.parametrize(
    "box", [(14, 10, 17, 210), (15.5, 30, 16.5, 80), (40, 40, 48, 48), (61, 61, 64, 64)], ids=str
)
def test_thin_and_tiny_boxes_teach_a_fresh_network(box):
    torch.manual_seed(0)
    features, truth = maps(224), packed([[0, 2, *box]])

    assert build_head(min_target=0).loss(features, truth)["loss_bbox"] < 1e-3
    assert build_head().loss(features, truth)["loss_bbox"] > 1


def test_a_large_box_is_assigned_as_before():
    torch.manual_seed(0)
    rescuing, stock = build_head(), build_head(min_target=0)
    stock.load_state_dict(rescuing.state_dict())
    features, truth = maps(224), packed([[1, 0, 32, 32, 192, 192]])

    torch.testing.assert_close(rescuing.loss(features, truth), stock.loss(features, truth), rtol=1e-2, atol=0)


def test_a_long_hairline_gets_cells_that_can_reach_both_its_ends():
    head = build_head()
    priors = torch.cat(
        head.prior_generator.grid_priors([(80, 80), (40, 40), (20, 20)], device="cpu", with_stride=True)
    )
    wanted = torch.tensor([45.0, 20, 48, 620])
    centres, reach = priors[:, :2], 15 * priors[:, 2:]
    # The best box that each cell can express: it holds the cell's centre, and reaches 15 strides.
    best = torch.cat(
        [wanted[:2].clamp(centres - reach, centres), wanted[2:].clamp(centres, centres + reach)], 1
    )

    cells, _, weights = head.assigner(
        best[None], torch.zeros(1, len(priors), 6), priors, torch.tensor([[0, 0, *wanted]])
    )

    assert best[cells[weights.argmax()]].tolist() == wanted.tolist()


def test_good_parts_alone_give_a_class_loss_and_gradients_everywhere():
    head = build_head()
    losses = head.loss(maps(64), packed([]))
    sum(losses.values()).backward()

    assert losses["loss_cls"] > 0 and losses["loss_bbox"] == 0
    assert all(parameter.grad.isfinite().all() for parameter in head.parameters())
