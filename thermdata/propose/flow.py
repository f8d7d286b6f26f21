"""Optical flow: following joints from one kept frame to the next, through the frames between them."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import cv2
import numpy as np

from thermdata.media.changes import grey
from thermdata.pose import Floats, Predictions
from thermdata.pose.boxes import centres, extents
from thermdata.propose.views import Pixels

_SIDE = 192
_FILL = 0.7
"""Each person is followed in a crop that they fill this far, so the settings suit every size."""
_WINDOW, _LEVELS = 21, 2
_LOST = 2.0
"""Pixels of the crop by which following a joint there and back may miss it before trust falls to a half."""
_GRID = np.stack(np.meshgrid(*[np.linspace(0.25, 0.75, 5)] * 2), axis=2).reshape(-1, 2)[4:21]


def follow(people: Predictions, images: Sequence[Pixels]) -> Predictions:
    """Move people from the first image to the last. Each joint's confidence is how well it could be followed.

    A joint with confidence 0 has no place, and goes where the body does.
    """
    images = list(map(grey, images))
    return Predictions.joined([people[:0], *(_follow(people[[row]], images) for row in range(len(people)))])


def _follow(person: Predictions, images: Sequence[Pixels]) -> Predictions:
    box, known = person.boxes[0], person.confidence[0] > 0
    start = points = np.where(known[:, None], person.joints[0], box[:2] + _GRID * extents(box))
    counted = known if known.any() else ~known
    zoom, centre, missed = _FILL * _SIDE / max(extents(box).max(), 8), centres(box), np.zeros(len(points))
    for before, after in pairwise(images):
        corner = centre - _SIDE / 2 / zoom
        first, second = _crop(before, corner, zoom), _crop(after, corner, zoom)
        here = ((points - corner) * zoom - 0.5).astype(np.float32)
        there, seen = _track(first, second, here)
        back, seen_back = _track(second, first, there)
        miss = np.where(seen & seen_back, np.linalg.norm(back - here, axis=1), 4 * _LOST)
        steps, good = (there - here) / zoom, miss < 2 * _LOST
        common = np.median(steps[good & counted], axis=0) if (good & counted).any() else np.zeros(2)
        points, centre, missed = points + np.where(good[:, None], steps, common), centre + common, missed + miss
    shift = centre - centres(box)
    joints = np.where(known[:, None], points, person.joints[0] + shift)
    growth = _bounds(points[known]) - _bounds(start[known]) if known.sum() > 3 else np.tile(shift, 2)
    moved = box + (growth if (extents(box + growth) > 0).all() else np.tile(shift, 2))
    return replace(person, boxes=moved[None], joints=joints[None], confidence=known[None] / (1 + missed / _LOST))


def _crop(image: Pixels, corner: Floats, zoom: float) -> np.ndarray:
    back = np.column_stack([np.eye(2) / zoom, corner + 0.5 / zoom - 0.5])
    flags = cv2.WARP_INVERSE_MAP | cv2.INTER_LINEAR
    return cv2.warpAffine(image, back, (_SIDE, _SIDE), flags=flags, borderMode=cv2.BORDER_REPLICATE)


def _track(first: Pixels, second: Pixels, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    found, seen, _ = cv2.calcOpticalFlowPyrLK(
        first, second, points, points.copy(), winSize=(_WINDOW, _WINDOW), maxLevel=_LEVELS
    )
    return found, seen[:, 0].astype(bool)


def _bounds(points: Floats) -> Floats:
    return np.hstack([points.min(axis=0), points.max(axis=0)])
