"""Boxes as (…, 4) arrays of left, top, right and bottom. Two arrays of them broadcast against each other."""

import numpy as np

from thermdata.pose.people import Floats


def extents(boxes: Floats) -> Floats:
    """(…, 2): width and height."""
    return np.asarray(boxes[..., 2:] - boxes[..., :2])


def area(boxes: Floats) -> Floats:
    return np.asarray((boxes[..., 2] - boxes[..., 0]) * (boxes[..., 3] - boxes[..., 1]))


def centres(boxes: Floats) -> Floats:
    return np.asarray((boxes[..., :2] + boxes[..., 2:]) / 2)


def iou(first: Floats, second: Floats) -> Floats:
    shared = _shared(first, second)
    return np.asarray(shared / (area(first) + area(second) - shared + np.spacing(1)))


def share_inside(inner: Floats, outer: Floats) -> Floats:
    return np.asarray(_shared(inner, outer) / (area(inner) + np.spacing(1)))


def _shared(first: Floats, second: Floats) -> Floats:
    sides = np.maximum(np.minimum(first[..., 2:], second[..., 2:]) - np.maximum(first[..., :2], second[..., :2]), 0)
    return np.asarray(sides[..., 0] * sides[..., 1])
