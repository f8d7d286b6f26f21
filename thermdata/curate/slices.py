"""The kinds of person that a model may fail on. docs/browsing.md defines each."""

from collections.abc import Sequence
from itertools import accumulate, pairwise, permutations
from typing import Any, NamedTuple

import numpy as np

from thermdata.pose import Floats, Mask, People, Predictions, posture
from thermdata.pose.boxes import share_inside
from thermdata.pose.skeleton import BODY, OCCLUDED

SIDE_FROM, BACK_FROM = 60, 120
LEANING_FROM, LYING_FROM = 30, 60

_FACING = {"front": "front-facing", "side": "side-on", "back": "back-facing"}
SLICES = (
    *("occluded", "heavily occluded", "rotated", "cut off", "small", *_FACING.values()),
    *("upright", "leaning", "lying", "standing", "sitting", "crouching"),
)
_HEAVILY_HIDDEN = 6
_COVERED_SHARE = 0.25
_EDGE_PIXELS = 2
_SMALL_AREA = 32**2
_LOCATED = 0.5
"""A predicted joint with less confidence is no more than a guess."""


class Slices(NamedTuple):
    """One person's. None where their joints don't tell."""

    occluded: bool
    hidden_joints: int | None
    """How many body joints the label flags as occluded."""
    cut_off: bool
    small: bool
    facing: str | None
    """`front`, `side` or `back`."""
    tilt: str | None
    """`upright`, `leaning` or `lying`."""
    posture: str | None
    """`standing`, `sitting` or `crouching`; None when lying."""
    rotated: bool
    """Turned or tilted."""
    estimated: bool
    """Taken from a model's proposal, not from a label."""

    def names(self) -> list[str]:
        """The slices that this person is in."""
        flags = {"occluded": self.occluded, "rotated": self.rotated, "cut off": self.cut_off, "small": self.small}
        flags["heavily occluded"] = (self.hidden_joints or 0) >= _HEAVILY_HIDDEN
        kinds = (_FACING.get(self.facing or ""), self.tilt, self.posture)
        return [*(name for name, holds in flags.items() if holds), *(kind for kind in kinds if kind)]


def slice_people(frames: Sequence[People | Predictions], sizes: Sequence[tuple[int, int]]) -> list[list[Slices]]:
    """The slices of each person in each frame, given the frames' widths and heights. Many at once is quickest."""
    if not frames:
        return []
    counts = [len(people) for people in frames]
    spans = list(pairwise(accumulate(counts, initial=0)))
    known, hidden, areas = map(np.concatenate, zip(*map(_joints_known, frames), strict=True))
    boxes = np.concatenate([people.boxes for people in frames])
    joints = np.where(known[..., None], np.concatenate([people.joints for people in frames]), np.nan)
    facing, tilt = posture.facing(joints), posture.tilt(joints)
    margins = np.hstack([boxes[:, :2], np.repeat(sizes, counts, axis=0) - boxes[:, 2:]])
    estimated = np.repeat([isinstance(people, Predictions) for people in frames], counts).tolist()
    hidden = hidden[:, BODY].sum(axis=1)
    columns: tuple[Any, ...] = (
        ((hidden > 0) | _behind_another(boxes, spans)).tolist(),
        [None if unknown else number for unknown, number in zip(estimated, hidden.tolist(), strict=True)],
        (margins <= _EDGE_PIXELS).any(axis=1).tolist(),
        (areas < _SMALL_AREA).tolist(),
        _first_of(front=facing < SIDE_FROM, side=facing < BACK_FROM, back=facing >= BACK_FROM),
        _first_of(upright=tilt < LEANING_FROM, leaning=tilt < LYING_FROM, lying=tilt >= LYING_FROM),
        _postures(joints, tilt),
        ((facing >= SIDE_FROM) | (tilt >= LEANING_FROM)).tolist(),
        estimated,
    )
    everyone = list(map(Slices._make, zip(*columns, strict=True)))
    return [everyone[start:stop] for start, stop in spans]


def _joints_known(people: People | Predictions) -> tuple[Mask, Mask, Floats]:
    """The (n, 17) joints that have a position and that are flagged as hidden, and the (n,) areas."""
    if isinstance(people, People):
        return people.labelled, people.visibility == OCCLUDED, people.areas
    return people.confidence >= _LOCATED, np.zeros(people.confidence.shape, np.bool_), people.areas


def _behind_another(boxes: Floats, spans: list[tuple[int, int]]) -> Mask:
    """Of two people on one floor, the one whose box ends lower in the picture is in front."""
    pairs = np.array([pair for span in spans for pair in permutations(range(*span), 2)], np.intp).reshape(-1, 2)
    own, other = boxes[pairs[:, 0]], boxes[pairs[:, 1]]
    behind = (share_inside(own, other) > _COVERED_SHARE) & (own[:, 3] <= other[:, 3] + _EDGE_PIXELS)
    return np.isin(np.arange(len(boxes)), pairs[behind, 0])


def _postures(joints: Floats, tilt: Floats) -> list[str | None]:
    thigh, leg = np.where(tilt < LYING_FROM, [posture.thigh_drop(joints), posture.leg_drop(joints)], np.nan)
    # With the hips as low as the feet, one sits on the floor. Otherwise, staying low without a seat takes a lean.
    crouching = (leg > 0.25) & ((leg < 0.42) | (tilt >= 22))
    return _first_of(standing=thigh > 0.6, crouching=(thigh <= 0.6) & crouching, sitting=thigh <= 0.6)


def _first_of(**conditions: Mask) -> list[str | None]:
    """For each person, the name of the first condition that holds."""
    names = [*conditions, None]
    return [names[i] for i in np.select(list(conditions.values()), list(range(len(conditions))), -1).tolist()]
