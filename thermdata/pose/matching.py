"""Whether two labels or predictions show the same person."""

import numpy as np

from thermdata.pose.boxes import iou
from thermdata.pose.oks import keypoint_similarity
from thermdata.pose.people import Floats, People, Predictions
from thermdata.pose.skeleton import MIRROR


def likeness(first: People | Predictions, second: People | Predictions) -> Floats:
    """(n, m), from 0 to 1: the `paired_likeness` of each of n people with each of m."""
    return paired_likeness(first[:, None], second)


def paired_likeness(first: People | Predictions, second: People | Predictions) -> Floats:
    """How far two people, row by row, seem to be the same one, from 0 to 1.

    It is the mean of their boxes' IoU and their joints' weighted KS, whichever side each takes for the left. Where
    either has no joints, it is the IoU alone.
    """
    overlap, areas = iou(first.boxes, second.boxes), (first.areas + second.areas) / 2
    own, other, pose = first.joint_weights, second.joint_weights, np.zeros(overlap.shape)
    for sides in (slice(None), list(MIRROR)):
        weights = own * other[..., sides] + 1e-3
        similarity = keypoint_similarity(first.joints - second.joints[..., sides, :], areas)
        pose = np.maximum(pose, (similarity * weights).sum(axis=-1) / weights.sum(axis=-1))
    return np.where(own.any(axis=-1) & other.any(axis=-1), (pose + overlap) / 2, overlap)
