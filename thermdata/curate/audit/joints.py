"""A joint far from where it belongs, and a box that doesn't hold its joints."""

from collections.abc import Iterator

import numpy as np

from thermdata.curate.audit import anatomy
from thermdata.curate.audit.evidence import Evidence
from thermdata.curate.audit.findings import Finding, Kind, Likeliest
from thermdata.curate.audit.points import or_zero
from thermdata.pose import Mask
from thermdata.pose.skeleton import JOINTS, VISIBLE
from thermdata.support.words import count

_PRIOR = -2.3
"""The log odds that a joint is far off, before any evidence."""
_BOX_SLACK = 0.04
"""In sizes: how far a joint may lie outside a box, and how far inside a fix puts it."""


def stray_finding(evidence: Evidence, strays: Likeliest, person: int) -> Finding:
    """The fix puts the joint between its places in the neighbouring frames, or else at the model's."""
    joint, frame, fix = strays.which[person], evidence.frames[person], None
    before, after = evidence.before.points[person, joint], evidence.after.points[person, joint]
    proposed = np.nan if evidence.series.blind[frame] else evidence.proposal.points[person, joint]
    for point in ((before + after) / 2, proposed, before, after):
        if abs(point - evidence.points[person, joint]) > 0.1 * evidence.sizes[person]:
            fix, row = evidence.locate(person)
            fix.joints[row, joint] = np.clip([point.real, point.imag], 0, evidence.series.sizes[frame])
            break
    reason = strays.reason(f"The {_name(joint)} seems far off", person)
    return evidence.finding(person, Kind.FAR_JOINT, reason, strays.odds[person], strays.which[[person]], fix)


def weigh_strays(evidence: Evidence) -> Likeliest:
    """Each person's likeliest joint to be far off."""
    before, after = evidence.before.stray_odds(), evidence.after.stray_odds()
    # A joint that agrees with either neighbour is right; one neighbour alone may be the one that is wrong.
    neighbours = np.where(np.isnan(before + after), 0.5, 1.3) * np.fmin(before, after)
    outside = anatomy.beyond_box(evidence)
    # Where several joints are outside, it is the box that is wrong.
    alone = outside - 2 * np.sort(outside, axis=1)[:, -2:-1]
    reach, visible = anatomy.overreach(evidence), evidence.people.visibility == VISIBLE
    grounds = {
        "the model has it elsewhere": or_zero(evidence.proposal.stray_odds()),
        "it is elsewhere in the neighbouring frames": or_zero(neighbours),
        "it is too far from the other joints": or_zero(np.interp(reach, [0, 0.08, 0.2, 0.5], [-0.5, 0.5, 4.5, 9])),
        "it lies outside the box": np.interp(alone, [0.02, 0.15], [0, 3.5]) * np.where(visible, 1, 0.6),
    }
    return Likeliest(grounds, _PRIOR)


def small_boxes(evidence: Evidence, excused: Mask) -> Iterator[Finding]:
    """Boxes with joints outside them, other than the (n, 17) `excused`.

    Many draw the box round what is in view, so occluded joints may lie outside.
    """
    beyond = np.where(excused | (evidence.people.visibility != VISIBLE), 0, anatomy.beyond_box(evidence))
    for person in np.flatnonzero((beyond > _BOX_SLACK).any(axis=1)).tolist():
        joints = np.flatnonzero(beyond[person])
        fix, row = evidence.locate(person)
        size, frame_size = evidence.sizes[person], evidence.series.sizes[evidence.frames[person]]
        held = fix.joints[row, joints]
        fix.boxes[row, :2] = np.minimum(fix.boxes[row, :2], (held.min(axis=0) - _BOX_SLACK * size).clip(0))
        fix.boxes[row, 2:] = np.maximum(fix.boxes[row, 2:], (held.max(axis=0) + _BOX_SLACK * size).clip(0, frame_size))
        what = f"the {_name(joints[0])}" if len(joints) == 1 else count(len(joints), "joint")
        reason = f"The box leaves out {what}, by {'up to ' * (len(joints) > 1)}{beyond[person].max() * size:.0f} px."
        odds = 4 * np.log1p(10 * beyond[person].sum())
        yield evidence.finding(person, Kind.BOX_MISSES_JOINTS, reason, odds, joints, fix)


def _name(joint: int) -> str:
    return JOINTS[joint].replace("_", " ")
