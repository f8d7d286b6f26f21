"""Ultralytics' pose loss, with a choice of the term for joint positions and with unlabelled people left out.

No tensor's shape here depends on which cells are assigned to people, so that a CUDA graph can capture it.
"""

from functools import cache
from typing import Any, NamedTuple, Self

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy
from ultralytics.utils.loss import v8PoseLoss
from ultralytics.utils.metrics import bbox_iou
from ultralytics.utils.ops import xywh2xyxy
from ultralytics.utils.tal import bbox2dist, make_anchors

from thermdata.train.settings import Loss

CROWD = 1
"""The class that carries a crowd region through augmentation. People are class 0."""
UNKNOWN = -1
"""The visibility of a pseudo-labelled joint that the teacher wasn't sure of. It teaches neither place nor absence."""

_TENTHS = 10
"""A person is about ten cells across, so `scaled_l1` weighs about as much as `l1`."""


class Targets(NamedTuple):
    """The labels of b images, padded with zeros to m people each, in coordinates from 0 to 1."""

    boxes: Tensor
    """(b, m, 4): corners."""
    joints: Tensor
    """(b, m, 17, 3): x, y and visibility."""
    crowd: Tensor
    """(b, m, 1): 1 for a crowd region."""
    used: Tensor
    """(b, 1, 1): false for an image that only fills the batch."""

    @classmethod
    def of(cls, batch: dict[str, Any], count: int, shape: tuple[int, int] | None = None) -> Self:
        """Pad Ultralytics' flat lists for `count` images. `shape` is b and m, by default the least."""
        images = batch["batch_idx"].long()
        shape = shape or (count, max(int(images.bincount(minlength=1).max()), 1))
        places = images, torch.arange(len(images), device=images.device) - torch.searchsorted(images, images)
        rows = xywh2xyxy(batch["bboxes"]), batch["keypoints"], (batch["cls"].view(-1, 1) == CROWD).float()
        boxes, joints, crowd = (row.new_zeros(*shape, *row.shape[1:]).index_put_(places, row) for row in rows)
        return cls(boxes, joints, crowd, torch.arange(shape[0], device=images.device).view(-1, 1, 1) < count)


class PoseLoss(v8PoseLoss):  # type: ignore[misc]
    """Equal to Ultralytics' own for `oks` where every person has joints."""

    def __init__(self, model: Any, weights: Loss) -> None:
        super().__init__(model)
        self.weights = weights

    def loss(self, preds: dict[str, Any], batch: dict[str, Any]) -> tuple[Tensor, dict[str, Tensor]]:
        return self.compute(preds, Targets.of(batch, len(preds["scores"])))

    def compute(self, outputs: dict[str, Any], labels: Targets) -> tuple[Tensor, dict[str, Tensor]]:
        """The five loss terms summed over the batch, and their means by name for the log."""
        with torch.autocast(self.device.type, enabled=False):  # In 16 bits, joints would be rounded by up to 2 px.
            box, pose, confidence, presence, sides = self._terms(outputs, labels)
        gain = self.hyp
        terms = torch.stack(
            [box * gain.box, pose * gain.pose, confidence * gain.kobj, presence * gain.cls, sides * gain.dfl]
        )
        return terms * labels.used.sum(), dict(zip(self.loss_names, terms.detach(), strict=True))

    def position_loss(self, predicted: Tensor, actual: Tensor, labelled: Tensor, areas: Tensor) -> Tensor:
        """The loss on joint positions, averaged over each person's labelled joints and then over those who have any.

        predicted, actual: (n, 17, 2). labelled: (n, 17). areas: (n, 1).
        """
        offsets = (predicted - actual) * labelled[..., None]
        l1 = self.weights.l1 + self.weights.scaled_l1 * _TENTHS / areas.sqrt().clamp(min=1)[..., None]
        distances = (l1 * offsets.abs() + self.weights.l2 * offsets.square()).sum((1, 2)) / labelled.sum(1).clamp(min=1)
        oks: Tensor = self.keypoint_loss(offsets, torch.zeros_like(offsets), labelled, areas) * len(offsets)
        return (self.weights.oks * oks + distances.sum()) / labelled.any(1).sum().clamp(min=1)

    def joint_terms(
        self, offsets: Tensor, logits: Tensor, actual: Tensor, areas: Tensor, shares: Tensor
    ) -> tuple[Tensor, Tensor]:
        """The terms for joints' positions and confidences at n cells, whose (n,) `shares` weigh only boxes here.

        offsets: (n, 17, 2), in cells. logits: (n, 17). actual: (n, 17, …), as in `Targets`. areas: (n, 1).
        """
        labelled = actual[..., 2] > 0
        posed = labelled.any(1)  # A box without joints would teach that all 17 are absent.
        errors = (cross_entropy(logits, labelled.float(), reduction="none") * (actual[..., 2] != UNKNOWN)).mean(1)
        position = self.position_loss(offsets, torch.zeros_like(offsets), labelled, areas)
        return position, (errors * posed).sum() / posed.sum().clamp(min=1)

    def _terms(self, outputs: dict[str, Any], labels: Targets) -> tuple[Tensor, ...]:
        shapes = tuple(grid.shape[2:] for grid in outputs["feats"])
        centres, strides, size = _cells(shapes, tuple(self.assigner.stride), self.device)
        logits, sides, joints = (outputs[name].transpose(1, 2) for name in ("scores", "boxes", "kpts"))
        logits, boxes, points = logits.float(), labels.boxes * size.repeat(2), centres * strides
        people = boxes * (1 - labels.crowd)
        with torch.no_grad():
            found = self.bbox_decode(centres, sides.float().contiguous()) * strides
            present = (people.sum(2, keepdim=True) > 0).float()
            _, wanted, quality, assigned, owners = self.assigner(
                logits.sigmoid(), found, points, torch.zeros_like(present), people, present
            )
        total = quality.sum().clamp(min=1)

        # In a crowd, only the cells assigned to a labelled person count.
        crowds = (boxes * labels.crowd)[:, :, None]
        in_crowd = ((points >= crowds[..., :2]) & (points <= crowds[..., 2:])).all(3).any(1)[..., None]
        counted = ((quality > 0) | ~in_crowd) & labels.used
        presence = (cross_entropy(logits, quality, reduction="none") * counted).sum() / total

        # The other terms need only the assigned cells. Cells of zero weight pad them to a fixed number.
        cells = assigned.float().topk(min(boxes.shape[1] * self.assigner.topk, len(centres))).indices
        image, cell = torch.arange(cells.numel(), device=self.device) // cells.shape[1], cells.flatten()
        centre, stride, weight = centres[cell], strides[cell], quality[image, cell]
        box, sides = wanted[image, cell] / stride, _gather(sides, cells)
        overlap = bbox_iou(self.bbox_decode(centre, sides[None])[0], box, xywh=False, CIoU=True)
        dfl = self.bbox_loss.dfl_loss(sides.view(-1, self.reg_max), bbox2dist(centre, box, self.reg_max - 1))

        actual = labels.joints[image, owners[image, cell]] * assigned[image, cell, None, None]
        predicted = _gather(joints, cells).view(-1, *self.kpt_shape)
        areas = (box[:, 2:] - box[:, :2]).prod(1, keepdim=True)
        offsets = 2 * predicted[..., :2] + centre[:, None] - 0.5 - actual[..., :2] * size / stride[..., None]
        pose, confidence = self.joint_terms(offsets, predicted[..., 2], actual, areas, weight[:, 0] / total)
        return ((1 - overlap) * weight).sum() / total, pose, confidence, presence, (dfl * weight).sum() / total


def _gather(output: Tensor, cells: Tensor) -> Tensor:
    """Gather (b, k) cells from (b, all cells, c), as (bk, c) in float32."""
    return output.take_along_dim(cells[..., None], dim=1).flatten(0, 1).float()


@cache
def _cells(shapes: tuple[torch.Size, ...], strides: tuple[float, ...], device: torch.device) -> tuple[Tensor, ...]:
    """Each cell's centre in cells and its stride; and the image's width and height."""
    centres, steps = make_anchors([torch.empty(0, 0, *shape) for shape in shapes], strides)
    return centres.to(device), steps.to(device), torch.tensor(shapes[0][::-1], device=device) * strides[0]
