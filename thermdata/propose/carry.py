"""Carrying a label over to the next frame, so that a fix is made once.

Only what somebody touched may overrule the model. The rest of a label is the model's own older opinion.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from thermdata.pose import Floats, Mask, People, Predictions
from thermdata.pose.assignment import assign
from thermdata.pose.boxes import extents, iou, share_inside
from thermdata.pose.matching import likeness
from thermdata.pose.oks import keypoint_similarity
from thermdata.pose.skeleton import ABSENT, JOINT_COUNT, OCCLUDED, VISIBLE
from thermdata.propose.flow import follow
from thermdata.propose.fusion import same_sides, swapped
from thermdata.propose.views import Pixels, size_of

_SAME_PERSON = 0.3
_SAME_AS_BEFORE = 0.3
_NEAR = 0.5
"""Places agree within this share of KS's own spread."""
_SAME_MISTAKE = 0.35
_WELL_FOLLOWED = 0.7
_AMONG_OTHERS = 0.6
_STILL_THERE = 0.5
"""The share of a person's box that must stay in the frame."""


@dataclass(frozen=True)
class Carried:
    people: People
    confidence: Floats
    """(n, 17)"""
    touched: Mask
    """(n, 17): the joints that go back to somebody's correction."""

    @property
    def predictions(self) -> Predictions:
        return Predictions.of(self.people.boxes, self.people.joints, self.confidence, tracks=self.people.tracks)


def carry(
    label: People,
    touched: Mask,
    before: Predictions,
    after: Predictions,
    images: Sequence[Pixels],
    *rejected: Predictions,
) -> Carried:
    """The proposal for the last of `images`, given the label of the first.

    `touched` is its (n, 17) joints that somebody has lately corrected. `before` and `after` are the model's own
    proposals for the two. `rejected` is whom the annotator deleted on earlier frames.
    """
    size, own = size_of(images[-1]), Predictions.of(label.boxes, label.joints, label.labelled)
    moved = follow(own, images)
    expected = replace(moved, confidence=own.confidence)
    (earlier, _), (later, unclaimed) = _counterparts(own, before), _counterparts(expected, after)
    earlier = swapped(earlier, was_swapped := _sides(earlier, own, touched) < 0)
    # Flow can't see a body turn round, so the model is taken to be as right about sides as it was.
    later = swapped(later, _sides(later, expected, touched) + _SAME_AS_BEFORE * np.where(was_swapped, -1, 1) < 0)
    seen = later.scores > 0
    joints = np.where(seen[:, None, None], _mixed(label, touched, moved, earlier, later), moved.joints)
    shift = np.where((seen & (earlier.scores > 0))[:, None], later.boxes - earlier.boxes, moved.boxes - label.boxes)
    boxes = (label.boxes + shift + moved.boxes) / 2
    boxes = np.where((extents(boxes) > 0).all(axis=1, keepdims=True), boxes, moved.boxes)
    confidence = np.maximum(moved.confidence * _agreement(joints, moved), later.confidence * _agreement(joints, later))
    frame = np.append([0, 0], size)
    flags = _visibility(label, joints, size)
    flags = np.where((flags != ABSENT) & seen[:, None] & ~touched, np.where(later.hidden, OCCLUDED, VISIBLE), flags)
    people = People.of(boxes.clip(0, np.tile(size, 2)), joints, flags, crowd=label.crowd)
    people = replace(people, tracks=np.where(label.tracks < 0, later.tracks, label.tracks))
    unvouched = ~touched.any(axis=1) & (earlier.scores == 0)
    gone = label.posed & ~seen & (unvouched | _lost_among(after, moved, label))
    stays = (share_inside(boxes, frame) > _STILL_THERE) & (people.areas > 0) & ~gone

    deleted = Predictions.joined([deleted_from(before, label), *rejected])
    unwanted = (iou(unclaimed.boxes[:, None], deleted.boxes) > _SAME_MISTAKE).any(axis=1)
    covered = (share_inside(unclaimed.boxes[:, None], people.boxes[stays & ~people.posed]) > 0.5).any(axis=1)
    new = unclaimed[np.asarray(~unwanted & ~covered)]
    everyone = People.joined([people[stays], new.as_draft(*size)])
    return Carried(
        everyone, np.vstack([confidence[stays], new.confidence]), np.vstack([touched[stays], new.confidence < 0])
    )


def between(onward: Carried, backward: Carried, share: float) -> Carried:
    """Blend two proposals for a frame that lies this share of the way from one label to another."""
    pairs = assign(likeness(onward.predictions, backward.predictions), _SAME_PERSON)
    sides = list(zip((onward, backward), pairs, strict=True))
    (nearer, rows), (further, others) = sides if share <= 0.5 else sides[::-1]
    near, far, far_share = nearer.people[rows], further.people[others], min(share, 1 - share)
    weights = np.array([(1 - far_share) * nearer.confidence[rows], far_share * further.confidence[others]]) + 1e-3
    weights[1] *= far.labelled & near.labelled
    # Where the two disagree, the middle is as wrong as either.
    weights[1] *= _agreement(far.joints, near)
    people = nearer.people[np.arange(len(nearer.people))]
    people.joints[rows] += (far.joints - near.joints) * (weights[1] / weights.sum(axis=0))[..., None]
    people.boxes[rows] += (far.boxes - near.boxes) * far_share
    return Carried(people, nearer.confidence, nearer.touched)


def deleted_from(proposal: Predictions, label: People) -> Predictions:
    """The proposed people that a label has no counterpart of."""
    return proposal[np.delete(np.arange(len(proposal)), assign(likeness(label, proposal), _SAME_PERSON)[1])]


def among(proposal: Predictions, people: People) -> Predictions:
    """The proposed people who have a counterpart in these."""
    return proposal[np.sort(assign(likeness(people, proposal), _SAME_PERSON)[1])]


def _lost_among(others: Predictions, moved: Predictions, label: People) -> np.ndarray:
    """(n,): the people whom flow has lost at a crossing, and whose joints would follow somebody else."""
    followed = moved.confidence.sum(axis=1) / label.labelled.sum(axis=1).clip(min=1)
    covered = share_inside(moved.boxes[:, None], others.boxes).sum(axis=1)
    return np.asarray((followed < _WELL_FOLLOWED) & (covered > _AMONG_OTHERS))


def _mixed(label: People, touched: Mask, moved: Predictions, earlier: Predictions, later: Predictions) -> Floats:
    """The model's joints, corrected where it errs as before, and averaged with the flow where that agrees."""
    errors, near = label.joints - earlier.joints, _NEAR * later.areas
    repeated = touched & label.labelled & (earlier.scores > 0)[:, None]
    share = repeated * keypoint_similarity(moved.joints - later.joints - errors, near)
    share *= 1 - keypoint_similarity(errors, later.areas) / 2  # Half of a small correction is noise.
    joints = later.joints + share[..., None] * errors
    pull = moved.confidence * keypoint_similarity(moved.joints - joints, near) / 2
    return np.asarray(joints + pull[..., None] * (moved.joints - joints))


def _counterparts(people: Predictions, proposal: Predictions) -> tuple[Predictions, Predictions]:
    """The proposed pose of each person, with a score of 0 where there is none; and the rest of the proposal."""
    rows, paired = assign(likeness(people, proposal), _SAME_PERSON)
    posed, which = people.confidence[rows].any(axis=1), np.arange(len(people))
    which[rows[posed]] = len(people) + paired[posed]
    found = Predictions.joined([Predictions.of(people.boxes, people.joints, 0, 0), proposal])[which]
    return found, proposal[np.delete(np.arange(len(proposal)), paired)]


def _sides(proposed: Predictions, people: Predictions, touched: Mask) -> Floats:
    """(n, 3): below 0 where the touched joints of a part say that the proposal has its sides swapped."""
    placed = np.where((touched & (people.confidence > 0))[..., None], people.joints, np.inf)
    return same_sides(proposed.joints, placed, people.areas)


def _agreement(joints: Floats, other: People | Predictions) -> Floats:
    return keypoint_similarity(joints - other.joints, other.areas)


def _visibility(label: People, joints: Floats, size: Floats) -> np.ndarray:
    """As in the label, except that a joint is absent outside the frame, and visible once it has come into it."""
    was_inside, inside = (((xy >= 0) & (xy <= size)).all(axis=2) for xy in (label.joints, joints))
    entered = ~was_inside & label.posed[:, None] & (label.visibility == ABSENT)
    return np.where(inside, np.where(entered, VISIBLE, label.visibility), ABSENT).reshape(-1, JOINT_COUNT)
