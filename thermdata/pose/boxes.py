"""Boxes as (…, 4) arrays of left, top, right and bottom. Two arrays of them broadcast against each other."""

import numpy as np

from thermdata.pose.people import Floats


def extents(boxes: Floats) -> Floats:
    """(…, 2): width and height."""
    return np.asarray(boxes[..., 2:] - boxes[..., :2])


def centres(boxes: Floats) -> Floats:
    return np.asarray((boxes[..., :2] + boxes[..., 2:]) / 2)


def iou(first: Floats, second: Floats) -> Floats:
    shared = _shared(first, second)
    return np.asarray(shared / (extents(first).prod(axis=-1) + extents(second).prod(axis=-1) - shared + np.spacing(1)))


def share_inside(inner: Floats, outer: Floats) -> Floats:
    return np.asarray(_shared(inner, outer) / (extents(inner).prod(axis=-1) + np.spacing(1)))


def _shared(first: Floats, second: Floats) -> Floats:
    sides = np.minimum(first[..., 2:], second[..., 2:]) - np.maximum(first[..., :2], second[..., :2])
    return np.asarray(np.maximum(sides, 0).prod(axis=-1))
