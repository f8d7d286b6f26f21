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
IN_PART = np.array([np.isin(np.arange(JOINT_COUNT), part) for part in PARTS.values()])
"""(3, 17)"""

TOLERANCE = 0.35
"""Opinions further apart than about this share of KS's own spread aren't averaged."""


def likeness(first: Predictions, second: Predictions) -> Floats:
    """(n, m), from 0 to 1: how far two predictions show the same body, whichever side each takes for the left."""
    spread = (first.areas[:, None, None] + second.areas[:, None] + np.spacing(1)) / 2 * SPREAD
    best = np.zeros((len(first), len(second)))
    for sides in (np.arange(JOINT_COUNT), _MIRROR):
        weights = first.confidence[:, None] * second.confidence[:, sides] + 1e-3
        alike = np.exp(-np.square(first.joints[:, None] - second.joints[:, sides]).sum(axis=3) / spread)
        best = np.maximum(best, (alike * weights).sum(axis=2) / weights.sum(axis=2))
    return np.asarray((best + iou(first.boxes[:, None], second.boxes)) / 2)


def pair_up(alike: Floats, least: float) -> list[tuple[int, int]]:
    """Rows and columns one to one, the most alike first."""
    pairs: dict[int, int] = {}
    rows, columns = np.nonzero(alike >= least)
    for place in np.argsort(-alike[rows, columns], kind="stable"):
        if rows[place] not in pairs and columns[place] not in pairs.values():
            pairs[int(rows[place])] = int(columns[place])
    return list(pairs.items())


def consensus(votes: Predictions, one: Predictions) -> Predictions:
    """The mean of the cells of one view that speak of the same person as this one, with the best one's score."""
    votes = votes[likeness(one, votes)[0] > 0.75]
    weights = votes.scores / votes.scores.sum()
    boxes, joints, confidence = (np.einsum("n,n...", weights, x) for x in (votes.boxes, votes.joints, votes.confidence))
    return Predictions.of(boxes, joints, confidence, votes.scores.max())


def swapped(people: Predictions, parts: NDArray[np.bool_]) -> Predictions:
    """With left and right exchanged in the (n, 3) parts named."""
    which = parts @ IN_PART
    joints = np.where(which[..., None], people.joints[:, _MIRROR], people.joints)
    return replace(people, joints=joints, confidence=np.where(which, people.confidence[:, _MIRROR], people.confidence))


def same_sides(joints: Floats, others: Floats, areas: Floats | float) -> Floats:
    """(…, 3), from −1 to 1: how much better each part of (…, 17, 2) joints fits the others as it is than swapped."""
    spread = np.asarray(areas)[..., None] * SPREAD + np.spacing(1)
    straight, crossed = (
        np.exp(-np.square(x - others).sum(axis=-1) / spread) for x in (joints, joints[..., _MIRROR, :])
    )
    return np.asarray((straight - crossed) @ IN_PART.T / IN_PART.sum(axis=1))


def fuse(opinions: Predictions) -> Predictions:
    """Each joint where most opinions have it, its confidence lowered as far as they disagree."""
    shares = opinions.scores / opinions.scores.sum()
    weights = shares[:, None]
    area, joints = shares @ opinions.areas, opinions.joints
    spread = TOLERANCE * area * SPREAD + np.spacing(1)
    # One opinion decides a part's sides, or both wrists could end up on one arm.
    agreement = same_sides(joints[:, None], joints, area)
    leaders = np.einsum("nmp,m->np", agreement, shares).argmax(axis=0)
    aligned = swapped(opinions, agreement[leaders, :, np.arange(len(PARTS))].T < -0.1).joints
    among = np.exp(-np.square(aligned[:, None] - aligned).sum(axis=3) / spread)
    place = aligned[(among * weights).sum(axis=1).argmax(axis=0), np.arange(JOINT_COUNT)]
    for _ in range(3):
        pull = weights * np.exp(-np.square(aligned - place).sum(axis=2) / spread)
        place = (pull[..., None] * aligned).sum(axis=0) / pull.sum(axis=0)[:, None]
    confidence = (weights * opinions.confidence * np.exp(-np.square(joints - place).sum(axis=2) / spread)).sum(axis=0)
    return Predictions.of(shares @ opinions.boxes, place, confidence, shares @ opinions.scores)
