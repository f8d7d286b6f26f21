"""Ultralytics' pose loss, with a choice of the term for joint positions and with unlabelled people left out."""

from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits
from ultralytics.utils.loss import v8PoseLoss
from ultralytics.utils.ops import xywh2xyxy
from ultralytics.utils.tal import make_anchors

from thermdata.train.settings import Loss

CROWD = 1
"""The class that carries a crowd region through augmentation. People are class 0."""

_TENTHS = 10
"""A person is about ten cells across, so `scaled_l1` weighs about as much as `l1`."""


class PoseLoss(v8PoseLoss):  # type: ignore[misc]
    """Equal to Ultralytics' own for `oks` where every person has joints."""

    def __init__(self, model: Any, weights: Loss) -> None:
        super().__init__(model)
        self.weights = weights
        self.oks_loss, self.keypoint_loss = self.keypoint_loss, self.position_loss  # type: ignore[has-type]
        self.bce = self._presence_loss

    def position_loss(self, predicted: Tensor, actual: Tensor, labelled: Tensor, areas: Tensor) -> Tensor:
        """The mean over n people of the mean over their labelled joints.

        predicted, actual: (n, 17, 3), x and y first. labelled: (n, 17). areas: (n, 1).
        """
        offsets = (predicted - actual)[..., :2]
        l1 = self.weights.l1 + self.weights.scaled_l1 * _TENTHS / areas.sqrt().clamp(min=1)[..., None]
        distances = (l1 * offsets.abs() + self.weights.l2 * offsets.square()).sum(2)
        distance = ((distances * labelled).sum(1) / labelled.sum(1)).mean()
        oks: Tensor = self.oks_loss(predicted, actual, labelled, areas)
        return self.weights.oks * oks + distance

    def loss(self, preds: dict[str, Any], batch: dict[str, Any]) -> Any:
        crowd = batch["cls"].view(-1) == CROWD
        self._in_crowd = self._cells_inside(batch["bboxes"][crowd], batch["batch_idx"][crowd], preds["feats"])
        labels = {key: batch[key][~crowd] for key in ("cls", "bboxes", "keypoints", "batch_idx")}
        # Decoded in 16 bits, joints would be rounded by up to 2 px.
        exact = {key: preds[key].float() for key in ("boxes", "scores", "kpts")}
        with torch.autocast(self.device.type, enabled=False):
            return super().loss(exact | {"feats": [grid[:, :1].float() for grid in preds["feats"]]}, labels)

    def calculate_keypoints_loss(self, cells: Tensor, assigned: Tensor, keypoints: Tensor, *rest: Tensor) -> Any:
        """Skip the cells assigned to a box without joints, which would learn that all 17 are absent."""
        posed = (keypoints[..., 2] != 0).any(2).gather(1, assigned)
        return super().calculate_keypoints_loss(cells & posed, assigned, keypoints, *rest)

    def _presence_loss(self, logits: Tensor, targets: Tensor) -> Tensor:
        """In a crowd, only the cells assigned to a labelled person are judged."""
        judged = (targets > 0) | ~self._in_crowd[..., None]
        return binary_cross_entropy_with_logits(logits, targets, reduction="none") * judged

    def _cells_inside(self, boxes: Tensor, images: Tensor, grids: list[Tensor]) -> Tensor:
        """(images, cells): whose centre lies in one of the boxes, which are normalised centres and sizes."""
        centres, strides = make_anchors(grids, self.stride)
        count, _, rows, columns = grids[0].shape
        centres = centres * strides / (centres.new_tensor([columns, rows]) * self.stride[0])
        corners = xywh2xyxy(boxes)[:, None]
        inside = ((centres >= corners[..., :2]) & (centres <= corners[..., 2:])).all(2)
        return torch.zeros(count, len(centres), device=self.device).index_add(0, images.long(), inside.float()) > 0
