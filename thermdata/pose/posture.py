"""How a body stands in space, from its joints in one picture.

A torso is taken as a flat rectangle of usual proportions, seen from far off by a camera that is roughly level. However
it is turned, one direction across it keeps its full length in the picture, which gives the scale.

Joints are (n, 17, 2), NaN where unknown. Results are (n,), NaN where the joints don't tell.
"""

import numpy as np

from thermdata.pose.oks import known_mean
from thermdata.pose.people import Floats

_SHOULDERS, _HIPS, _KNEES, _ANKLES = [5, 6], [11, 12], [13, 14], [15, 16]

# In torso lengths, from the middle of the hips to the middle of the shoulders.
_TORSO_WIDTH = 0.55
_THIGH = 0.78
_LEG = 1.55


def facing(joints: Floats) -> Floats:
    """Degrees between the chest's direction and the direction to the camera: 0 is front, 180 back."""
    across, down, scale = _torso(joints)
    return _degrees(_cross(across, down) / np.square(scale))


def tilt(joints: Floats) -> Floats:
    """Degrees of the torso from vertical."""
    _, down, scale = _torso(joints)
    in_picture = np.degrees(np.arctan2(abs(down[:, 0]), down[:, 1]))
    in_space = _degrees(down[:, 1] / scale)
    # A torso that looks a little short may as well be stocky as lean towards the camera.
    return np.where(in_space < 45, in_picture, in_space)


def thigh_drop(joints: Floats) -> Floats:
    """How far the knees are below the hips, in thigh lengths: 1 when standing, 0 on a chair."""
    return _drop(joints, _KNEES) / _THIGH


def leg_drop(joints: Floats) -> Floats:
    """How far the ankles are below the hips, in leg lengths: 1 when standing, 0.5 on a chair."""
    return _drop(joints, _ANKLES) / _LEG


def _torso(joints: Floats) -> tuple[Floats, Floats, Floats]:
    """The torso's sides as (n, 2) pixels per torso length, to the person's left and down, and its (n,) full length."""
    shoulders, hips = joints[:, _SHOULDERS], joints[:, _HIPS]
    across = (shoulders[:, 0] - shoulders[:, 1] + hips[:, 0] - hips[:, 1]) / (2 * _TORSO_WIDTH)
    down = (hips - shoulders).mean(axis=1)
    # The larger singular value of the two sides.
    total, area = np.square(across).sum(axis=1) + np.square(down).sum(axis=1), 2 * abs(_cross(across, down))
    scale = (np.sqrt(total + area) + np.sqrt(abs(total - area))) / 2
    return across, down, np.where(scale > 0, scale, np.nan)


def _drop(joints: Floats, pair: list[int]) -> Floats:
    return np.asarray(known_mean(joints[:, pair, 1] - joints[:, _HIPS, 1]) / _torso(joints)[2])


def _cross(first: Floats, second: Floats) -> Floats:
    return np.asarray(first[:, 0] * second[:, 1] - first[:, 1] * second[:, 0])


def _degrees(cosine: Floats) -> Floats:
    return np.asarray(np.degrees(np.arccos(cosine.clip(-1, 1))))
