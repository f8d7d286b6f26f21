"""Whether two labels or predictions show the same person, in one frame or in many at once."""

from typing import Any, NamedTuple

import numpy as np

from thermdata.pose.assignment import assign
from thermdata.pose.batch import Batch
from thermdata.pose.boxes import iou
from thermdata.pose.oks import keypoint_similarity
from thermdata.pose.people import Floats, Mask, People, Predictions, Rows
from thermdata.pose.skeleton import JOINT_COUNT, MIRROR

UNRELATED_BELOW = 0.1
"""Two people with less likeness are not the same one, even a few frames apart."""

_LEAST_WEIGHT = 1e-3
_CHUNK = 1000
"""Pairs at a time, so that the arrays stay in the cache."""


def likeness(first: People | Predictions, second: People | Predictions) -> Floats:
    """(n, m), from 0 to 1: the `paired_likeness` of each of n people with each of m."""
    return paired_likeness(first[:, None], second)


def paired_likeness(first: People | Predictions, second: People | Predictions) -> Floats:
    """How far two people, row by row, seem to be the same one, from 0 to 1.

    It is the mean of their boxes' IoU and their joints' weighted KS, whichever side each takes for the left. Where they
    have no joint in common, it is the IoU alone.
    """
    overlap, areas = iou(first.boxes, second.boxes), (first.areas + second.areas) / 2
    own, other, pose = first.joint_weights, second.joint_weights, np.full(overlap.shape, np.nan)
    for joints, weights in ((second.joints, other), (second.joints.take(MIRROR, -2), other.take(MIRROR, -1))):
        common, similarity = own * weights, keypoint_similarity(first.joints - joints, areas)
        total = np.einsum("...j->...", common)
        mean = np.einsum("...j,...j", similarity, common + _LEAST_WEIGHT) / (total + JOINT_COUNT * _LEAST_WEIGHT)
        pose = np.fmax(pose, np.where(total > 0, mean, np.nan))
    return np.where(np.isnan(pose), overlap, (pose + overlap) / 2)


class Pairs(NamedTuple):
    """Rows of two batches that may be the same person. Arrays are (k,)."""

    link: Rows
    """Which of the compared pairs of frames they are in, ascending."""
    first: Rows
    second: Rows
    likeness: Floats

    def take(self, which: Rows | Mask) -> "Pairs":
        return Pairs._make(column[which] for column in self)

    def matched(self) -> "Pairs":
        """The one-to-one pairs that `assign` would choose in each pair of frames."""
        pairs = self.take(self.likeness >= UNRELATED_BELOW)
        gains, span = np.square(pairs.likeness), max(self.first.max(initial=0), self.second.max(initial=0)) + 1
        one, other = (np.unique(pairs.link * span + rows, return_inverse=True)[1] for rows in pairs[1:3])
        # A pair that gains more than all its rivals together is certain, which leaves few frames to solve one by one.
        chosen = 3 * gains > np.bincount(one, gains)[one] + np.bincount(other, gains)[other]
        contested = np.flatnonzero(np.bincount(one, chosen)[one] + np.bincount(other, chosen)[other] == 0)
        for own in np.split(contested, np.flatnonzero(np.diff(pairs.link[contested])) + 1) if len(contested) else ():
            cells = one[own] - one[own].min(), other[own] - other[own].min()
            table = np.full(np.max(cells, axis=1) + 1, -1)
            table[cells] = own
            chosen[table[assign(pairs.likeness[table] * (table >= 0), UNRELATED_BELOW)]] = True
        return pairs.take(chosen)


def overlapping(first: Batch[Any], second: Batch[Any], links: tuple[Rows, Rows] | Rows | None = None) -> Pairs:
    """Every two people whose boxes overlap, frame by frame.

    `links` are the frames of `first` and of `second` to compare, -1 for none; by default, each frame with itself.
    """
    frames, others = (np.arange(len(first.counts)),) * 2 if links is None else links
    totals = first.counts[frames] * second.counts[others] * (np.minimum(frames, others) >= 0)
    link = np.repeat(np.arange(len(totals)), totals)
    step, other_step = np.divmod(np.arange(len(link)) - (totals.cumsum() - totals)[link], second.counts[others[link]])
    one, other = first.starts[frames[link]] + step, second.starts[others[link]] + other_step
    near = iou(first.people.boxes[one], second.people.boxes[other]) > 0
    link, one, other = link[near], one[near], other[near]
    chunks = (slice(start, start + _CHUNK) for start in range(0, len(link), _CHUNK))
    alike = [paired_likeness(first.people[one[chunk]], second.people[other[chunk]]) for chunk in chunks]
    return Pairs(link, one, other, np.concatenate([[], *alike]))
