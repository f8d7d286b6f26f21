"""A joint far from where it belongs, and a box that doesn't hold its joints."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from thermdata.curate.audit import anatomy
from thermdata.curate.audit.bodies import Mask, Rows, as_joints, or_zero
from thermdata.curate.audit.evidence import Evidence
from thermdata.curate.audit.findings import Finding, Kind, because
from thermdata.pose import Floats
from thermdata.pose.skeleton import JOINTS, VISIBLE
from thermdata.support.words import count

_PRIOR = -2.3
"""The log odds that a joint is far off, before any evidence."""
_BOX_SLACK = 0.04
"""In sizes: how far a joint may lie outside a box, and how far inside a fix puts it."""


@dataclass(frozen=True)
class Strays:
    """The most suspect joint of each of n people."""

    evidence: Evidence
    joint: Rows
    odds: Floats
    grounds: dict[str, Floats]

    def finding(self, person: int) -> Finding:
        evidence, joint = self.evidence, self.joint[person]
        fix, row = evidence.locate(person)
        place = self._better_place(person, joint)
        if place is not None:
            fix.joints[row, joint] = place
        reason = because(f"The {_name(joint)} seems far off", self.grounds, person)
        return evidence.finding(
            person, Kind.FAR_JOINT, reason, self.odds[person], self.joint[[person]], None if place is None else fix
        )

    def _better_place(self, person: int, joint: int) -> Floats | None:
        """Between its places in the neighbouring frames, else the model's. A blind label stays free of the model."""
        evidence = self.evidence
        frame = evidence.labelled.frames[person]
        before, after, proposed = (
            w.points[person, joint] for w in (evidence.before, evidence.after, evidence.proposal)
        )
        if evidence.frames.blind[frame]:
            proposed = np.nan
        for point in ((before + after) / 2, proposed, before, after):
            moved = abs(point - evidence.labelled.points[person, joint]) / evidence.labelled.sizes[person]
            if moved > 0.1:
                return np.clip(as_joints(point), 0, evidence.frames.sizes[frame])
        return None


def weigh_strays(evidence: Evidence) -> Strays:
    before, after = evidence.before.for_straying(), evidence.after.for_straying()
    # A joint that agrees with either neighbour is right; one neighbour alone may be the one that is wrong.
    neighbours = np.where(np.isnan(before + after), 0.5, 1.3) * np.fmin(before, after)
    outside = _beyond_box(evidence)
    # Where several joints are outside, it is the box that is wrong.
    alone = outside - 2 * np.sort(outside, axis=1)[:, -2:-1]
    reach, visible = anatomy.overreach(evidence.labelled), evidence.people.visibility == VISIBLE
    grounds = {
        "the model has it elsewhere": or_zero(evidence.proposal.for_straying()),
        "it is elsewhere in the neighbouring frames": or_zero(neighbours),
        "it is too far from the other joints": or_zero(np.interp(reach, [0, 0.08, 0.2, 0.5], [-0.5, 0.5, 4.5, 9])),
        "it lies outside the box": np.interp(alone, [0.02, 0.15], [0, 3.5]) * np.where(visible, 1, 0.6),
    }
    odds = sum(grounds.values(), np.array(_PRIOR))
    joint, rows = odds.argmax(axis=1), np.arange(len(odds))
    return Strays(evidence, joint, odds[rows, joint], {words: each[rows, joint] for words, each in grounds.items()})


def small_boxes(evidence: Evidence, excused: Mask) -> Iterator[Finding]:
    """Boxes with joints outside them, other than the (n, 17) `excused`.

    Many draw the box round what is in view, so occluded joints may lie outside.
    """
    beyond = np.where(excused | (evidence.people.visibility != VISIBLE), 0, _beyond_box(evidence))
    for person in np.flatnonzero((beyond > _BOX_SLACK).any(axis=1)).tolist():
        joints = np.flatnonzero(beyond[person])
        fix, row = evidence.locate(person)
        size, frame_size = evidence.labelled.sizes[person], evidence.frames.sizes[evidence.labelled.frames[person]]
        held = fix.joints[row, joints]
        fix.boxes[row, :2] = np.minimum(fix.boxes[row, :2], (held.min(axis=0) - _BOX_SLACK * size).clip(0))
        fix.boxes[row, 2:] = np.maximum(fix.boxes[row, 2:], (held.max(axis=0) + _BOX_SLACK * size).clip(0, frame_size))
        what = f"the {_name(joints[0])}" if len(joints) == 1 else count(len(joints), "joint")
        reason = (
            f"The box leaves out {what}, by {'' if len(joints) == 1 else 'up to '}{beyond[person].max() * size:.0f} px."
        )
        odds = 4 * np.log1p(10 * beyond[person].sum())
        yield evidence.finding(person, Kind.BOX_MISSES_JOINTS, reason, odds, joints, fix)


def _beyond_box(evidence: Evidence) -> Floats:
    return anatomy.beyond_box(evidence.labelled, evidence.frames.sizes[evidence.labelled.frames])


def _name(joint: int) -> str:
    return JOINTS[joint].replace("_", " ")
