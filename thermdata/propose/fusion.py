"""Merging several predictions of the same people."""

from dataclasses import replace

import cv2
import numpy as np

from thermdata.pose import Floats, Mask, Predictions
from thermdata.pose.boxes import extents
from thermdata.pose.matching import likeness
from thermdata.pose.oks import keypoint_similarity
from thermdata.pose.skeleton import JOINT_COUNT, MIRROR, PARTS

IN_PART = np.array([np.isin(np.arange(JOINT_COUNT), part) for part in PARTS.values()])
"""(3, 17)"""
TOLERANCE = 0.35
"""Joints further apart than about this share of KS's own spread aren't averaged."""

_MIRROR = np.array(MIRROR)
_SAME_PERSON_IOU = 0.7
_MOST_PEOPLE = 300


def non_max_suppression(found: Predictions, min_score: float) -> Predictions:
    """Keep the best of each group of overlapping boxes, best first."""
    boxes = np.hstack([found.boxes[:, :2], extents(found.boxes)])
    best = cv2.dnn.NMSBoxes(boxes.tolist(), found.scores.tolist(), min_score, _SAME_PERSON_IOU)
    return found[np.array(best, int)[:_MOST_PEOPLE]]


def consensus(guesses: Predictions, one: int | np.intp) -> Predictions:
    """The mean of the guesses that show the same pose as this one, with the best score among them."""
    alike = guesses[likeness(guesses[[int(one)]], guesses)[0] > 0.75]
    shares, joints = alike.scores / alike.scores.sum(), alike.joints.swapaxes(0, 1)
    return Predictions.of(shares @ alike.boxes, shares @ joints, shares @ alike.confidence, alike.scores.max())


def swapped(people: Predictions, parts: Mask) -> Predictions:
    """With left and right exchanged in the (n, 3) parts named."""
    which = parts @ IN_PART
    joints = np.where(which[..., None], people.joints[:, _MIRROR], people.joints)
    confidence, hidden = (np.where(which, values[:, _MIRROR], values) for values in (people.confidence, people.hidden))
    return replace(people, joints=joints, confidence=confidence, hidden=hidden)


def same_sides(joints: Floats, others: Floats, areas: Floats | float) -> Floats:
    """(…, 3), from −1 to 1: how much better each part of (…, 17, 2) joints fits the others as it is than swapped."""
    straight, crossed = (keypoint_similarity(x - others, areas) for x in (joints, joints[..., _MIRROR, :]))
    return np.asarray((straight - crossed) @ IN_PART.T / IN_PART.sum(axis=1))


def fuse(found: Predictions) -> Predictions:
    """Merge predictions of one person: each joint goes where most have it, and is doubted as they disagree."""
    shares = found.scores / found.scores.sum()
    weights = shares[:, None]
    area, joints = shares @ found.areas, found.joints
    # One prediction decides a part's sides, or both wrists could end up on one arm.
    agreement = same_sides(joints[:, None], joints, area)
    leaders = np.einsum("nmp,m->np", agreement, shares).argmax(axis=0)
    aligned = swapped(found, agreement[leaders, :, np.arange(len(PARTS))].T < -0.1).joints
    among = keypoint_similarity(aligned[:, None] - aligned, TOLERANCE * area)
    place = aligned[(among * weights).sum(axis=1).argmax(axis=0), np.arange(JOINT_COUNT)]
    for _ in range(3):
        pull = weights * keypoint_similarity(aligned - place, TOLERANCE * area)
        place = (pull[..., None] * aligned).sum(axis=0) / pull.sum(axis=0)[:, None]
    confidence = (weights * found.confidence * keypoint_similarity(joints - place, TOLERANCE * area)).sum(axis=0)
    return Predictions.of(shares @ found.boxes, place, confidence, shares @ found.scores)
