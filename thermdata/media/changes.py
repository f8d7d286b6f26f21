"""Comparing frames, to find copies."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

Pixels = NDArray[np.uint8]

_THUMBNAIL = 80, 64
_DITHER = np.linspace(0, 0.01, _THUMBNAIL[0] * _THUMBNAIL[1])
"""Added so that the correlation of blank pictures is defined."""


def grey(image: Pixels) -> Pixels:
    return image if image.ndim == 2 else np.asarray(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), np.uint8)


def thumbnail(image: Pixels) -> NDArray[np.float32]:
    """A small grey copy, in which the sensor's noise is averaged out."""
    small: Any = grey(image)
    while all(side % 2 == 0 and side >= 3 * least for side, least in zip(small.shape[::-1], _THUMBNAIL, strict=True)):
        small = cv2.resize(small, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)  # Far faster than other ratios.
    return np.asarray(cv2.resize(small, _THUMBNAIL, interpolation=cv2.INTER_AREA), np.float32)


def is_same_picture(first: Pixels, second: Pixels) -> bool:
    """Whether two pictures differ only by compression and contrast."""
    ours, theirs = thumbnail(first), thumbnail(second)
    return bool(
        np.allclose(ours, theirs, atol=1) or np.corrcoef(ours.ravel() + _DITHER, theirs.ravel() - _DITHER)[0, 1] > 0.995
    )
