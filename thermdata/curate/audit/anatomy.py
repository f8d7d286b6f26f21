"""What a body can and can't look like, from a label alone."""

import numpy as np

from thermdata.curate.audit.evidence import Evidence
from thermdata.curate.audit.points import NOWHERE, Points, or_zero, squared
from thermdata.pose import Floats
from thermdata.pose.boxes import extents
from thermdata.pose.skeleton import ABSENT, JOINT_COUNT, JOINTS, MIRROR, OCCLUDED, VISIBLE

PAIRS = ("eyes", "ears", "shoulders", "elbows", "wrists", "hips", "knees", "ankles")
EYES, EARS, SHOULDERS, ELBOWS, WRISTS, HIPS, KNEES, ANKLES = range(len(PAIRS))

_LONGEST = {
    ("nose", "left_eye"): 0.035,
    ("nose", "left_ear"): 0.085,
    ("left_eye", "right_eye"): 0.045,
    ("left_eye", "left_ear"): 0.065,
    ("left_ear", "right_ear"): 0.1,
    ("nose", "left_shoulder"): 0.22,
    ("left_ear", "left_shoulder"): 0.18,
    ("left_shoulder", "right_shoulder"): 0.23,
    ("left_shoulder", "left_elbow"): 0.18,
    ("left_elbow", "left_wrist"): 0.16,
    ("left_shoulder", "left_wrist"): 0.32,
    ("left_shoulder", "left_hip"): 0.31,
    ("left_shoulder", "right_hip"): 0.35,
    ("left_hip", "right_hip"): 0.16,
    ("left_hip", "left_knee"): 0.24,
    ("left_knee", "left_ankle"): 0.24,
    ("left_hip", "left_ankle"): 0.47,
}
"""How far apart two joints can be, in body heights. A picture can only shorten that."""
_SPANS = {
    frozenset(side[JOINTS.index(end)] for end in ends): length
    for ends, length in _LONGEST.items()
    for side in (range(JOINT_COUNT), MIRROR)
}
_ENDS, _LENGTHS = np.array([sorted(ends) for ends in _SPANS]).T, np.array([*_SPANS.values()])
_TOUCHING = (np.arange(JOINT_COUNT)[:, None, None] == _ENDS).any(axis=1)
_JITTER = 0.035
_LEVELS = np.array([0.07, *np.repeat([0.07, 0.07, 0.2, 0.35, 0.45, 0.5, 0.72, 0.94], 2)])
"""How far down a standing body each joint is."""

ALIKE = {
    (EYES, EARS): 4.0,
    (EYES, SHOULDERS): 2.5,
    (EARS, SHOULDERS): 2.5,
    (SHOULDERS, ELBOWS): 6.0,
    (ELBOWS, WRISTS): 2.0,
    (SHOULDERS, HIPS): 9.0,
    (HIPS, KNEES): 4.0,
    (KNEES, ANKLES): 3.0,
}
"""The log odds that two pairs of joints, both well apart, have their left on the same side."""
_WELL_APART = np.array([0.025, 0.05, 0.14, 0.17, 0.17, 0.14, 0.12, 0.12])
_HANGS_FROM = {ELBOWS: SHOULDERS, WRISTS: SHOULDERS, KNEES: HIPS, ANKLES: HIPS}


def overreach(evidence: Evidence) -> Floats:
    """(n, 17): how much farther each joint lies from the others than a body of their build allows, in sizes."""
    sizes = evidence.sizes
    lengths = abs(evidence.points.T[_ENDS[0]] - evidence.points.T[_ENDS[1]]) / sizes
    # How much of the body's height the box spans, going by the highest and the lowest joint labelled.
    known = ~np.isnan(evidence.points)
    shown = (np.where(known, _LEVELS, 0).max(axis=1) - np.where(known, _LEVELS, 1).min(axis=1)).clip(0) + 0.25
    heights = (lengths - _JITTER * shown) / _LENGTHS[:, None]
    by_box = extents(evidence.people.boxes).max(axis=1) / sizes / shown
    # The fewer spans there are, the likelier that all of them are foreshortened.
    allowance = 1 + 1.5 / (2 + (~np.isnan(lengths)).sum(axis=0))
    excess = []
    for own in _TOUCHING:
        height = allowance * np.fmax(np.fmax.reduce(heights[~own]), by_box)
        excess.append(np.fmax.reduce(lengths[own] - _LENGTHS[own, None] * height))
    return np.transpose(excess)


def beyond_box(evidence: Evidence) -> Floats:
    """(n, 17): how far each joint lies outside its box, in sizes. A box may end at the edge of its frame."""
    left, top, right, bottom = evidence.people.boxes.T[..., None]
    frame_sizes = evidence.series.sizes[evidence.frames]
    x, y = evidence.points.real.clip(0, frame_sizes[:, :1]), evidence.points.imag.clip(0, frame_sizes[:, 1:])
    beyond = np.maximum(np.maximum(left - x, x - right), np.maximum(top - y, y - bottom)).clip(0)
    return or_zero(beyond) / evidence.sizes[:, None]


def left_directions(evidence: Evidence) -> Points:
    """(n, 8): the direction from right to left in each pair of joints, shorter than 1 where they lie close."""
    left, right = evidence.points[:, 1::2], evidence.points[:, 2::2]
    across = left - right
    for pair, root in _HANGS_FROM.items():
        middle = (left[:, root] + right[:, root]) / 2
        alone = np.where(np.isnan(left[:, pair]), middle - right[:, pair], left[:, pair] - middle)
        # Only the part along the shoulders or hips says which side a lone limb is on.
        alone = (
            across[:, root] * ((alone * across[:, root].conj()).real / (squared(across[:, root]) + 1)).clip(-1, 1) / 2
        )
        across[:, pair] = np.where(np.isnan(across[:, pair]), alone, across[:, pair])
    across[np.isnan(across)] = 0
    return np.asarray(across / np.hypot(abs(across), _WELL_APART * evidence.sizes[:, None]))


def face_conflict(evidence: Evidence, sides: Points) -> Floats:
    """(n, 8): the log odds that each pair is the wrong way round, given which of the face is in view.

    A label that began as a proposal has every joint visible until somebody flags one, so those flags say little.
    """
    points, flags = evidence.points, evidence.people.visibility
    seen, flagged = flags == VISIBLE, (flags == OCCLUDED).any(axis=1) | (flags[:, :5] == ABSENT).any(axis=1)
    head, shoulders, hips = (_middle(points[:, part]) for part in (slice(5), slice(5, 7), slice(11, 13)))
    down = np.where(np.isnan(hips - shoulders), shoulders - head, hips - shoulders)
    to_right = np.exp(1j * np.angle(np.where(np.isnan(down), 1j, down))) * -1j
    rightwards = (sides * to_right.conj()[:, None]).real
    face = seen[:, :3].sum(axis=1)
    # With no face in view, an ear says more than a head that may only have been left unlabelled.
    away = (face == 0) * np.where(
        seen[:, 3:5].all(axis=1), 1, 0.4 * (shoulders.imag - evidence.people.boxes[:, 1] > 0.1 * evidence.sizes)
    )
    odds = np.zeros(sides.shape)
    odds[:, EYES] = -6 * rightwards[:, EYES] * (face == 3)
    odds[:, SHOULDERS] = 5 * rightwards[:, SHOULDERS] * away
    # In profile, the ear in view is the left one when the nose points to the picture's left.
    ear = np.where(seen[:, 3], points[:, 3], points[:, 4])
    nose = or_zero(np.tanh(((_middle(points[:, :3]) - ear) * to_right.conj()).real / (0.04 * evidence.sizes)))
    odds[:, EARS] = 5 * nose * (seen[:, 3].astype(int) - seen[:, 4])
    return np.asarray(odds * np.select([flagged, evidence.series.assisted[evidence.frames]], [1, 0], 0.3)[:, None])


def _middle(points: Points) -> Points:
    known = ~np.isnan(points)
    return np.where(known.any(axis=1), np.where(known, points, 0).sum(axis=1) / known.sum(axis=1).clip(1), NOWHERE)
