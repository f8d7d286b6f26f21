"""Object keypoint similarity (OKS), as COCO defines it."""

import numpy as np

from thermdata.pose.assignment import assign
from thermdata.pose.people import Floats, People, Rows
from thermdata.pose.skeleton import SIGMAS

SPREAD = 2 * np.square(2 * SIGMAS)
"""(17,): KS is exp(−squared distance / (area × this))."""

MISSED_BELOW = 0.2
"""A pose with a lower OKS than this is somebody else's."""

UNMATCHED = -1


def keypoint_similarity(offsets: Floats, areas: Floats | float) -> Floats:
    """(…, 17): the KS of joints that are off by (…, 17, 2) pixels, on people of (…,) areas."""
    squared = np.square(offsets[..., 0]) + np.square(offsets[..., 1])
    return np.asarray(np.exp(squared / ((np.asarray(areas)[..., None] + np.spacing(1)) * -SPREAD)))


def joint_similarity(people: People, joints: Floats) -> Floats:
    """(n, m, 17): KS of each of n people's joints against m other poses; NaN where a joint isn't labelled."""
    similarity = keypoint_similarity(people.joints[:, None] - joints, people.areas[:, None])
    return np.where(people.labelled[:, None], similarity, np.nan)


def oks(people: People, joints: Floats) -> Floats:
    """(n, m): OKS of n people against m other poses; NaN for those who have no joints."""
    return known_mean(joint_similarity(people, joints))


def match(people: People, joints: Floats) -> tuple[Rows, Floats]:
    """Pair people with m other poses one to one, by OKS.

    Returns each person's pose, (n,), or UNMATCHED, and their joints' KS against it, (n, 17): 0 throughout for a
    missed person, NaN where a joint isn't labelled.
    """
    similarity = joint_similarity(people, joints)
    rows, poses = assign(known_mean(similarity), MISSED_BELOW)
    partners, matched = np.full(len(people), UNMATCHED, np.intp), np.where(people.labelled, 0.0, np.nan)
    partners[rows], matched[rows] = poses, similarity[rows, poses]
    return partners, matched


def known_mean(values: Floats, axis: int = -1) -> Floats:
    """The mean that leaves NaN out, and is NaN without a warning when nothing is left."""
    with np.errstate(invalid="ignore"):
        return np.asarray(np.nansum(values, axis) / (~np.isnan(values)).sum(axis))
