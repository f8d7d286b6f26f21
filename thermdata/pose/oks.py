"""Object keypoint similarity, as COCO defines it, and the pairing of people by it."""

import numpy as np
from numpy.typing import NDArray

from thermdata.pose.people import Floats, People
from thermdata.pose.skeleton import SIGMAS

MISSED_BELOW = 0.2
"""A pose less alike than this is somebody else's."""

UNMATCHED = -1


def joint_similarity(people: People, joints: Floats) -> Floats:
    """(n, m, 17): KS of each of n people's joints against m other poses; NaN where a joint isn't labelled."""
    squared = np.square(people.joints[:, None] - joints[None]).sum(axis=3)
    spread = 2 * (people.areas[:, None, None] + np.spacing(1)) * np.square(2 * SIGMAS)
    return np.where(people.labelled[:, None], np.exp(-squared / spread), np.nan)


def oks(people: People, joints: Floats) -> Floats:
    """(n, m): OKS of n people against m other poses; NaN for those who have no joints."""
    return known_mean(joint_similarity(people, joints))


def match(people: People, joints: Floats) -> tuple[NDArray[np.intp], Floats]:
    """Pair people with m other poses one to one, the most alike first.

    Returns each person's pose, (n,), or UNMATCHED, and their joints' KS against it, (n, 17): 0 throughout for a
    missed person, NaN where a joint isn't labelled.
    """
    similarity = joint_similarity(people, joints)
    alike = np.nan_to_num(known_mean(similarity))
    partners = np.full(len(people), UNMATCHED, np.intp)
    matched = np.where(people.labelled, 0.0, np.nan)
    while alike.size and alike.max() >= MISSED_BELOW:
        person, pose = np.unravel_index(alike.argmax(), alike.shape)
        partners[person], matched[person] = pose, similarity[person, pose]
        alike[person] = alike[:, pose] = 0
    return partners, matched


def known_mean(values: Floats, axis: int = -1) -> Floats:
    """The mean that leaves NaN out, and is NaN without a warning when nothing is left."""
    with np.errstate(invalid="ignore"):
        return np.asarray(np.nansum(values, axis) / (~np.isnan(values)).sum(axis))
