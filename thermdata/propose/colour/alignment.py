"""Where and when a colour video shows what a thermal one does, and fitting that to matched points."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import cv2
import numpy as np

from thermdata.pose import Floats
from thermdata.propose.views import Pixels, size_of

_FREEDOM = np.array([1, 1, 1, 1, 0.02, 0.02, 0.01, 0.01])
"""The usual size of a correction, in half widths: shift, turn and zoom are free; stretch and perspective are small."""
_STIFF = np.array([1, 1, 0.003, 0.003, 0.003, 0.003, 1e-4, 1e-4])


@dataclass(frozen=True, eq=False)
class Alignment:
    mapping: Floats
    """(3, 3): the homography from colour pixels to thermal ones."""
    offset: float = 0
    """The time in the colour video at which the thermal one begins."""
    rate: float = 1
    """The seconds that the colour camera's clock counts in one of the thermal camera's."""

    def colour_times(self, thermal_times: Floats) -> Floats:
        return self.offset + self.rate * thermal_times

    def corrected(self, correction: Floats) -> Self:
        """With a further (3, 3) homography of the thermal pixels."""
        mapping = correction @ self.mapping
        return replace(self, mapping=mapping / mapping[2, 2])


class Matches(NamedTuple):
    """Spots of the thermal picture, and where the aligned colour picture has each."""

    thermal: Floats
    colour: Floats
    """Both (n, 2)."""
    precision: Floats
    """(n, 2, 2): weighs an error by its direction. A spot on a straight edge can slide along it."""

    @property
    def errors(self) -> Floats:
        return np.asarray(np.linalg.norm(self.colour - self.thermal, axis=1))


def mapped(points: Floats, mapping: Floats) -> Floats:
    """(…, 2) points through a (3, 3) homography."""
    moved = points @ mapping[:, :2].T + mapping[:, 2]
    return np.asarray(moved[..., :2] / moved[..., 2:])


def inverse(mapping: Floats) -> Floats:
    return np.asarray(np.linalg.inv(mapping), np.float64)


def scaling(zoom: float | Floats) -> Floats:
    return np.diag([*np.broadcast_to(zoom, 2), 1.0])


def shifting(shift: Floats) -> Floats:
    return np.array([[1, 0, shift[0]], [0, 1, shift[1]], [0, 0, 1]], np.float64)


def zoom_at(mapping: Floats, point: Floats) -> float:
    """How much a homography enlarges what lies at this point."""
    return float(np.sqrt(abs(np.linalg.det(mapping) / (mapping[2] @ (*point, 1)) ** 3)))


def turn_at(mapping: Floats, point: Floats) -> float:
    """The degrees by which a homography turns what lies at this point, clockwise."""
    across, down = mapped(point + np.eye(2), mapping) - mapped(point, mapping)
    return float(np.degrees(np.arctan2(across[1] - down[0], across[0] + down[1])))


def warped(image: Pixels, mapping: Floats, size: Floats, *, fill: int | None = None) -> Pixels:
    """An image through a homography, on a canvas of this width and height. Without `fill`, its edges are drawn out."""
    while zoom_at(mapping, size_of(image) / 2) < 0.6 and min(image.shape[:2]) > 1:  # Or fine detail would alias.
        half = np.asarray(cv2.resize(image, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA), np.uint8)
        image, mapping = half, mapping @ scaling(2)
    centred = shifting(np.full(2, -0.5)) @ mapping @ shifting(np.full(2, 0.5))  # OpenCV counts from a pixel's centre.
    border = cv2.BORDER_REPLICATE if fill is None else cv2.BORDER_CONSTANT
    canvas = np.rint(size).astype(int).tolist()
    return np.asarray(
        cv2.warpPerspective(image, centred, canvas, borderMode=border, borderValue=(fill or 0,) * 3), np.uint8
    )


def covered(colour_size: Floats, mapping: Floats, size: Floats) -> Pixels:
    """(h, w): 1 in the pixels of a canvas that a colour picture reaches, and 0 elsewhere."""
    whole = np.ones((16, 16), np.uint8)
    onto = shifting(np.full(2, -0.5)) @ mapping @ scaling(colour_size / 16) @ shifting(np.full(2, 0.5))
    canvas = np.rint(size).astype(int).tolist()
    return np.asarray(cv2.warpPerspective(whole, onto, canvas, flags=cv2.INTER_NEAREST), np.uint8)


def fit_correction(matches: Matches, size: Floats, tolerance: float, *, stiff: bool = False) -> Floats:
    """The (3, 3) homography that takes the colour spots to the thermal ones, but for those off by far over `tolerance`.

    It stretches and tilts only as far as the spots demand, so that a few in one corner can't bend the rest. A `stiff`
    one does little but shift.
    """
    unit = size.max() / 2
    centred = scaling(1 / unit) @ shifting(-size / 2)
    source, target = mapped(matches.colour, centred), mapped(matches.thermal, centred)
    (x, y), one, zero = source.T, np.ones(len(source)), np.zeros(len(source))
    across, down = [one, zero, x, -y, x, y, -x * x, -x * y], [zero, one, y, x, -y, x, -x * y, -y * y]
    slopes, wanted = (
        np.array([across, down]).transpose(2, 0, 1) * unit / tolerance,
        (target - source) * unit / tolerance,
    )
    precision = matches.precision / np.trace(matches.precision, axis1=1, axis2=2).clip(1e-9)[:, None, None] * 2
    strength = np.trace(matches.precision, axis1=1, axis2=2)
    strength, values = np.minimum(strength / max(np.median(strength), 1e-9), 1), np.zeros(8)
    for reach in (4, 4, 2, 2, 1, 1, 1, 1):  # Iteratively reweighted least squares, ever less tolerant.
        left = wanted - slopes @ values
        weights = strength / (1 + np.einsum("ni,nij,nj->n", left, precision, left) / reach**2) ** 2
        weighted = slopes.transpose(0, 2, 1) @ precision * weights[:, None, None]
        values = np.linalg.solve(
            (weighted @ slopes).sum(axis=0) + np.diag((_STIFF if stiff else _FREEDOM) ** -2),
            np.einsum("nij,nj->i", weighted, wanted),
        )
    right, low, zoom, turn, stretch, shear, *tilt = values
    step = [[1 + zoom + stretch, shear - turn, right], [shear + turn, 1 + zoom - stretch, low], [*tilt, 1]]
    return np.asarray(np.linalg.inv(centred) @ np.array(step) @ centred)
