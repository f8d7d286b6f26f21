"""Edges, which a thermal and a colour picture have in common though their brightness is unrelated."""

from collections.abc import Iterable
from heapq import nlargest
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from thermdata.pose import Floats
from thermdata.propose.colour.alignment import scaling, warped
from thermdata.propose.views import Pixels, size_of

Field = NDArray[np.float32]

_NOISE = 4
"""The squared step in grey levels, from one pixel to the next, below which an edge fades out."""


class Peak(NamedTuple):
    shift: Floats
    """(2,): from the middle of a correlation surface."""
    height: float
    precision: Floats
    """(2, 2): how sharply it falls away in each direction."""


def edge_field(image: Pixels) -> Field:
    """(h, w, 2): each pixel's gradient at twice its angle, so that dark on light equals light on dark.

    Faint edges count nearly as much as strong ones.
    """
    across, down = (cv2.Sobel(image, cv2.CV_32F, *axis, scale=1 / 8) for axis in ((1, 0), (0, 1)))
    products = [across * across, down * down, across * down]
    if image.ndim == 3:
        products = [np.asarray(cv2.transform(one, np.full((1, 3), 1 / 3)), np.float32) for one in products]
    xx, yy, xy = products
    energy = cv2.blur(xx + yy, (7, 7)) + _NOISE
    return np.asarray(cv2.GaussianBlur(cv2.merge([(xx - yy) / energy, 2 * xy / energy]), (5, 5), 0.8), np.float32)


def clearest(pairs: Iterable[tuple[Pixels, Pixels]], most: int) -> list[tuple[Pixels, Pixels]]:
    """The pairs of thermal and colour pictures in which colour shows most, as where smoke lifts or a lamp is lit."""

    def detail(pair: tuple[Pixels, Pixels]) -> float:
        zoom = min(200 / size_of(pair[1]).max(), 1)
        return float(abs(edge_field(warped(pair[1], scaling(zoom), size_of(pair[1]) * zoom))).mean())

    return nlargest(most, pairs, key=detail)


def correlation(patch: Field, surroundings: Field) -> Field:
    """From −1 to 1, for each place of a patch within larger surroundings."""
    return np.nan_to_num(np.asarray(cv2.matchTemplate(surroundings, patch, cv2.TM_CCOEFF_NORMED), np.float32))


def peak_of(surface: Field) -> Peak | None:
    """The highest point, to a fraction of a pixel. None if that is on the rim, as the true one then lies beyond."""
    row, column = np.unravel_index(surface.argmax(), surface.shape)
    if not (0 < row < surface.shape[0] - 1 and 0 < column < surface.shape[1] - 1):
        return None
    near = surface[row - 1 : row + 2, column - 1 : column + 2].astype(np.float64)
    slope = np.array([near[1, 2] - near[1, 0], near[2, 1] - near[0, 1]]) / 2
    twist = (near[0, 2] + near[2, 0] - near[0, 0] - near[2, 2]) / 4
    bend = [[2 * near[1, 1] - near[1, 0] - near[1, 2], twist], [twist, 2 * near[1, 1] - near[0, 1] - near[2, 1]]]
    values, axes = np.linalg.eigh(bend)
    precision = axes * values.clip(1e-4) @ axes.T
    shift = (
        np.array([column, row])
        + np.linalg.solve(precision, slope).clip(-1, 1)
        - (np.array(surface.shape[::-1]) - 1) / 2
    )
    return Peak(shift, float(near[1, 1]), precision * max(near[1, 1], 0))


def cut_out(field: Field, corner: Floats, size: Floats, margin: int = 0) -> Field:
    """A patch of whole pixels with a margin, blank where it leaves the field."""
    (left, top), (width, height) = np.asarray(corner, int) - margin, np.asarray(size, int) + 2 * margin
    patch = np.zeros((height, width, 2), np.float32)
    inside = field[max(top, 0) : max(top + height, 0), max(left, 0) : max(left + width, 0)]
    patch[max(-top, 0) :, max(-left, 0) :][: len(inside), : inside.shape[1]] = inside
    return patch
