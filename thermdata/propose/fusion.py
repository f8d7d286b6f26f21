"""Many opinions of one person, made into one."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from thermdata.pose import Floats, Predictions
from thermdata.pose.boxes import iou
from thermdata.pose.skeleton import JOINT_COUNT, MIRROR, PARTS, SIGMAS

SPREAD = 2 * np.square(2 * SIGMAS)
"""(17,): KS is exp(−squared distance / (area × this))."""

_MIRROR = np.array(MIRROR)
_IN_PART = np.array([np.isin(np.arange(JOINT_COUNT), part) for part in PARTS.values()])


def likeness(first: Predictions, second: Predictions) -> Floats:
    """(n, m), from 0 to 1: how far two predictions show the same body, whichever side each takes for the left."""
    spread = (first.areas[:, None, None] + second.areas[:, None] + np.spacing(1)) / 2 * SPREAD
    best = np.zeros((len(first), len(second)))
    for sides in (slice(None), _MIRROR):
        weights = first.confidence[:, None] * second.confidence[:, sides] + 1e-3
        alike = np.exp(-np.square(first.joints[:, None] - second.joints[:, sides]).sum(axis=3) / spread)
        best = np.maximum(best, (alike * weights).sum(axis=2) / weights.sum(axis=2))
    return np.asarray((best + iou(first.boxes[:, None], second.boxes)) / 2)


def mean_of(votes: Predictions) -> Predictions:
    """Of the cells of one view that speak of one person. The score is the best cell's."""
    weights = votes.scores / votes.scores.sum()
    boxes, joints, confidence = (np.einsum("n,n...", weights, x) for x in (votes.boxes, votes.joints, votes.confidence))
    return Predictions.of(boxes, joints, confidence, votes.scores.max())


def swapped(people: Predictions, which: NDArray[np.bool_]) -> Predictions:
    """With left and right exchanged for the (n, 17) joints named."""
    joints = np.where(which[..., None], people.joints[:, _MIRROR], people.joints)
    return replace(people, joints=joints, confidence=np.where(which, people.confidence[:, _MIRROR], people.confidence))


def fuse(opinions: Predictions) -> Predictions:
    """Each joint where most opinions have it, its confidence lowered as far as they disagree."""
    weights = opinions.scores / opinions.scores.sum()
    spread = weights @ opinions.areas * SPREAD
    joints = opinions.joints
    among = np.exp(-np.square(joints[:, None] - joints).sum(axis=3) / spread)
    place = joints[np.einsum("nmj,m->nj", among, weights).argmax(axis=0), np.arange(JOINT_COUNT)]
    for _ in range(3):
        alike = np.exp(-np.square(joints - place).sum(axis=2) / spread)
        pull = weights[:, None] * alike
        place = (pull[..., None] * joints).sum(axis=0) / pull.sum(axis=0)[:, None]
    confidence = weights @ (opinions.confidence * alike)
    return Predictions.of(weights @ opinions.boxes, place, confidence, weights @ opinions.scores)
