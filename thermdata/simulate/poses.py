"""Body poses as (13, 3) bone angles, in the form that `anatomy.place` takes."""

import numpy as np

from thermdata.pose import Floats
from thermdata.simulate.anatomy import ARM, BONE_COUNT, FOOT, FOREARM, HEAD, PELVIS, SHIN, THIGH, TORSO

# The upper arm's bend, spread and twist, and the elbow's bend.
_HANGING = (2, 8, -10, -14)
_GESTURES = (
    (15, 38, -75, -88),  # Hand on hip.
    (-12, 10, -25, -95),  # Holding something.
    (-35, 14, -28, -138),  # On the phone.
    (-75, 20, 0, -18),  # Pointing.
    (-15, 75, 80, -85),  # Waving.
    (-150, 18, 0, -25),  # Reaching up.
    (-5, 65, 0, -15),  # Holding an arm out.
    (-22, 8, -70, -95),  # Across the chest.
)


def upright(random: np.random.Generator, gesturing: float) -> Floats:
    """Standing, with each arm busy by the chance `gesturing`."""
    angles = _pose(random, pelvis=0, torso=2, head=3, thigh=-3, knee=6, foot=-3, arm=_HANGING)
    _gesture(angles, random, gesturing)
    return angles


def seated(random: np.random.Generator) -> Floats:
    lean = random.uniform(3, 35)
    angles = _pose(random, -10, lean, 8 - lean / 2, thigh=-76, knee=86, foot=0, arm=(-12 - lean / 2, 9, -25, -55))
    angles[THIGH : THIGH + 2, 1] += random.uniform(0, 12)
    angles[SHIN + random.integers(2), 0] += random.uniform(-40, 10)
    _gesture(angles, random, 0.3)
    return angles


def crouched(random: np.random.Generator) -> Floats:
    depth = random.uniform(0.75, 1.05)
    arm = (random.uniform(-65, -40), 14, -25, random.uniform(-70, -20))
    angles = _pose(random, 20, random.uniform(8, 28), -20, -20 - 98 * depth, 130 * depth, -30 * depth, arm)
    angles[THIGH : THIGH + 2, 1] += random.uniform(4, 18)
    return angles


def on_the_floor(random: np.random.Generator) -> Floats:
    """Sitting with the knees up, half way between crouching and lying."""
    return _pose(random, -40, 25, 15, thigh=-88, knee=85, foot=30, arm=(15, 22, 0, -45))


def lying(random: np.random.Generator) -> Floats:
    """On the back or on one side."""
    if random.random() < 0.35:
        curl = random.uniform(15, 50)
        angles = _pose(random, -90, 6, 8, thigh=-curl, knee=1.4 * curl, foot=20, arm=(-50, -4, 0, -65))
        angles[PELVIS] = -90, 0, random.choice([-78, 78])
        angles[THIGH : THIGH + 2, 1] = -3
        return angles
    angles = _pose(random, -90, 0, 8, thigh=1, knee=3, foot=25, arm=(0, 8, -10, -12))
    angles[PELVIS], angles[TORSO] = (-90, 0, 0), 0
    for side in (0, 1):
        raised = random.choice([0, 0, 30, 52])
        angles[[THIGH + side, SHIN + side], 0] += -raised, 2 * raised
        angles[ARM + side, 1] += random.choice([0, 10, 35, 70])
        if random.random() < 0.3:
            angles[ARM + side], angles[FOREARM + side, 0] = (-3, 16, -62), -88
    return angles


def gait(phase: Floats) -> Floats:
    """(n, 13, 3): what walking adds to an upright pose, at (n,) phases of a double step, in radians."""
    angles = np.zeros((len(phase), BONE_COUNT, 3))
    for side in (0, 1):
        own = phase + side * np.pi
        ahead, swinging = np.sin(own), np.maximum(np.cos(own + 0.55), 0)
        angles[:, THIGH + side, 0] = -4 - 21 * ahead - 9 * swinging
        angles[:, THIGH + side, 1] = -3
        angles[:, SHIN + side, 0] = 3 + 54 * swinging**2
        angles[:, FOOT + side, 0] = 4 * ahead - 4 * swinging
        angles[:, ARM + side, 0] = 17 * ahead
        angles[:, FOREARM + side, 0] = 9 * ahead - 8
    angles[:, PELVIS, 2], angles[:, TORSO, 2] = -4 * np.sin(phase), 8 * np.sin(phase)
    angles[:, TORSO, 0] = 3
    return angles


def _pose(
    random: np.random.Generator,
    pelvis: float,
    torso: float,
    head: float,
    thigh: float,
    knee: float,
    foot: float,
    arm: tuple[float, float, float, float],
) -> Floats:
    """A symmetric pose from each bone's bend, made a little uneven."""
    angles = np.zeros((BONE_COUNT, 3))
    angles[:ARM, 0] = pelvis, torso, head
    limbs = [arm[:3], (arm[3], 0, 0), (thigh, 3, 5), (knee, 0, 0), (foot, 0, 5)]
    angles[ARM:] = np.repeat(limbs, 2, axis=0) + random.normal(0, 1.5, (BONE_COUNT - ARM, 3))
    angles[[TORSO, HEAD]] += random.normal(0, [(2, 2, 5), (6, 3, 16)])
    return angles


def _gesture(angles: Floats, random: np.random.Generator, chance: float) -> None:
    for side in (0, 1):
        if random.random() < chance:
            gesture = random.choice(_GESTURES) + random.normal(0, 5, 4)
            angles[ARM + side], angles[FOREARM + side, 0] = gesture[:3], gesture[3]
