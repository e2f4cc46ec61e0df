"""YOLOv10's pair of heads (Wang et al., 2024), which makes suppression unnecessary."""

from collections.abc import Sequence
from typing import Any

from mmengine import ConfigDict
from mmengine.structures import InstanceData
from torch import Tensor

from mmdefect.networks.task_aligned_head import TaskAlignedHead
from mmdefect.registry import MODELS


@MODELS.register_module()
class OneToOneHead(TaskAlignedHead):
    """Learns one location for each box from detached maps, and predicts alone. Takes YOLOv8's arguments.

    A twin, ``one_to_many``, trains the rest of the network with the assigner as configured.
    """

    needs_suppression = False

    def __init__(self, train_cfg: ConfigDict | None = None, **arguments: Any) -> None:
        single = train_cfg and ConfigDict(train_cfg, assigner={**train_cfg["assigner"], "topk": 1})
        super().__init__(train_cfg=single, **arguments)
        self.one_to_many = TaskAlignedHead(train_cfg=train_cfg, **arguments)

    def init_weights(self) -> None:
        super().init_weights()
        self.head_module.load_state_dict(self.one_to_many.head_module.state_dict())

    def loss(self, x: Sequence[Tensor], batch_data_samples: list | dict) -> dict[str, Tensor]:
        """Return the sums of both heads' losses."""
        single = super().loss([level.detach() for level in x], batch_data_samples)
        return {
            name: loss + single[name] for name, loss in self.one_to_many.loss(x, batch_data_samples).items()
        }

    def predict_by_feat(
        self, *maps: Any, cfg: ConfigDict | None = None, **options: Any
    ) -> list[InstanceData]:
        """Keep the ``max_per_img`` best pairs of location and class, without suppression."""
        settings = cfg or self.test_cfg
        options.update(cfg=ConfigDict({**settings, "nms_pre": settings["max_per_img"]}), with_nms=False)
        return super().predict_by_feat(*maps, **options)
