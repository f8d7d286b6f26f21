"""Comparing frames, to find cuts and copies."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

Pixels = NDArray[np.uint8]

_THUMBNAIL = 80, 64
_DITHER = np.linspace(0, 0.01, _THUMBNAIL[0] * _THUMBNAIL[1])
"""Added so that the correlation of blank pictures is defined."""
_SAME_SCENE = 0.7
"""The least correlation between two frames of one scene. A change of gain doesn't affect it."""


def grey(image: Pixels) -> Pixels:
    return image if image.ndim == 2 else np.asarray(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), np.uint8)


def thumbnail(image: Pixels) -> NDArray[np.float32]:
    """A small grey copy, in which the sensor's noise is averaged out."""
    small: Any = grey(image)
    while all(side % 2 == 0 and side >= 3 * least for side, least in zip(small.shape[::-1], _THUMBNAIL, strict=True)):
        small = cv2.resize(small, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)  # Far faster than other ratios.
    return np.asarray(cv2.resize(small, _THUMBNAIL, interpolation=cv2.INTER_AREA), np.float32)


def is_cut(before: Pixels, after: Pixels) -> bool:
    return before.shape[:2] != after.shape[:2] or not same_scene(thumbnail(before), thumbnail(after))


def is_same_picture(first: Pixels, second: Pixels) -> bool:
    """Whether two pictures differ only by compression and contrast."""
    ours, theirs = thumbnail(first), thumbnail(second)
    return bool(
        np.allclose(ours, theirs, atol=1) or np.corrcoef(ours.ravel() + _DITHER, theirs.ravel() - _DITHER)[0, 1] > 0.995
    )


def same_scene(first: NDArray[np.float32], second: NDArray[np.float32]) -> bool:
    """Whether two thumbnails show the same scene."""
    return bool(cv2.matchTemplate(first, second, cv2.TM_CCOEFF_NORMED)[0, 0] >= _SAME_SCENE)
