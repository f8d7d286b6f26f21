"""Compares labels with a second pose of each person: a model's, or a neighbouring frame's."""

from collections.abc import Iterable

import numpy as np

from thermdata.curate.audit.points import Points, or_zero, squared
from thermdata.pose import Floats
from thermdata.pose.oks import known_mean
from thermdata.pose.skeleton import JOINT_COUNT, LIMBS, MIRROR

USUAL = np.array([0.02, *np.repeat([0.02, 0.024, 0.038, 0.042, 0.05, 0.05, 0.046, 0.052], 2)])
"""How far two good views of a joint lie apart along each axis, in sizes."""

_LOST = np.array([0.002, *np.repeat([0.002, 0.002, 0.002, 0.015, 0.025, 0.002, 0.02, 0.025], 2)])
"""How often a reference that is right about the rest has a joint far off itself."""
_HIDDEN = 0.8
"""The log odds from a joint that is in view while its counterpart isn't, where the reference has the opposite."""

_JOINED = np.zeros((JOINT_COUNT, JOINT_COUNT))
_JOINED[tuple(np.transpose(LIMBS))] = 1
_JOINED += _JOINED.T


class Reference:
    """A second pose of each of n labelled people. Arrays are (n, 17), NaN where either lacks a joint."""

    def __init__(self, own: Points, sizes: Floats, points: Points, trust: Floats | int, seen: Iterable[Floats]) -> None:
        """`seen` is how well the label and the reference each see every joint, from 0 to 1."""
        scale = np.square(sizes)[:, None]
        straight, crossed = squared(own - points) / scale, squared(own - points[:, MIRROR]) / scale
        gain = or_zero(_cost(straight / USUAL**2) - _cost(crossed / USUAL**2))
        other_side = gain + gain[:, MIRROR] > 0
        self.trust, self._hidden_side = trust, -_HIDDEN * np.multiply(*(one - one[:, MIRROR] for one in seen))
        self.points: Points = np.where(other_side, points[:, MIRROR], points)
        """With each pair's sides as the label has them."""
        self._apart = np.where(other_side, crossed, straight)
        self._straight, self._crossed = straight, crossed
        self._misfit = np.minimum(self._apart / (2 * USUAL**2), 6)

    def swap_odds(self) -> Floats:
        """The log odds that each joint gives for its being on the wrong side; 0 where it doesn't tell."""
        variance = USUAL**2 * (0.5 + or_zero(known_mean(self._misfit)))[:, None]
        return or_zero(_cost(self._straight / variance) - _cost(self._crossed / variance)) + self._hidden_side

    def stray_odds(self) -> Floats:
        """The log odds that each joint is far off. It counts for less where its limb or the whole pose differs."""
        known, misfit = ~np.isnan(self._misfit), or_zero(self._misfit)
        overall = (2 + misfit.sum(axis=1, keepdims=True) - misfit) / (1 + known.sum(axis=1, keepdims=True)).clip(1)
        nearby = (overall + misfit @ _JOINED) / (1 + known @ _JOINED)
        variance = USUAL**2 * (0.3 + 0.4 * overall + 0.4 * nearby)
        # The densities of this distance if the label is right, and if it is a fifth of a size off or more.
        clean = np.exp(-_cost(self._apart / variance)) / (2 * np.pi * variance)
        stray = 0.6 / (1 + (0.2**2 / (self._apart + variance)) ** 3)
        support = 1 - 0.7 ** (known.sum(axis=1, keepdims=True))
        return np.asarray(support * self.trust * np.log((stray + 0.01 * clean) / (clean + _LOST * stray)))


def _cost(squared_deviations: Floats) -> Floats:
    """Student's t in the plane, with 4 degrees of freedom: large errors are far commoner than the normal law has it."""
    return 3 * np.log1p(squared_deviations / 4)
