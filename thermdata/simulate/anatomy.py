"""A person 1.75 m tall: bones, the joints on them and the flesh around them.

Each bone has its own frame, in which x is to the person's left, y up and z forwards when they stand straight.
"""

from functools import cache
from typing import NamedTuple

import cv2
import numpy as np

from thermdata.pose import Floats
from thermdata.simulate.camera import Floats32, float32, rotation

PELVIS, TORSO, HEAD = 0, 1, 2
ARM, FOREARM, THIGH, SHIN, FOOT = 3, 5, 7, 9, 11
"""The left bone of each pair; the right one follows it."""
BONE_COUNT = 13

_PARENTS = (PELVIS, PELVIS, TORSO, TORSO, TORSO, ARM, ARM + 1, PELVIS, PELVIS, THIGH, THIGH + 1, SHIN, SHIN + 1)
_RIGHT = slice(ARM + 1, None, 2)


def _pairs(*left: tuple[float, float, float]) -> list[tuple[float, float, float]]:
    return [(side * x, y, z) for x, y, z in left for side in (1, -1)]


_OFFSETS = np.array(
    [
        *((0, 0, 0), (0, 0.1, 0), (0, 0.505, 0.005)),
        *_pairs((0.172, 0.395, 0), (0, -0.29, 0), (0.09, 0, 0), (0, -0.42, 0), (0, -0.42, 0)),
    ]
)

EYE = (0.033, 0.118, 0.092)
_NOSE, _EAR, _ORIGIN = (0, 0.08, 0.118), (0.078, 0.1, 0.005), (0, 0, 0)
_JOINT_BONES = [HEAD] * 5 + [bone + side for bone in (ARM, FOREARM, FOREARM, THIGH, SHIN, FOOT) for side in (0, 1)]
_JOINT_PLACES = np.array([_NOSE, *_pairs(EYE, _EAR, _ORIGIN, _ORIGIN, (0, -0.255, 0), _ORIGIN, _ORIGIN, _ORIGIN)])

COVER = np.array([0.035, *np.repeat([0.035, 0.05, 0.14, 0.11, 0.09, 0.19, 0.13, 0.12], 2)])
"""(17,): how far under the surface in view a joint can lie before that surface must be another part of the body."""

_SUPPORTS = (
    (PELVIS, _ORIGIN, 0.11),
    (TORSO, (0, 0.3, 0), 0.11),
    (HEAD, (0, 0.12, 0), 0.09),
    *((bone + side, _ORIGIN, 0.055) for bone in (ARM, FOREARM, SHIN) for side in (0, 1)),
    *((FOREARM + side, (0, -0.38, 0), 0.02) for side in (0, 1)),
    *((FOOT + side, (0, -0.05, z), 0.03) for z in (-0.03, 0.16) for side in (0, 1)),
)
"""The balls on which a body can rest: bone, centre and radius."""

# Cross-sections from top to bottom, in millimetres: y, half width, half depth, and how far forward the centre is.
# fmt: off
_SECTIONS = {
    "hips": [(170, 0, 0, 0), (150, 120, 80, 0), (100, 142, 96, 0), (30, 160, 110, -10), (-30, 164, 112, -14),
             (-85, 130, 85, -12), (-110, 0, 0, 0)],
    "torso": [(500, 0, 0, -8), (492, 52, 48, -8), (462, 98, 62, -12), (432, 168, 72, -8), (380, 176, 98, 0),
              (300, 162, 116, 8), (200, 152, 110, 8), (80, 144, 102, 8), (0, 153, 108, 2), (-55, 162, 114, -4),
              (-70, 0, 0, 0)],
    "neck": [(90, 0, 0, 0), (70, 50, 52, 0), (0, 49, 52, -3), (-40, 56, 56, -8), (-70, 0, 0, -8)],
    "head": [(228, 0, 0, 0), (222, 30, 38, 0), (200, 58, 74, 2), (165, 74, 93, 4), (120, 75, 95, 6), (80, 70, 87, 14),
             (40, 59, 70, 30), (12, 40, 46, 50), (-3, 20, 20, 70), (-6, 0, 0, 70)],
    "nose": [(130, 0, 0, 92), (105, 10, 14, 98), (78, 18, 22, 102), (66, 0, 0, 100)],
    "ear": [(132, 0, 0, 0), (120, 9, 16, 0), (95, 8, 15, 3), (72, 0, 0, 8)],
    "mane": [(200, 0, 0, -20), (170, 70, 70, -22), (100, 84, 70, -36), (0, 82, 52, -52), (-70, 72, 30, -80),
             (-110, 0, 0, -95)],
    "arm": [(48, 0, 0, 0), (38, 30, 34, 0), (5, 48, 54, 0), (-60, 49, 54, 0), (-160, 42, 48, 0), (-280, 37, 39, 0),
            (-315, 25, 26, 0), (-327, 0, 0, 0)],
    "forearm": [(35, 0, 0, 0), (20, 28, 28, 0), (-10, 37, 39, 0), (-70, 39, 42, 0), (-170, 28, 32, 0),
                (-250, 20, 27, 0), (-275, 0, 0, 0)],
    "hand": [(-235, 0, 0, 0), (-255, 19, 26, 0), (-300, 19, 41, 3), (-350, 16, 43, 2), (-400, 12, 32, 0),
             (-428, 0, 0, 0)],
    "thumb": [(-270, 0, 0, 15), (-295, 14, 16, 36), (-345, 10, 10, 60), (-362, 0, 0, 66)],
    "thigh": [(75, 0, 0, 0), (50, 52, 62, 0), (-10, 78, 92, 0), (-110, 81, 88, 4), (-260, 67, 73, 6),
              (-400, 51, 54, 2), (-450, 38, 40, 0), (-470, 0, 0, 0)],
    "shin": [(48, 0, 0, 0), (30, 36, 38, 0), (-10, 49, 52, 0), (-120, 53, 59, -10), (-250, 41, 45, -6),
             (-380, 30, 34, 0), (-425, 30, 35, 0), (-440, 0, 0, 0)],
    "foot": [(15, 0, 0, 0), (5, 34, 44, 2), (-20, 38, 72, 20), (-42, 45, 118, 56), (-62, 48, 132, 66),
             (-78, 46, 130, 66), (-81, 0, 0, 66)],
}
# fmt: on


class Surface(NamedTuple):
    """A body part's surface as a dense grid of points, in its bone's frame."""

    points: Floats32
    """(3, rings, points round a ring)."""
    normals: Floats32


def place(angles: Floats, spot: Floats, heading: float, size: float) -> Floats:
    """(13, 3, 4): each bone's transform to the world, for a body that rests on the floor at `spot` (x, z).

    `angles` is (13, 3), in degrees against the parent bone: bend (the top forwards, so a limb backwards), spread
    and twist. The right side's are mirrored, so that equal angles make a symmetric pose.
    """
    angles = angles.copy()
    angles[_RIGHT, 1:] *= -1
    turns, origins = rotation(angles), np.zeros((BONE_COUNT, 3))
    turns[PELVIS] = rotation([0, 0, heading]) @ turns[PELVIS] * size
    for bone, parent in list(enumerate(_PARENTS))[1:]:
        origins[bone] = origins[parent] + turns[parent] @ _OFFSETS[bone]
        turns[bone] = turns[parent] @ turns[bone]
    lowest = min(origins[bone, 1] + turns[bone, 1] @ centre - radius * size for bone, centre, radius in _SUPPORTS)
    origins += (spot[0], -lowest, spot[1])
    return np.dstack([turns, origins])


def joints(bones: Floats) -> Floats:
    """(17, 3): COCO's joints in the world."""
    carriers = bones[_JOINT_BONES]
    return np.asarray((carriers[:, :, :3] @ _JOINT_PLACES[:, :, None])[:, :, 0] + carriers[:, :, 3])


@cache
def surface(part: str) -> Surface:
    sections = np.array(_SECTIONS[part]) / 1000
    spacing = 0.0045 if part in ("head", "nose", "ear", "hand", "thumb") else 0.0065
    steps = np.diff(sections, axis=0)
    widening = np.maximum(abs(steps[:, 1]), abs(steps[:, 2]) + abs(steps[:, 3]))
    along = np.r_[0, np.hypot(steps[:, 0], widening).cumsum()]
    even = np.linspace(0, along[-1], round(along[-1] / spacing))
    rings = np.stack([np.interp(even, along, column) for column in sections.T])
    y, half_width, half_depth, forward = np.asarray(cv2.blur(rings, (3, 1)))[:, :, None]
    around = np.linspace(0, 2 * np.pi, round(2 * np.pi * sections[:, 1:3].max() / spacing))
    points = np.stack(np.broadcast_arrays(half_width * np.sin(around), y, forward + half_depth * np.cos(around)))
    normals = np.cross(np.gradient(points, axis=1), np.gradient(points, axis=2), axis=0)
    return Surface(float32(points), float32(normals / np.linalg.norm(normals, axis=0)))
