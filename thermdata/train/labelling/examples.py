"""What a frame teaches, from its label or from the teacher's predictions."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np

from thermdata.pose import Floats, Mask, People, Predictions
from thermdata.pose.assignment import assign
from thermdata.pose.boxes import iou
from thermdata.pose.skeleton import BODY, JOINT_COUNT

PERSON_FROM, NOBODY_BELOW = 0.4, 0.08
"""Between these scores the teacher is in doubt, and the place teaches nothing."""
WEIGHT, CONFIDENCE, LOOSE = 2, 3, 4
"""Columns of `Example.joints`."""
UNKNOWN = -1

_SAME_PLACE = 0.5
_FILLED_WEIGHT = 0.3


@dataclass(frozen=True)
class Example:
    image: Path
    size: tuple[int, int]
    boxes: Floats
    """(n, 4)"""
    joints: Floats
    """(n, 17, 5): x, y, the weight of that place, the confidence to learn or UNKNOWN, and 1 if the place is loose.

    A loose joint was accepted untouched, which says only that it lies within a drag of there.
    """
    ignored: Floats
    """(m, 4): regions that may or may not hold people."""
    mistakes: Floats
    """(k, 4): boxes that a model took for people, and a person didn't. They get more tiles than other background."""

    @classmethod
    def pseudo_labelled(cls, image: Path, size: tuple[int, int], taught: Predictions, deleted: Floats) -> Self:
        """`deleted` are the boxes that annotators took out of this recording. The teacher isn't believed there."""
        refuted = (iou(taught.boxes[:, None], deleted) > _SAME_PLACE).any(axis=1)
        sure, nobody = (taught.scores >= PERSON_FROM) & ~refuted, taught.scores < NOBODY_BELOW
        joints = _columns(taught.joints, taught.confidence, taught.confidence, 0)
        return cls(image, size, taught.boxes[sure], joints[sure], taught.boxes[~sure & ~nobody], np.zeros((0, 4)))

    @classmethod
    def labelled(
        cls, image: Path, size: tuple[int, int], taught: Predictions, label: People, touched: Mask, deleted: Floats
    ) -> Self:
        """Joints that the label lacks come from the teacher, at a low weight, so that the model doesn't lose them."""
        people, joints = label[~label.crowd], np.zeros((int((~label.crowd).sum()), JOINT_COUNT, 5))
        joints[..., CONFIDENCE] = UNKNOWN
        rows, matches = assign(iou(people.boxes[:, None], taught.boxes), _SAME_PLACE)
        joints[rows] = _columns(taught.joints, _FILLED_WEIGHT * taught.confidence, taught.confidence, 0)[matches]
        joints[people.labelled] = _columns(people.joints, 1, 1, ~touched[~label.crowd])[people.labelled]
        mistakes = np.vstack([deleted, apart_from(taught.boxes, label.boxes)])
        return cls(image, size, people.boxes, joints, label.boxes[label.crowd], mistakes)

    def beside(self, others: Sequence[Self]) -> Self:
        """Ignoring the places where nearby frames have people. The teacher's misses would be learnt as background."""
        ignored = self.ignored
        for box in apart_from(np.vstack([other.boxes for other in others]), self.boxes):
            if (iou(ignored, box) <= _SAME_PLACE).all():
                ignored = np.vstack([ignored, box])
        return replace(self, ignored=ignored)

    def without(self, rejected: Floats) -> Self:
        """With background in place of whatever lies at these boxes, which somebody has said aren't people."""
        stays, still_ignored = (
            (iou(boxes[:, None], rejected) <= _SAME_PLACE).all(axis=1) for boxes in (self.boxes, self.ignored)
        )
        boxes, joints, ignored = self.boxes[stays], self.joints[stays], self.ignored[still_ignored]
        return replace(self, boxes=boxes, joints=joints, ignored=ignored, mistakes=rejected)

    def with_body_weight(self, weight: float) -> Self:
        joints = self.joints.copy()
        joints[:, BODY, WEIGHT] *= weight
        return replace(self, joints=joints)


def apart_from(boxes: Floats, others: Floats) -> Floats:
    """The boxes that hardly overlap any of the others."""
    return np.asarray(boxes[(iou(boxes[:, None], others) < 0.2).all(axis=1)])


def _columns(places: Floats, *rest: Floats | Mask | float) -> Floats:
    return np.dstack([places, *(np.broadcast_to(column, places.shape[:2]) for column in rest)])
