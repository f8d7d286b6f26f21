"""Frames that hold a picture with its raw values beneath, as InfiRay's P2 Pro and Topdon's TC001 send them.

The camera poses as a YUYV webcam of twice its height. Each pixel of the second half is a little-endian number, Kelvin
× 64, so a player takes its low byte for the brightness and its high byte for the colour, which is green.
"""

from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from thermdata.media.changes import Pixels

PICTURE_USED = "It holds a picture beside raw values that conversion has spoilt, so only the picture was used."
RAW_USED = "It holds a picture beside raw values, as from a P2 Pro or TC001, so only the raw values were used."

WIDTHS = (160, 256, 384, 640)
"""Of the sensors."""

_SHAPES = (3 / 4, 4 / 5)
_MOST_EXTRA_ROWS = 16
"""Some cameras add rows of status."""
_HIGH_BYTES = (56, 112)
"""From −49 °C to 179 °C."""
_SAME_CHROMA = 8


@dataclass(frozen=True)
class Halves:
    """Where the two halves lie in a frame, as indices."""

    picture: tuple[slice, slice]
    raw: tuple[slice, slice]


def may_be_stacked(width: int, height: int) -> bool:
    return _half(*sorted((width, height))) is not None


def find_halves(blue: NDArray[Any], red: NDArray[Any]) -> Halves | None:
    """Find them by a frame's two (h, w) chroma planes. A frame that was turned has them side by side."""
    is_raw = (blue >= _HIGH_BYTES[0]) & (blue <= _HIGH_BYTES[1]) & (abs(blue.astype(int) - red) <= _SAME_CHROMA)
    sideways = is_raw.shape[1] > len(is_raw)
    rows = (is_raw.T if sideways else is_raw).mean(axis=1) > 0.7
    if not (half := _half(min(is_raw.shape), len(rows))):
        return None
    spare = len(rows) - 2 * half
    for picture, starts in ((0, range(half, half + spare + 1)), (len(rows) - half, range(spare + 1))):
        raw = max(starts, key=lambda start: rows[start : start + half].sum())
        if rows[raw : raw + half].mean() > 0.9 and rows[picture : picture + half].mean() < 0.1:
            lines = [(slice(first, first + half), slice(None)) for first in (picture, raw)]
            return Halves(*((across, down) if sideways else (down, across) for down, across in lines))
    return None


def halves_of_picture(rgb: Pixels) -> Halves | None:
    """The same for a frame that has become RGB. Clipping has moved its chroma, so any strong green counts."""
    if rgb.ndim == 2:
        return None
    red, green, blue = np.moveaxis(rgb.astype(int), 2, 0)
    is_green = (green - red > 24) & (green - blue > 24) & (abs(red - blue) < 48)
    chroma = np.where(is_green, _HIGH_BYTES[0], 128)
    halves = find_halves(chroma, chroma)
    # A lawn is green too, but the picture above it isn't grey.
    return halves if halves and np.median(np.ptp(rgb[halves.picture], axis=2)) <= _SAME_CHROMA else None


def halves_of_words(words: NDArray[np.uint16]) -> Halves | None:
    """The same for a frame of two bytes a pixel."""
    high = words >> 8
    return find_halves(high, np.roll(high, 1, axis=1)) if may_be_stacked(*words.shape) else None


def celsius(words: NDArray[np.uint16]) -> NDArray[np.float32]:
    return np.asarray(words / 64 - 273.15, np.float32)


def without_tint(picture: Pixels) -> Pixels:
    """A grey picture as grey, without the green that compression spreads from the other half."""
    is_grey = picture.ndim == 3 and np.median(np.ptp(picture[::8, ::8], axis=2)) <= _SAME_CHROMA
    return np.asarray(cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY), np.uint8) if is_grey else np.ascontiguousarray(picture)


def _half(width: int, height: int) -> int | None:
    halves = (round(width * shape) for shape in _SHAPES[::-1])
    return next((half for half in halves if half and 0 <= height - 2 * half <= _MOST_EXTRA_ROWS), None)
