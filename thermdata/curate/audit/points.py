"""Joints as complex numbers x + iy, NaN where there is none, which keeps the audit's plane geometry short."""

import numpy as np
from numpy.typing import NDArray

from thermdata.pose import Floats, Mask

Points = NDArray[np.complex128]

NOWHERE = complex(np.nan, np.nan)


def as_points(joints: Floats, known: Mask) -> Points:
    return np.where(known, joints[..., 0] + 1j * joints[..., 1], NOWHERE)


def squared(points: Points) -> Floats:
    return np.asarray(points.real**2 + points.imag**2)


def or_zero(values: Floats) -> Floats:
    """NaN as 0: what is unknown is no evidence either way."""
    return np.where(np.isnan(values), 0, values)
