"""The people in one frame, as labelled and as a model sees them.

Coordinates are float pixels from the image's top left corner, so the first pixel's centre is (0.5, 0.5).
"""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from thermdata.pose.skeleton import ABSENT, JOINT_COUNT, OCCLUDED, VISIBLE

Floats = NDArray[np.float64]
Rows = NDArray[np.intp]
Mask = NDArray[np.bool_]

NO_TRACK = -1
MAX_PEOPLE = 1000
"""In one frame."""

CONFIDENT = 0.25
"""The score from which a prediction is proposed to annotators and matched for OKS."""

BODY_SHARE_OF_BOX = 0.53
"""A person's area is taken as this share of their box, as in Ultralytics' validator."""


@dataclass(frozen=True, eq=False)
class _Poses:
    boxes: Floats
    """(n, 4): left, top, right, bottom."""
    joints: Floats
    """(n, 17, 2): x, y."""
    tracks: NDArray[np.int64]
    """(n,): an identity through the recording, or NO_TRACK."""

    def __len__(self) -> int:
        return len(self.boxes)

    def __getitem__(self, which: NDArray[Any] | list[int] | slice | tuple[slice, None]) -> Self:
        return type(self)(**{field.name: getattr(self, field.name)[which] for field in fields(self)})

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and all(
            np.array_equal(getattr(self, field.name), getattr(other, field.name)) for field in fields(self)
        )

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        """Everyone in one or more parts, in order."""
        return cls(**{f.name: np.concatenate([getattr(part, f.name) for part in parts]) for f in fields(cls)})

    @property
    def areas(self) -> Floats:
        """(n,): the area that OKS is scaled by."""
        return BODY_SHARE_OF_BOX * (self.boxes[..., 2] - self.boxes[..., 0]) * (self.boxes[..., 3] - self.boxes[..., 1])


@dataclass(frozen=True, eq=False)
class People(_Poses):
    """What a label says. An absent joint may keep a position, which means nothing outside the editor."""

    visibility: NDArray[np.uint8]
    """(n, 17): ABSENT, OCCLUDED or VISIBLE."""
    crowd: Mask
    """(n,): True where the box is a region of people who aren't labelled one by one."""

    @classmethod
    def of(
        cls,
        boxes: ArrayLike = (),
        joints: ArrayLike = 0,
        visibility: ArrayLike = ABSENT,
        *,
        crowd: ArrayLike = False,
        tracks: ArrayLike = NO_TRACK,
    ) -> Self:
        """Build from lists or arrays; a single value stands for everyone. `People.of()` is nobody."""
        boxes = np.array(boxes, np.float64).reshape(-1, 4)
        count = len(boxes)
        return cls(
            boxes=boxes,
            joints=_filled(joints, np.float64, count, JOINT_COUNT, 2),
            tracks=_filled(tracks, np.int64, count),
            visibility=_filled(visibility, np.uint8, count, JOINT_COUNT),
            crowd=_filled(crowd, np.bool_, count),
        )

    @property
    def labelled(self) -> Mask:
        """(n, 17): the joints that have a position."""
        return (self.visibility > ABSENT) & ~self.crowd[..., None]

    @property
    def joint_weights(self) -> Floats:
        """(n, 17): how much each joint counts in telling people apart."""
        return self.labelled.astype(np.float64)

    @property
    def headcount(self) -> int:
        """How many people there are. A crowd region isn't one."""
        return len(self) - int(np.count_nonzero(self.crowd))

    @property
    def posed(self) -> Mask:
        """(n,): False for a box alone and for a crowd region."""
        return np.asarray(self.labelled.any(axis=1))


@dataclass(frozen=True, eq=False)
class Predictions(_Poses):
    """What a model says."""

    confidence: Floats
    """(n, 17): how sure the model is that a joint would be labelled. It says nothing about occlusion."""
    scores: Floats
    """(n,): how sure the model is that this is a person."""
    hidden: Mask
    """(n, 17): the joints that are estimated to be occluded."""

    @classmethod
    def of(
        cls,
        boxes: ArrayLike = (),
        joints: ArrayLike = 0,
        confidence: ArrayLike = 1,
        scores: ArrayLike = 1,
        *,
        tracks: ArrayLike = NO_TRACK,
        hidden: ArrayLike = False,
    ) -> Self:
        """Build from lists or arrays; a single value stands for everyone. `Predictions.of()` is nobody."""
        boxes = np.array(boxes, np.float64).reshape(-1, 4)
        count = len(boxes)
        return cls(
            boxes=boxes,
            joints=_filled(joints, np.float64, count, JOINT_COUNT, 2),
            tracks=_filled(tracks, np.int64, count),
            confidence=_filled(confidence, np.float64, count, JOINT_COUNT),
            scores=_filled(scores, np.float64, count),
            hidden=_filled(hidden, np.bool_, count, JOINT_COUNT),
        )

    @property
    def joint_weights(self) -> Floats:
        return self.confidence

    def confident(self) -> Self:
        return self[self.scores >= CONFIDENT]

    def as_draft(self, width: int, height: int) -> People:
        """Where a label starts from: joints outside the frame are absent, and the others visible or occluded."""
        inside = ((self.joints >= 0) & (self.joints <= (width, height))).all(axis=2)
        flags = np.where(inside, np.where(self.hidden, OCCLUDED, VISIBLE), ABSENT)
        return People.of(self.boxes, self.joints, flags, tracks=self.tracks)


def _filled(values: ArrayLike, dtype: type, *shape: int) -> NDArray[Any]:
    array: NDArray[Any] = np.empty(shape, dtype)
    if array.size:
        array[...] = values
    return array
