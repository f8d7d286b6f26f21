"""The pose loss with a weight for each joint, and a position term that keeps pulling on joints that are far off."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy
from torch.nn.utils.rnn import pad_sequence
from ultralytics.cfg import get_cfg

from thermdata.pose.oks import SPREAD
from thermdata.pose.people import BODY_SHARE_OF_BOX
from thermdata.pose.skeleton import BODY
from thermdata.train.labelling.examples import CONFIDENCE, LOOSE, UNKNOWN, WEIGHT
from thermdata.train.labelling.tiles import Canvas
from thermdata.train.losses import PoseLoss, Targets
from thermdata.train.settings import Loss

_GAINS = {"box": 7.5, "dfl": 1.5, "cls": 1.0, "pose": 8.0, "kobj": 1.0}
_DEAD_ZONE = 0.4
"""A loose joint is hardly pulled within this error. A drag begins at 0.57."""


class LabellingLoss(PoseLoss):
    def __init__(self, model: Any) -> None:
        model.args = get_cfg(overrides=_GAINS)
        super().__init__(model, Loss())
        self._spread = torch.tensor(BODY_SHARE_OF_BOX * SPREAD / 2, dtype=torch.float32, device=self.device)

    def of_canvases(self, outputs: dict[str, Any], canvases: Sequence[Canvas]) -> Tensor:
        size = np.array(canvases[0].image.shape[1::-1])
        # A row of zeros stands for nobody, so a canvas has a row even when it is empty.
        boxes = [np.vstack([one.boxes, one.ignored, np.zeros(4)]) / np.tile(size, 2) for one in canvases]
        joints = [
            np.pad(one.joints, [(0, len(one.ignored) + 1), (0, 0), (0, 0)]) / (*size, 1, 1, 1) for one in canvases
        ]
        crowd = [np.repeat([0, 1, 0], [len(one.boxes), len(one.ignored), 1])[:, None] for one in canvases]
        padded = (
            pad_sequence([torch.from_numpy(rows).float() for rows in part], batch_first=True).to(self.device)
            for part in (boxes, joints, crowd)
        )
        used = torch.ones(len(canvases), 1, 1, dtype=torch.bool, device=self.device)
        return self.compute(outputs, Targets(*padded, used))[0].sum() / len(canvases)  # type: ignore[call-arg]

    def joint_terms(
        self, offsets: Tensor, logits: Tensor, actual: Tensor, areas: Tensor, shares: Tensor
    ) -> tuple[Tensor, Tensor]:
        errors = (offsets.square().sum(2) / (areas.clamp(min=0.1) * self._spread) + 0.005).sqrt()  # KS is exp(−e² / 2).
        firm = torch.log1p(2 * errors)
        loose = torch.log1p(2 * (errors - _DEAD_ZONE).relu()) + 0.1 * firm
        position = (firm.lerp(loose, actual[..., LOOSE]) * actual[..., WEIGHT]).sum(1) / int(BODY.sum())
        wanted = actual[..., CONFIDENCE]
        confidence = (cross_entropy(logits, wanted.clamp(min=0), reduction="none") * (wanted != UNKNOWN)).mean(1)
        return position @ shares, confidence @ shares
