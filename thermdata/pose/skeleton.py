"""COCO's 17-joint human skeleton. Left and right are the person's own."""

import numpy as np

_PAIRED = ("eye", "ear", "shoulder", "elbow", "wrist", "hip", "knee", "ankle")

JOINTS = ("nose", *(f"{side}_{part}" for part in _PAIRED for side in ("left", "right")))
JOINT_COUNT = len(JOINTS)

MIRROR = (0, *(joint + 1 if joint % 2 else joint - 1 for joint in range(1, JOINT_COUNT)))
"""Each joint's counterpart on the other side."""

BODY = np.arange(JOINT_COUNT) >= JOINTS.index("left_shoulder")
"""True for all but the five head points."""

SIGMAS = np.array([0.026, *np.repeat([0.025, 0.035, 0.079, 0.072, 0.062, 0.107, 0.087, 0.089], 2)])
"""How far COCO's annotators disagreed on each joint, relative to the person's size."""

LIMBS = (
    *((15, 13), (13, 11), (16, 14), (14, 12)),
    *((11, 12), (5, 11), (6, 12), (5, 6)),
    *((5, 7), (6, 8), (7, 9), (8, 10)),
    *((1, 2), (0, 1), (0, 2), (1, 3), (2, 4), (3, 5), (4, 6)),
)

PARTS = {"head": (0, 1, 2, 3, 4), "arms": (5, 6, 7, 8, 9, 10), "legs": (11, 12, 13, 14, 15, 16)}
"""The groups of joints whose sides get confused together."""

ABSENT, OCCLUDED, VISIBLE = 0, 1, 2
