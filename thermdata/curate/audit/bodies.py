"""The people of many frames in one table, and who is who between two such tables.

A point is the complex number x + iy, NaN where there is none.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from thermdata.pose import Floats
from thermdata.pose.skeleton import MIRROR

Points = NDArray[np.complex128]
Rows = NDArray[np.intp]
Mask = NDArray[np.bool_]

NOWHERE = complex(np.nan, np.nan)

_BLUR_PIXELS = 12
"""Added to every size: on a small person, an error of a pixel or two is no error."""
_SAME_PERSON = 0.25


@dataclass(frozen=True)
class Bodies:
    frames: Rows
    """(n,): each one's frame, in ascending order."""
    boxes: Floats
    points: Points
    """(n, 17)."""

    @cached_property
    def sizes(self) -> Floats:
        """(n,): the unit of every distance here. It is about a metre for somebody seen whole."""
        sides = abs(self.boxes[:, 2:] - self.boxes[:, :2])
        return np.asarray(np.maximum(np.sqrt(sides.prod(axis=1)), 0.55 * sides.max(axis=1)) + _BLUR_PIXELS)

    def take(self, which: Rows | Mask) -> "Bodies":
        return Bodies(self.frames[which], self.boxes[which], self.points[which])


class Pairs(NamedTuple):
    """Rows of two tables that lie near each other. Arrays are (p,)."""

    link: Rows
    """Which of the pairs of frames they come from."""
    first: Rows
    second: Rows
    likeness: Floats
    """From 0 to 1, whatever their sides; 0 where they have no joint in common."""
    overlap: Floats
    """Their boxes' intersection over union."""
    inside: Floats
    """The share of the first one's box that lies in the second's."""

    def take(self, which: Rows | Mask) -> "Pairs":
        return Pairs._make(column[which] for column in self)

    def matched(self) -> "Pairs":
        """Those who are each other's best match."""
        fit = self.likeness + self.overlap / 4
        order = np.argsort(-fit, kind="stable")
        keys = (self.link * (rows.max(initial=0) + 1) + rows for rows in (self.first, self.second))
        for_first, for_second = (np.unique(key[order], return_index=True)[1] for key in keys)
        best = order[np.intersect1d(for_first, for_second, assume_unique=True)]
        return self.take(np.sort(best[(fit[best] >= _SAME_PERSON) & (self.likeness[best] > 0)]))


def pair_up(first: Bodies, second: Bodies, first_frames: Rows, second_frames: Rows) -> Pairs:
    """Everyone in each of `first_frames` with everyone near them in the corresponding one of `second_frames`."""
    (start, count), (other_start, other_count) = _spans(first, first_frames), _spans(second, second_frames)
    totals = count * other_count
    link = np.repeat(np.arange(len(totals)), totals)
    step, other_step = np.divmod(np.arange(len(link)) - (totals.cumsum() - totals)[link], other_count[link])
    one, other = start[link] + step, other_start[link] + other_step
    boxes, other_boxes = first.boxes[one], second.boxes[other]
    shared = np.minimum(boxes[:, 2:], other_boxes[:, 2:]) - np.maximum(boxes[:, :2], other_boxes[:, :2])
    near = shared.min(axis=1) > -0.2 * first.sizes[one]
    link, one, other, shared = link[near], one[near], other[near], shared[near].clip(0).prod(axis=1)
    area, other_area = _areas(first.boxes)[one], _areas(second.boxes)[other]
    points, others = first.points[one], second.points[other]
    apart = np.fmin(squared(points - others), squared(points - others[:, MIRROR]))
    closeness = 1 / (1 + apart / (0.15**2 * first.sizes[one] * second.sizes[other])[:, None])
    return Pairs(link, one, other, mean_known(closeness), shared / (area + other_area - shared), shared / area)


def as_points(joints: Floats, known: Mask) -> Points:
    return np.where(known, joints[..., 0] + 1j * joints[..., 1], NOWHERE)


def as_joints(points: Points) -> Floats:
    return np.stack([points.real, points.imag], axis=-1)


def squared(points: Points) -> Floats:
    return np.asarray(points.real**2 + points.imag**2)


def or_zero(values: Floats) -> Floats:
    """Where nothing is known, there is no evidence either way."""
    return np.where(np.isnan(values), 0, values)


def mean_known(values: Floats) -> Floats:
    """The mean of each row's known values, or 0."""
    return np.asarray(or_zero(values).sum(axis=1) / (~np.isnan(values)).sum(axis=1).clip(1))


def _spans(bodies: Bodies, frames: Rows) -> tuple[Rows, Rows]:
    start = np.searchsorted(bodies.frames, frames)
    return start, np.searchsorted(bodies.frames, frames, "right") - start


def _areas(boxes: Floats) -> Floats:
    return np.asarray((boxes[:, 2:] - boxes[:, :2]).clip(1).prod(axis=1))
