"""Noticing a file whose joints are in another order than it says."""

from collections.abc import Sequence

import numpy as np

from thermdata.formats.labels import LabelledImage
from thermdata.pose import Floats
from thermdata.pose.skeleton import JOINTS, MIRROR

IMPOSSIBLE = "Most of these bodies are impossible"
"""How the note begins."""

_NEARER = """
    nose left_eye left_shoulder                 left_eye right_eye left_shoulder
    nose left_ear left_hip                      left_ear left_eye left_shoulder
    nose left_shoulder left_hip                 nose left_shoulder left_knee
    left_shoulder right_shoulder left_knee      left_shoulder left_elbow left_wrist
    left_shoulder left_elbow left_hip           left_shoulder left_elbow left_knee
    left_shoulder left_elbow left_ankle         left_shoulder left_hip left_knee
    left_shoulder left_hip left_ankle           left_elbow left_wrist left_ankle
    left_wrist left_elbow left_shoulder         left_hip left_shoulder nose
    left_hip right_hip left_shoulder            left_hip right_hip left_ankle
    left_hip left_knee left_ankle               left_knee left_hip left_shoulder
    left_ankle left_knee left_hip               left_ankle left_hip left_shoulder
"""
"""Triples of joints. In most poses, at any size and from any side, the first is nearer the second than the third."""
_LEFT = np.reshape([JOINTS.index(name) for name in _NEARER.split()], (-1, 3))
_FROM, _NEAR, _FAR = np.concatenate([_LEFT, np.array(MIRROR)[_LEFT]]).T
_ENOUGH_TRIPLES = 10
_BROKEN = 0.15
"""The share of those that an impossible body breaks. Three real bodies in four break none."""
_MOST_IMAGES = 1000


def impossible_bodies(images: Sequence[LabelledImage]) -> list[str]:
    """A note if most of the bodies that have enough joints to tell are impossible."""
    joints = [np.zeros((0, len(JOINTS), 2))]
    for image in images[:: 1 + len(images) // _MOST_IMAGES]:
        if people := image.people:
            joints.append(np.where(people.labelled[..., None], people.joints, np.nan))
        elif guess := image.predictions:
            joints.append(np.where(guess.confidence[..., None] >= 0.5, guess.joints, np.nan))
    impossible = broken_shares(np.concatenate(joints)) > _BROKEN
    if 2 * impossible.sum() <= len(impossible):
        return []
    return [
        f"{IMPOSSIBLE} ({impossible.sum():,} of the {len(impossible):,} that were checked), so "
        "the joints are probably in another order than they are named. Look at a few frames before you train on them. "
        "If they are wrong, list the joints' names in their true order, and import again, replacing the labels."
    ]


def broken_shares(joints: Floats) -> Floats:
    """The share of the triples that each body breaks, from (n, 17, 2) with NaN. Those with few joints are left out."""
    near, far = (np.linalg.norm(joints[:, _FROM] - joints[:, other], axis=2) for other in (_NEAR, _FAR))
    known = np.isfinite(near + far).sum(axis=1)
    enough = known >= _ENOUGH_TRIPLES
    return np.asarray((near > far).sum(axis=1)[enough] / known[enough])
